"""Searches for the feeds behind an address: asked for by the API, carried out by the worker."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from sqlalchemy import delete, insert, select, update

from models.accounts import throttle
from models.base import urls
from models.database import Database, Transaction
from models.database.tables.job import JobStatus
from models.database.tables.source import FetchErrorCode
from models.features.discoveries.tables import discoveries
from models.jobs import hosts, queue
from models.jobs.queue import NewJob
from models.library.feeds import feeds
from models.library.feeds.feeds import Feed
from models.sources import blocklist, known_sites
from models.sources.addresses import checked_headers

KEEP_FOR = timedelta(days=1)
discovery = discoveries.c


@dataclass(frozen=True)
class Candidate:
    url: str
    title: str
    latest_titles: list[str]
    feed: Feed | None


@dataclass(frozen=True)
class Discovery:
    id: int
    status: JobStatus
    candidates: list[Candidate]
    error: dict[str, Any] | None  # its code, message and HTTP status


def request(
    db: Database, user_id: int, typed: str, headers: Iterable[tuple[str, str]]
) -> Discovery:
    url = known_sites.url_of(typed)
    address = {"url": url, "headers": checked_headers(headers)}
    throttle.DISCOVERIES.spend(db, str(user_id))
    with db.write() as tx:
        blocklist.load(tx).refuse(url)
        new = insert(discoveries).values(
            user_id=user_id, status=JobStatus.PENDING, result="{}", created_at=tx.now
        )
        id_ = tx.value(new.returning(discovery.id))
        host = urls.host_of([*known_sites.places_to_look(url), url][0])
        if error := _refusal(tx, host):
            finish(tx, id_, error=error)
            return Discovery(id_, JobStatus.FAILED, [], error)
        queue.add(tx, [NewJob("discovery", id_, user_id, host, address, queue.AWAITED)])
    return Discovery(id_, JobStatus.PENDING, [], None)


def _refusal(tx: Transaction, host: str) -> dict[str, Any] | None:
    """Return an error if the site has asked for a wait that is too long for a person to watch."""
    free_at = hosts.busy(tx, [host]).get(host)
    if not free_at or free_at <= tx.now + hosts.longest_turn(tx):
        return None
    message = f"The site has asked for no requests before {free_at:%Y-%m-%d %H:%M} UTC."
    return {"code": FetchErrorCode.RATE_LIMITED, "message": message, "status": None}


def with_id(db: Database, user_id: int, discovery_id: int) -> Discovery | None:
    theirs = select(discovery.status, discovery.result).where(discovery.user_id == user_id)
    with db.read() as tx:
        if not (rows := tx.rows(theirs.where(discovery.id == discovery_id))):
            return None
        result = json.loads(rows[0].result)
        found = result.get("candidates", [])
        followed = feeds.followed(tx, user_id, [candidate["url"] for candidate in found])
        feed_at = {url: feeds.with_id(tx, user_id, feed_id) for url, feed_id in followed.items()}
    candidates = [Candidate(**candidate, feed=feed_at.get(candidate["url"])) for candidate in found]
    return Discovery(discovery_id, rows[0].status, candidates, result.get("error"))


def finish(tx: Transaction, discovery_id: int, **result: object) -> None:
    """Store a search's result, which is `candidates` or an `error`."""
    status = JobStatus.FAILED if "error" in result else JobStatus.READY
    ended = update(discoveries).values(status=status, result=json.dumps(result))
    tx.run(ended.where(discovery.id == discovery_id))


def purge_old(tx: Transaction) -> None:
    tx.run(delete(discoveries).where(discovery.created_at < tx.now - KEEP_FOR))
