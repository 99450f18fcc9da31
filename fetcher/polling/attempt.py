"""From a lease to an outcome: download, parse, and follow a feed that says it has moved."""

import hashlib
import time
from dataclasses import replace

from fetcher.http import headers
from fetcher.http.messages import RequestFlow
from fetcher.http.redirects import Arrival
from fetcher.parsing import Document
from fetcher.polling import drafts, hubs, locating
from fetcher.polling.parsers import Parsers, run_apart
from fetcher.readers import ListReader, reader_for
from models.articles.drafts import Contents
from models.base import telemetry, urls
from models.base.settings import Settings
from models.database import Clock
from models.database.tables.source import FetchErrorCode
from models.sources.addresses import Address
from models.sources.failures import Failure, FailureKind
from models.sources.privacy import holds_secret
from models.sources.queue.leases import Lease
from models.workflows.attempts import validators
from models.workflows.attempts.outcomes import Attempt, Outcome, Success

MAX_MOVES = 3
Found = locating.Found[Contents]
Locator = locating.Locator[Contents]


def attempt(lease: Lease, settings: Settings, now: Clock, parsers: Parsers) -> RequestFlow[Attempt]:
    def parse(body: bytes, url: str, content_type: str) -> tuple[Document, Contents]:
        with telemetry.span("parse", source=lease.id):
            reader = reader_for(lease.kind, lease.selectors, now())
            known = (reader, lease.id, lease.listing, lease.reread)
            run = run_apart if isinstance(reader, ListReader) else parsers.run
            return run(drafts.read, body, url, content_type, *known)

    started, timeout = time.monotonic(), settings.fetch_timeout_seconds
    locator = locating.Locator(lease.address, timeout, settings.max_feed_bytes, now, parse)
    outcome: Outcome
    try:
        if lease.last_success_at is None:
            [found] = yield from locator.search(most=1)
            outcome = yield from _accept(lease, locator, found)
        else:
            outcome = yield from _fetch_again(lease, locator)
    except Failure as failure:
        outcome = failure.with_traceback(None)
    return Attempt(lease, outcome, round(1000 * (time.monotonic() - started)))


def _fetch_again(lease: Lease, locator: Locator) -> RequestFlow[Success]:
    sent = validators.to_send(lease, locator.now())
    arrival = yield from locator.download(lease.url, sent)
    has_choked = bool(sent) and validators.may_have_choked(arrival.reply.status)
    # Any old page can answer 304. The source moves only once a feed has been seen there.
    if has_choked or (sent and arrival.reply.status == 304 and arrival.home != lease.url):
        arrival, sent = (yield from locator.download(lease.url)), {}
    reply = arrival.reply
    if reply.status == 304:
        fresh_for = headers.fresh_for(reply.headers, locator.now())
        return Success(304, lease.url, None, None, None, fresh_for, None, is_full=not sent)
    success = _unparsed(arrival, locator)
    if reply.status >= 300 or success.body_hash != lease.body_hash or lease.reread:
        # A feed that has worked is never swapped for one that a page merely links to.
        [found] = yield from locator.feeds_at(arrival, most=0)
        success = yield from _accept(lease, locator, found)
    if has_choked:
        success = replace(success, etag=None, last_modified=None)
    return replace(success, is_full=not sent)


def _unparsed(arrival: Arrival, locator: Locator) -> Success:
    reply, now = arrival.reply, locator.now()
    return Success(
        reply.status,
        arrival.home,
        headers.validator(reply.headers, "ETag"),
        headers.last_modified(reply.headers, now),
        hashlib.sha256(reply.body).digest(),
        headers.fresh_for(reply.headers, now) or 0,
        contents=None,
        has_cookies=arrival.has_cookies,
        came_by_secret=arrival.url != arrival.home
        and holds_secret(Address(arrival.url))
        and not holds_secret(Address(arrival.home)),
    )


def _parsed(lease: Lease, locator: Locator, found: Found) -> Success:
    hub = hubs.named_by(found.arrival, found.document, lease.address)
    selectors = used.stored if (used := found.document.selectors) else None
    success = _unparsed(found.arrival, locator)
    older = found.older_page
    return replace(success, contents=found.contents, hub=hub, selectors=selectors, older_page=older)


def _accept(lease: Lease, locator: Locator, found: Found) -> RequestFlow[Success]:
    """The feed, or the one that it names as its new home."""
    success = _parsed(lease, locator, found)
    # Private podcasts often carry their public edition's tags.
    is_private = lease.headers or urls.without_userinfo(lease.url) != lease.url
    if not _next_home(found) or (is_private and found.contents.has_items):
        return success
    unsettled = replace(success, body_hash=None)  # so the next fetch reads the document again
    if lease.has_stored and found.contents.fresh:
        return unsettled  # its last words here are stored first
    try:
        return _parsed(lease, locator, (yield from _follow_moves(locator, found)))
    except Failure as failure:
        if not found.contents.has_items:
            raise
        return success if failure.kind is FailureKind.PERMANENT else unsettled


def _next_home(found: Found) -> str | None:
    url = locating.resolved(found.arrival.url, found.document.moved_to)
    return None if url in (found.arrival.url, found.arrival.home) else url


def _follow_moves(locator: Locator, found: Found) -> RequestFlow[Found]:
    for _ in range(MAX_MOVES):
        if not (url := _next_home(found)):
            break
        arrival = yield from locator.download(url)
        if arrival.url == found.arrival.url:  # the tag is stale, and redirects back
            return found
        found = locator.read(arrival)
    if _next_home(found):
        message = "The feed says that it has moved, in a loop. Look for its address on the site."
        raise Failure(FetchErrorCode.TOO_MANY_REDIRECTS, FailureKind.PERMANENT, message, 200)
    return found
