"""Listing the feeds behind an address, or the lists on it, for a user to choose from."""

import json
from datetime import timedelta

from fetcher.http.messages import RequestFlow
from fetcher.jobs.kind import Kind, Save
from fetcher.parsing import Document, pages
from fetcher.polling import parsers
from fetcher.polling.locating import MAX_LINKS, Locator
from fetcher.readers import ListReader, list_kind_of, previews, reader_for
from fetcher.readers.previews import Preview
from models.base import urls
from models.database import Database, Transaction
from models.database.tables.source import FetchErrorCode, SourceKind
from models.features.discoveries import discoveries
from models.jobs.queue import Job
from models.sources.addresses import Address
from models.sources.failures import Failure

TIMEOUT_SECONDS = 15
PATIENCE = timedelta(seconds=45)


def run(db: Database, job: Job) -> RequestFlow[Save]:
    details = json.loads(job.details)
    address = Address(**details | {"kind": SourceKind(details.get("kind", "FEED"))})
    reader = reader_for(address.kind, address.selectors, db.now())
    result = dict[str, object]()

    def parse(body: bytes, url: str, content_type: str) -> tuple[Document, list[Preview]]:
        with parsers.parsing_turn:
            if "is_article" not in result:  # of the first reply, which is for the user's address
                result["is_article"] = pages.is_article(body, url, content_type)
                result["list_kind"] = list_kind_of(body, content_type)
            if not isinstance(reader, ListReader):
                return previews.of_feed(body, url, content_type)
        return parsers.run_apart(previews.of_lists, body, url, content_type, reader)

    timeout = min(TIMEOUT_SECONDS, db.settings.fetch_timeout_seconds)
    limit, give_up_at = db.settings.max_feed_bytes, db.now() + PATIENCE
    locator = Locator(address, timeout, limit, db.now, parse, give_up_at)
    try:
        result["candidates"] = [
            {
                "url": (url := found.arrival.home),
                "title": found.document.title or urls.host_of(url),
                "kind": address.kind,
                **preview,
            }
            for found in (yield from locator.search(MAX_LINKS))
            for preview in found.contents
        ]
    except Failure as failure:
        message = failure.final_message
        result["error"] = {"code": failure.code, "message": message, "status": failure.http_status}
    return lambda tx: discoveries.finish(tx, job.subject_id, **result)


def _on_failure(tx: Transaction, job: Job, reason: str, _: bool) -> None:
    error = {"code": FetchErrorCode.INTERNAL, "message": reason, "status": None}
    discoveries.finish(tx, job.subject_id, error=error)


KIND = Kind(
    run, max_tries=2, backoff=lambda *_: 0, lease=lambda _: 180, on_failure=_on_failure, per_user=2
)
