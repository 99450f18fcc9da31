"""Fetching one older page of a paged feed."""

import json
from dataclasses import replace

from fetcher import parsing
from fetcher.http import redirects
from fetcher.http.messages import RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.polling import drafts, parsers
from fetcher.polling.locating import Locator
from models.articles.drafts import Contents
from models.base import telemetry, urls
from models.database import Database, Transaction
from models.jobs.queue import Job
from models.sources import addresses
from models.sources.addresses import Address
from models.sources.failures import Failure, FailureKind
from models.workflows.attempts import older_pages

LONGEST_WAIT = 24 * 3600  # seconds, whatever a `Retry-After` asks for
LARGE_BYTES = parsers.BURST_BYTES  # a larger page would hold up the worker's own process


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    source_id, progress = job.subject_id, older_pages.Progress(**json.loads(job.details))
    with db.read() as tx:
        is_wanted = bool(older_pages.followers(tx, source_id))
    if not (is_wanted and (feed := addresses.of_source(db, source_id))):
        return None

    def parse(body: bytes, url: str, content_type: str) -> tuple[parsing.Document, Contents]:
        rest = (url, content_type, parsing.read_document, source_id, b"", False)
        if db.settings.parsers and len(body) > LARGE_BYTES:
            return parsers.run_apart(drafts.read, body, *rest)
        with parsers.parsing_turn:
            return drafts.read(body, *rest)

    if progress.has_left_origin:
        address = Address(progress.url)
    else:
        address = feed.moved_to(redirects.next_url(feed.url, progress.url))
    limits = (db.settings.fetch_timeout_seconds, db.settings.max_feed_bytes)
    locator = Locator(address, *limits, db.now, parse)
    try:
        found = locator.read((yield from locator.download(address.url)))
    except Failure as failure:
        may_pass = failure.kind in (FailureKind.TRANSIENT, FailureKind.THROTTLED)
        wait = min(failure.retry_after or 0, LONGEST_WAIT)
        raise JobFailed(failure.final_message, may_pass, wait) from None
    if not all(urls.may_share_secrets(feed.url, url) for url in (address.url, found.arrival.url)):
        progress = replace(progress, has_left_origin=True)
    return lambda tx: older_pages.store(tx, source_id, progress, found.contents, found.older_page)


def _log_failure(_tx: Transaction, job: Job, reason: str, is_last: bool) -> None:
    """The feed itself works, so nothing else shows why its history ends early."""
    if is_last:
        telemetry.info("older_page_failed", source=job.subject_id, message=reason)


KIND = Kind(
    run,
    max_tries=6,
    backoff=lambda settings, tries: settings.retry_base_seconds * 2 ** (tries - 1),
    on_failure=_log_failure,
    at_once=4,
    per_user=2,
)
