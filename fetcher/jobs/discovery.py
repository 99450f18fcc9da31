"""Listing the feeds behind an address, for a user to choose from."""

import heapq
import json
from dataclasses import replace
from datetime import timedelta
from functools import partial

from fetcher.http.failures import RETRIED
from fetcher.http.messages import RequestFlow
from fetcher.jobs.kind import Kind, Save
from fetcher.parsing import Document, read_document
from fetcher.parsing.fields import bodies, lines
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Item
from fetcher.polling.locating import MAX_LINKS, Found, Locator
from fetcher.polling.parsers import parsing_turn
from models.base import urls
from models.base.text.characters import one_line, shorten
from models.base.times import EPOCH
from models.database import Database, Transaction
from models.database.tables.source import FetchErrorCode
from models.features.discoveries import discoveries
from models.jobs.queue import Job
from models.sources.addresses import Address
from models.sources.failures import Failure

TIMEOUT_SECONDS = 15
PATIENCE = timedelta(seconds=45)
HEADLINES, LONGEST_HEADLINE = 3, 200


def run(db: Database, job: Job) -> RequestFlow[Save]:
    timeout = min(TIMEOUT_SECONDS, db.settings.fetch_timeout_seconds)
    address, limit = Address(**json.loads(job.details)), db.settings.max_feed_bytes
    finish = partial(discoveries.finish, discovery_id=job.subject_id)
    locator = Locator(address, timeout, limit, db.now, _headlines, db.now() + PATIENCE)
    try:
        found = yield from locator.search(MAX_LINKS)
    except Failure as failure:
        message = failure.message.replace(f" {RETRIED}", "")
        return partial(
            finish, error={"code": failure.code, "message": message, "status": failure.http_status}
        )
    return partial(finish, candidates=list(map(_candidate, found)))


def _candidate(found: Found[list[str]]) -> dict[str, object]:
    url = found.arrival.home
    title = found.document.title or urls.host_of(url)
    return {"url": url, "title": title, "latest_titles": found.contents}


def _headlines(body: bytes, url: str, content_type: str) -> tuple[Document, list[str]]:
    with parsing_turn:
        document = read_document(body, url, content_type)
    newest = heapq.nlargest(
        HEADLINES,
        document.items,
        lambda item: next(filter(None, map(parse_date, item.dates)), EPOCH),
    )
    return replace(document, items=()), list(filter(None, map(_headline, newest)))


def _headline(item: Item) -> str:
    """A post without a title is known by its first words."""
    text = lines.first_line(item.titles) or bodies.first_body(item.summaries + item.bodies, "").text
    return shorten(one_line(text), LONGEST_HEADLINE)


def _on_failure(tx: Transaction, job: Job, reason: str, _: bool) -> None:
    error = {"code": FetchErrorCode.INTERNAL, "message": reason, "status": None}
    discoveries.finish(tx, job.subject_id, error=error)


KIND = Kind(
    run, max_tries=2, backoff=lambda *_: 0, lease=lambda _: 180, on_failure=_on_failure, per_user=2
)
