"""Searches for the feeds behind an address: asked for by the API, carried out by the worker."""

import json
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from math import ceil
from typing import Any

from sqlalchemy import delete, insert, select, update

from models.accounts import throttle
from models.base import urls
from models.base.selectors import Selectors
from models.database import Database, Transaction
from models.database.tables.job import JobStatus
from models.database.tables.source import FetchErrorCode, SourceKind
from models.features.discoveries.tables import discoveries
from models.jobs import hosts, queue
from models.jobs.queue import NewJob
from models.library.feeds import feeds
from models.library.feeds.feeds import Feed
from models.sources import blocklist, known_sites
from models.sources.addresses import Address

KEEP_FOR = timedelta(days=1)
LONGEST_WAIT_FOR_PACE = timedelta(seconds=90)
discovery = discoveries.c


@dataclass(frozen=True)
class Candidate:
    url: str
    title: str
    kind: SourceKind
    selectors: Selectors | None
    item_count: int
    items: list[dict[str, Any]]  # the first few; `fetcher.readers.previews` has their fields
    feed: Feed | None


@dataclass(frozen=True)
class Discovery:
    id: int
    status: JobStatus
    candidates: list[Candidate]
    error: dict[str, Any] | None = None  # its code, message and HTTP status
    is_article: bool = False
    list_kind: str | None = None


def request(db: Database, user_id: int, address: Address, feed_id: int | None) -> Discovery:
    """Queue a search. It sends the headers of the user's feed `feed_id` to that feed's site."""
    url = address.url
    (throttle.PREVIEWS if address.selectors else throttle.DISCOVERIES).spend(db, str(user_id))
    with db.write() as tx:
        blocklist.load(tx).refuse(url)
        if feed_id is not None and not address.headers:
            headers = feeds.with_id(tx, user_id, feed_id).address.moved_to(url).headers
            address = replace(address, headers=headers)
        new = insert(discoveries).values(
            user_id=user_id, status=JobStatus.PENDING, result="{}", created_at=tx.now
        )
        id_ = tx.value(new.returning(discovery.id))
        places = known_sites.places_to_look(url) if address.kind is SourceKind.FEED else []
        host = urls.host_of([*places, url][0])
        if error := _refusal(tx, host):
            finish(tx, id_, error=error)
            return Discovery(id_, JobStatus.FAILED, [], error)
        queue.add(tx, [NewJob("discovery", id_, user_id, host, asdict(address), queue.AWAITED)])
    return Discovery(id_, JobStatus.PENDING, [])


def _refusal(tx: Transaction, host: str) -> dict[str, Any] | None:
    """Return an error if the site has asked for a wait that is too long for a person to watch."""
    free_at = hosts.busy(tx, [host]).get(host)
    if not free_at or free_at <= tx.now + hosts.longest_turn(tx):
        return None
    if free_at <= tx.now + LONGEST_WAIT_FOR_PACE and hosts.has_pace(tx, host):
        return None  # such a host is nearly always resting, and the search goes first afterwards
    minutes = max(2, ceil((free_at - tx.now).total_seconds() / 60))
    message = f"The site has asked for no requests in the next {minutes:,} minutes."
    return {"code": FetchErrorCode.RATE_LIMITED, "message": message, "status": None}


def with_id(db: Database, user_id: int, discovery_id: int) -> Discovery | None:
    theirs = select(discovery.status, discovery.result).where(discovery.user_id == user_id)
    with db.read() as tx:
        if not (rows := tx.rows(theirs.where(discovery.id == discovery_id))):
            return None
        result = json.loads(rows[0].result)
        candidates = [_candidate(tx, user_id, **found) for found in result.pop("candidates", [])]
    return Discovery(discovery_id, rows[0].status, candidates, **result)


def _candidate(
    tx: Transaction, user_id: int, url: str, kind: str, selectors: str | None, **shown: Any
) -> Candidate:
    address = Address(url, None, SourceKind(kind), selectors)
    feed_id = feeds.followed(tx, user_id, [address.name]).get(address.name)
    feed = feeds.with_id(tx, user_id, feed_id) if feed_id else None
    return Candidate(
        url, kind=address.kind, selectors=Selectors.read(selectors), feed=feed, **shown
    )


def finish(tx: Transaction, discovery_id: int, **result: object) -> None:
    """Store a search's result, which is `candidates` or an `error`."""
    status = JobStatus.FAILED if "error" in result else JobStatus.READY
    ended = update(discoveries).values(status=status, result=json.dumps(result))
    tx.run(ended.where(discovery.id == discovery_id))


def purge_old(tx: Transaction) -> None:
    tx.run(delete(discoveries).where(discovery.created_at < tx.now - KEEP_FOR))
