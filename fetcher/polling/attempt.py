"""From a lease to an outcome."""

import hashlib
import threading
import time
from dataclasses import replace

from fetcher import parsing
from fetcher.http import failures, headers, redirects
from fetcher.http.messages import Failure, FailureKind, Reply, Request, RequestFlow
from fetcher.http.redirects import Arrival
from fetcher.parsing import pages
from fetcher.polling import drafts
from fetcher.polling.outcomes import Attempt, Contents, Outcome, Success
from models.articles import fingerprints
from models.base import telemetry
from models.base.settings import Settings
from models.database import Clock
from models.database.tables.source import FetchErrorCode
from models.sources.leases import Lease

ACCEPT = (
    "application/atom+xml, application/rss+xml, application/feed+json, application/rdf+xml,"
    " application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.8, */*;q=0.5"
)
LINKS_TO_TRY = 3
# More threads than this would only fight over the GIL, each with a tree in memory.
_parsing = threading.Semaphore(2)


class WebPage(Failure):
    """A page where a feed was expected."""


def attempt(lease: Lease, settings: Settings, now: Clock) -> RequestFlow[Attempt]:
    started = time.monotonic()
    if lease.reread:
        lease = replace(lease, etag=None, last_modified=None, body_hash=None)
    request = Request(
        lease.url, _headers(lease), settings.fetch_timeout_seconds, settings.max_feed_bytes
    )
    outcome: Outcome
    try:
        arrival = yield from redirects.follow(request)
        if arrival.reply.status == 304 and arrival.home != lease.url:
            # Any old page can answer 304. The source moves only once a feed has been seen there.
            arrival = yield from redirects.follow(replace(request, headers={"Accept": ACCEPT}))
        try:
            outcome = _read(lease, arrival, now)
        except WebPage as page:
            if lease.last_success_at is not None:
                raise
            outcome = yield from _discover(lease, request, arrival, page, now)
    except Failure as failure:
        outcome = failure.with_traceback(None)
    return Attempt(lease, outcome, round(1000 * (time.monotonic() - started)))


def _headers(lease: Lease) -> dict[str, str]:
    wanted = {
        "Accept": ACCEPT,
        "If-None-Match": lease.etag,
        "If-Modified-Since": lease.last_modified,
    }
    return {name: value for name, value in wanted.items() if value}


def _discover(
    lease: Lease, request: Request, page: Arrival, no_feed: Failure, now: Clock
) -> RequestFlow[Success]:
    with _parsing:
        links = pages.feed_links(page.reply.body, page.url, page.reply.content_type)
    failed = []
    for link in links[:LINKS_TO_TRY]:
        try:
            url = redirects.next_url(page.url, link)
        except ValueError:
            continue
        try:
            return _read(lease, (yield from redirects.follow(replace(request, url=url))), now)
        except Failure as failure:
            if failure.kind is not FailureKind.PERMANENT:
                raise
            failed.append(failure)
    raise failed[0] if failed else no_feed


def _read(lease: Lease, arrival: Arrival, now: Clock) -> Success:
    reply = arrival.reply
    etag = headers.validator(reply.headers, "ETag")
    last_modified = headers.validator(reply.headers, "Last-Modified")
    fresh_for = headers.fresh_for(reply.headers, now())
    if reply.status == 304 and lease.body_hash is not None:
        return Success(304, lease.url, None, None, None, fresh_for, None)
    if reply.status not in (200, 203):
        raise failures.of_status(reply, now())
    body_hash = hashlib.sha256(reply.body).digest()
    contents = None if body_hash == lease.body_hash else _parse(lease, arrival.url, reply)
    return Success(
        reply.status,
        arrival.home,
        etag,
        last_modified,
        body_hash,
        fresh_for or 0,
        contents,
        arrival.has_cookies,
    )


def _parse(lease: Lease, url: str, reply: Reply) -> Contents:
    with _parsing, telemetry.span("parse", source=lease.id):
        try:
            document = parsing.read_document(reply.body, url, reply.content_type)
        except parsing.ParseError as error:
            raise _refusal(error, reply) from None
        listing = fingerprints.unpack_listing(lease.listing)
        return drafts.contents_of(document, lease.id, listing, lease.reread)


def _refusal(error: parsing.ParseError, reply: Reply) -> Failure:
    if isinstance(error, parsing.OverLimit):
        return Failure(FetchErrorCode.TOO_LARGE, FailureKind.PERMANENT, str(error), reply.status)
    if isinstance(error, parsing.NotAFeed) and error.is_web_page:
        message = wall.message if (wall := failures.bot_wall(reply)) else str(error)
        return WebPage(FetchErrorCode.NOT_A_FEED, FailureKind.PERMANENT, message, reply.status)
    # HTTP cannot tell that a body of unstated length was cut, so the parser is the first to know.
    kind = FailureKind.TRANSIENT if isinstance(error, parsing.CutOff) else FailureKind.PERMANENT
    return Failure(FetchErrorCode.NOT_A_FEED, kind, str(error), reply.status)
