"""The queue of what webhooks have yet to be sent.

A webhook is sent one delivery at a time, across all workers, and rests after a failure. So a dead
receiver costs one thread now and then, however much is waiting for it.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, exists, select, update

from models.database import Database, Transaction
from models.tables import deliveries, feeds, webhooks
from models.tables.columns import pack_ids, unpack_ids

ARTICLES_IN_ONE = 20
LEASE = timedelta(minutes=1)
LONGEST_REST = timedelta(minutes=1)
LONGEST_WAIT = timedelta(hours=2)
GIVE_UP_AFTER = timedelta(days=1)
delivery, webhook = deliveries.c, webhooks.c


@dataclass(frozen=True)
class Delivery:
    id: int
    message_id: str
    feed_id: int
    packed_article_ids: bytes
    tries: int
    created_at: datetime
    webhook_id: int
    user_id: int
    url: str
    secret: str

    @property
    def article_ids(self) -> Sequence[int]:
        return unpack_ids(self.packed_article_ids)


_LISTENING = select(webhook.id, webhook.feed_ids, feeds.c.id).join_from(
    feeds, webhooks, webhook.user_id == feeds.c.user_id
)


def queue(tx: Transaction, news: Mapping[int, Sequence[int]]) -> None:
    """`news` holds the IDs of new articles, by feed."""
    if not any(news.values()):
        return
    listening = _LISTENING.where(tx.among(feeds.c.id, news))
    # The lock keeps a webhook from being removed under the insert, which would fail the attempt.
    listening = listening.with_for_update(of=webhooks, read=True, key_share=True)
    rows = [
        {
            "webhook_id": webhook_id,
            "message_id": f"msg_{secrets.token_hex(16)}",
            "feed_id": feed_id,
            "article_ids": pack_ids(news[feed_id][start : start + ARTICLES_IN_ONE]),
            "tries": 0,
            "created_at": tx.now,
            "due_at": tx.now,
        }
        for webhook_id, chosen, feed_id in tx.rows(listening)
        if chosen is None or feed_id in unpack_ids(chosen)
        for start in range(0, len(news[feed_id]), ARTICLES_IN_ONE)
    ]
    tx.insert_many(deliveries, rows)


_NOW = bindparam("now", type_=delivery.due_at.type)
_IS_DUE = (delivery.webhook_id == webhook.id, delivery.due_at <= _NOW)
_READY = select(webhook.id).where(webhook.free_at <= _NOW, exists().where(*_IS_DUE))
_ANY_READY = _READY.limit(1)
_NEXT = (
    select(
        *delivery["id", "message_id", "feed_id", "article_ids", "tries", "created_at"],
        *webhook["id", "user_id", "url", "secret"],
    )
    .where(webhook.id == bindparam("webhook_id"), *_IS_DUE)
    .order_by(delivery.due_at, delivery.id)
    .limit(1)
)


def claim(db: Database, room: int) -> list[Delivery]:
    with db.read() as tx:
        if not tx.run(_ANY_READY, {"now": tx.now}).all():
            return []
    with db.write() as tx:
        ready = _READY.order_by(webhook.free_at).limit(room)
        ready = ready.with_for_update(key_share=True, skip_locked=True)
        claimed = [
            one
            for webhook_id in tx.column(ready.params(now=tx.now))
            for one in tx.records(Delivery, _NEXT.params(now=tx.now, webhook_id=webhook_id))
        ]
        leases = [{"id": one.webhook_id, "free_at": tx.now + LEASE} for one in claimed]
        tx.update_many(webhooks, leases)
        return claimed


def succeeded(db: Database, sent: Delivery) -> None:
    with db.write() as tx:
        _free(tx, sent, tx.now, last_delivered_at=tx.now, last_error=None)
        tx.run(delete(deliveries).where(delivery.id == sent.id))


def drop(db: Database, unwanted: Delivery) -> None:
    with db.write() as tx:
        _free(tx, unwanted, tx.now)
        tx.run(delete(deliveries).where(delivery.id == unwanted.id))


def hand_back(db: Database, unsent: Delivery) -> None:
    with db.write() as tx:
        _free(tx, unsent, tx.now)


def failed(db: Database, sent: Delivery, error: str, retry_after: float | None) -> None:
    first_wait = timedelta(seconds=db.settings.retry_base_seconds / 60)
    asked = min(timedelta(seconds=retry_after or 0), LONGEST_WAIT)
    wait = max(asked, min(first_wait * 4 ** min(sent.tries, 12), LONGEST_WAIT))
    with db.write() as tx:
        _free(tx, sent, tx.now + max(asked, min(wait, LONGEST_REST)), last_error=error)
        later = update(deliveries).values(tries=sent.tries + 1, due_at=tx.now + wait)
        tx.run(later.where(delivery.id == sent.id))
        expired = delivery.created_at <= tx.now - GIVE_UP_AFTER
        tx.run(delete(deliveries).where(delivery.webhook_id == sent.webhook_id, expired))


def _free(tx: Transaction, one: Delivery, at: datetime, **outcome: object) -> None:
    tx.run(update(webhooks).where(webhook.id == one.webhook_id).values(free_at=at, **outcome))
