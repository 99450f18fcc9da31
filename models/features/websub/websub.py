"""Subscriptions at WebSub hubs. A push only ever makes its source due; its body is not read.

Whoever writes several of these rows, or a row and its source, locks the sources first.
"""

import secrets
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, func, select, update

from models.base import urls
from models.database import Condition, Database, Transaction, columns_for
from models.database.tables import feeds, sources
from models.features.websub.tables import hub_subscriptions
from models.jobs import queue
from models.jobs.queue import NewJob
from models.sources.queue import schedule

LEASE = timedelta(days=10)  # asked for; a longer one is renewed as if it were this
RENEW_AFTER = 0.8  # of the lease
SHORTEST_RENEWAL = timedelta(minutes=10)
FIRST_RETRY, LONGEST_RETRY = timedelta(minutes=15), timedelta(days=7)
AFTER_DENIAL = timedelta(days=30)
WHILE_UNWANTED = timedelta(hours=6)
WHILE_QUEUED = 2 * queue.KEEP_FOR  # by then the job has run, or was dropped
PUSH_GAP = timedelta(minutes=5)
AT_ONCE = 200
row = hub_subscriptions.c


class Hub(NamedTuple):
    url: str
    topic: str


@dataclass(frozen=True)
class Subscription:
    source_id: int
    name: str = field(repr=False)
    secret: str = field(repr=False)
    hub: str
    topic: str
    requests: int
    pushed_at: datetime | None
    held_until: datetime | None


COLUMNS = columns_for(Subscription, hub_subscriptions)


def note(tx: Transaction, hubs: Mapping[int, Hub | None]) -> None:
    """Subscribe locked sources at the hubs that they name. A new hub gets a new callback."""
    if not (hubs and tx.settings.base_url):
        return
    stored = tx.all_as(Subscription, select(*COLUMNS).where(tx.among(row.source_id, hubs)))
    known = {old.source_id: Hub(old.hub, old.topic) for old in stored}
    pushed_at = {old.source_id: old.pushed_at for old in stored}  # or a change would lift the gap
    end(tx, [source_id for source_id, hub in known.items() if hub != hubs[source_id]])
    new = {source_id: hub for source_id, hub in hubs.items() if hub and hub != known.get(source_id)}
    rows = [
        {"source_id": source_id, "hub": hub.url, "topic": hub.topic, "renew_at": tx.now}
        | {"pushed_at": pushed_at.get(source_id), **_keys()}
        for source_id, hub in new.items()
    ]
    tx.insert_many(hub_subscriptions, rows)
    _queue_requests(tx, new)


def _keys() -> dict[str, object]:
    return {"name": secrets.token_hex(16), "secret": secrets.token_hex(32), "requests": 0}


def end(tx: Transaction, source_ids: Collection[int]) -> None:
    """End sources' subscriptions. Their callbacks answer 410, and their leases run out."""
    if source_ids:
        tx.run(delete(hub_subscriptions).where(tx.among(row.source_id, source_ids)))


def _queue_requests(tx: Transaction, source_ids: Collection[int]) -> None:
    if not source_ids:
        return
    is_read = (~feeds.c.paused, sources.c.status.not_in(schedule.OUT_OF_ROTATION))
    followers = select(func.min(feeds.c.user_id)).join_from(feeds, sources)
    readers = followers.where(feeds.c.source_id == row.source_id, *is_read)
    query = select(row.source_id, row.name, row.hub, readers.label("owner_id"))
    jobs, times = [], []
    for source_id, name, hub, owner_id in tx.rows(query.where(tx.among(row.source_id, source_ids))):
        if owner_id:
            jobs.append(NewJob("websub", source_id, owner_id, urls.host_of(hub), {"name": name}))
        wait = WHILE_QUEUED if owner_id else WHILE_UNWANTED
        times.append({"source_id": source_id, "renew_at": tx.now + wait})
    queue.add(tx, jobs)
    tx.update_many(hub_subscriptions, times)


def named(db: Database, name: str) -> Subscription | None:
    return db.first_as(Subscription, select(*COLUMNS).where(row.name == name))


def _change(tx: Transaction, subscription: Subscription, **values: object) -> None:
    tx.run(update(hub_subscriptions).where(row.name == subscription.name).values(values))


def note_request(db: Database, subscription: Subscription) -> None:
    """Count a request before it is sent, since a hub may verify first and answer later."""
    wait = min(FIRST_RETRY * 4 ** min(subscription.requests, 10), LONGEST_RETRY)
    with db.write() as tx:
        _change(tx, subscription, requests=subscription.requests + 1, renew_at=tx.now + wait)


def note_verification(db: Database, subscription: Subscription, lease: timedelta) -> None:
    if subscription.requests:  # or the hub is repeating itself
        wait = max(min(lease, LEASE) * RENEW_AFTER, SHORTEST_RENEWAL)
        with db.write() as tx:
            _change(tx, subscription, requests=0, renew_at=tx.now + wait)


def note_denial(db: Database, subscription: Subscription) -> None:
    with db.write() as tx:
        _change(tx, subscription, **_keys(), renew_at=tx.now + AFTER_DENIAL)


def note_push(db: Database, subscription: Subscription) -> None:
    """Make a source due after a push. A push that closely follows another is held back."""
    if subscription.held_until and db.now() < subscription.held_until:
        return
    with db.write() as tx:
        if subscription.pushed_at and tx.now < subscription.pushed_at + PUSH_GAP:
            _change(tx, subscription, held_until=subscription.pushed_at + PUSH_GAP)
        else:
            _fetch(tx, [subscription.source_id])


def _fetch(tx: Transaction, source_ids: Collection[int]) -> None:
    schedule.hasten(tx, source_ids)
    theirs = update(hub_subscriptions).where(tx.among(row.source_id, source_ids))
    tx.run(theirs.values(pushed_at=tx.now, held_until=None))


def do_what_is_due(db: Database) -> None:
    """Act on some of the pushes that were held back, and queue some of the renewals."""
    if not db.settings.base_url:
        return
    for time, act in ((row.held_until, _fetch), (row.renew_at, _queue_requests)):
        is_due = time <= db.now()
        ids = db.column(select(row.source_id).where(is_due).order_by(time).limit(AT_ONCE))
        if ids:
            with db.write() as tx:
                act(tx, _locked_if(tx, ids, is_due))


def _locked_if(tx: Transaction, source_ids: Collection[int], is_due: Condition) -> list[int]:
    """Lock the sources, and return the ones that no other worker has dealt with meanwhile."""
    tx.lock_rows(sources, source_ids)
    return tx.column(select(row.source_id).where(tx.among(row.source_id, source_ids), is_due))
