"""A user's webhooks."""

import base64
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import delete, insert, select

from models import urls
from models.database import Database, Transaction
from models.errors import BadInput, Conflict, NotFound
from models.reading.selection import MAX_FEED_IDS, check_ids
from models.service import blocklist
from models.tables import feeds, users, webhooks
from models.tables.columns import pack_ids, unpack_ids

MAX_WEBHOOKS = 20
SECRET_PREFIX = "whsec_"
webhook = webhooks.c


@dataclass(frozen=True)
class Webhook:
    id: int
    url: str
    feed_ids: list[int] | None
    last_delivered_at: datetime | None = None
    last_error: str | None = None


def _followed(tx: Transaction, user_id: int) -> set[int]:
    return set(tx.column(select(feeds.c.id).where(feeds.c.user_id == user_id)))


def add(
    db: Database, user_id: int, url: str, feed_ids: Sequence[int] | None
) -> tuple[str, Webhook]:
    """Returns the signing secret too."""
    url = urls.normalise(url)
    check_ids("feedIds", feed_ids or (), MAX_FEED_IDS)
    chosen = None if feed_ids is None else sorted(set(feed_ids))
    if chosen == []:
        raise BadInput("feedIds", "must name a feed. Leave it out to cover every feed.")
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    with db.write() as tx:
        tx.lock_rows(users, [user_id])
        blocklist.load(tx).refuse(url)
        if chosen and not _followed(tx, user_id).issuperset(chosen):
            raise NotFound("feedIds names a feed that you do not have.", field="feedIds")
        if tx.count(webhooks, webhook.user_id == user_id) >= MAX_WEBHOOKS:
            raise Conflict(f"An account can have {MAX_WEBHOOKS} webhooks. Remove one first.")
        new = insert(webhooks).values(
            user_id=user_id,
            url=url,
            secret=secret,
            feed_ids=pack_ids(chosen) if chosen else None,
            free_at=tx.now,
        )
        return secret, Webhook(tx.value(new.returning(webhook.id)), url, chosen)


def listed(db: Database, user_id: int) -> list[Webhook]:
    query = select(*webhook["id", "url", "feed_ids", "last_delivered_at", "last_error"])
    with db.read() as tx:
        rows = tx.rows(query.where(webhook.user_id == user_id).order_by(webhook.id))
        followed = _followed(tx, user_id) if any(row.feed_ids for row in rows) else set()
    return [
        Webhook(id_, url, packed and sorted(followed.intersection(unpack_ids(packed))), *outcome)
        for id_, url, packed, *outcome in rows
    ]


def remove(db: Database, user_id: int, webhook_id: int) -> None:
    with db.write() as tx:
        theirs = delete(webhooks).where(webhook.id == webhook_id, webhook.user_id == user_id)
        if not tx.run(theirs).rowcount:
            raise NotFound("You have no webhook with this id.")
