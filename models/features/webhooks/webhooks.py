"""A user's webhooks. `models.features.webhooks.posts` queues their posts."""

import base64
import secrets
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import delete, exists, insert, select, update

from models.accounts import throttle
from models.base import inputs
from models.base.errors import BadInput, Conflict, NotFound
from models.base.inputs import KEEP, MAX_FEED_IDS, Keep, check_ids
from models.base.packing import pack_ids, unpack_ids
from models.database import Database, Transaction
from models.database.tables import feeds, jobs
from models.features.views.views import query_of_view
from models.features.webhooks import addresses
from models.features.webhooks.addresses import Receiver
from models.features.webhooks.posts import SENT, post_job, webhook_key
from models.features.webhooks.tables import Trigger, webhooks
from models.features.webhooks.tables import Webhook as Target
from models.jobs import hosts, queue
from models.library.lists import articles
from models.sources import blocklist

MAX_WEBHOOKS = 20
SECRET_PREFIX = "whsec_"
NO_FEEDS = "Its last feed was removed, so nothing is sent. Choose other feeds, or all."
VIEW_IS_GONE = "Its view was removed, so it was turned off. Turned on, it would post every article."
webhook = webhooks.c


@dataclass(frozen=True)
class Webhook:
    """As its owner sees it."""

    id: int
    name: str | None
    url: str
    receiver: Receiver
    triggers: list[Trigger]
    feed_ids: list[int] | None
    view_id: int | None
    enabled: bool
    is_testing: bool
    last_delivered_at: datetime | None
    last_error: str | None


def listed(db: Database, user_id: int) -> list[Webhook]:
    with db.read() as tx:
        return list(_by_id(tx, user_id).values())


def _by_id(tx: Transaction, user_id: int) -> dict[int, Webhook]:
    its_posts = queue.about("webhook", webhook.id, user_id)
    is_testing = exists().where(its_posts, jobs.c.key.endswith(" test"))
    query = select(webhooks, is_testing.label("is_testing")).where(webhook.user_id == user_id)
    rows = tx.rows(query.order_by(webhook.id))
    followed = _followed(tx, user_id) if any(row.feed_ids for row in rows) else set()
    found = {}
    for row in rows:
        feed_ids = row.feed_ids and sorted(followed.intersection(unpack_ids(row.feed_ids)))
        warnings = [NO_FEEDS] * (feed_ids == []) + [VIEW_IS_GONE] * row.has_lost_view
        found[row.id] = Webhook(
            id=row.id,
            name=row.name,
            url=addresses.masked(row.url),
            receiver=addresses.receiver_of(row.url),
            triggers=[*map(Trigger, row.triggers.split())],
            feed_ids=feed_ids,
            view_id=row.view_id,
            enabled=not row.is_off,
            is_testing=row.is_testing,
            last_delivered_at=row.last_delivered_at,
            last_error=" ".join(filter(None, [*warnings, row.last_error])) or None,
        )
    return found


def _followed(tx: Transaction, user_id: int) -> set[int]:
    return set(tx.column(select(feeds.c.id).where(feeds.c.user_id == user_id)))


def _packed(tx: Transaction, user_id: int, feed_ids: Sequence[int] | None) -> bytes | None:
    if feed_ids is None:
        return None
    check_ids("feedIds", feed_ids, MAX_FEED_IDS)
    if not feed_ids:
        raise BadInput("feedIds", "must name a feed. Null covers every feed.")
    if not _followed(tx, user_id).issuperset(feed_ids):
        raise NotFound("feedIds names a feed that you do not have.", field="feedIds")
    return pack_ids(sorted(set(feed_ids)))


def _own(tx: Transaction, user_id: int, view_id: int | None) -> int | None:
    if view_id is not None:
        query_of_view(tx, user_id, view_id)
    return view_id


def spelt(triggers: Collection[Trigger], url: str) -> str:
    """Check triggers against an address, and return them as they are stored."""
    if Trigger.DIGEST in triggers and addresses.receiver_of(url) is Receiver.READ_LATER:
        raise BadInput("triggers", "cannot hold DIGEST, since a read-later service takes links.")
    return " ".join(trigger for trigger in Trigger if trigger in triggers)


def _refuse_blocked(tx: Transaction, url: str) -> None:
    """Which hosts most services use shows only on sending, where they are checked too."""
    blocklist.load(tx).refuse(f"//{addresses.server_of(url) or ''}")


def add(
    db: Database,
    user_id: int,
    url: str,
    feed_ids: Sequence[int] | None,
    view_id: int | None = None,
    triggers: Collection[Trigger] | None = None,
    name: str | None = None,
) -> tuple[str, Webhook]:
    """Add a webhook, and return its signing secret with it."""
    url = addresses.normalise(url)
    when = spelt([Trigger.ARRIVED] if triggers is None else triggers, url)
    secret = SECRET_PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()
    with db.write_for(user_id) as tx:
        narrowed = {
            "feed_ids": _packed(tx, user_id, feed_ids),
            "view_id": _own(tx, user_id, view_id),
        }
        webhook_id = insert_row(tx, user_id, url, name, secret=secret, triggers=when, **narrowed)
        return secret, _by_id(tx, user_id)[webhook_id]


def insert_row(tx: Transaction, user_id: int, url: str, name: str | None, **columns: object) -> int:
    _refuse_blocked(tx, url)
    if tx.count(webhooks, webhook.user_id == user_id) >= MAX_WEBHOOKS:
        raise Conflict(f"An account can have {MAX_WEBHOOKS} webhooks. Remove one first.")
    new = insert(webhooks).values(
        user_id=user_id, url=url, name=inputs.line("name", name), **columns
    )
    return int(tx.value(new.returning(webhook.id)))


def _lock(tx: Transaction, user_id: int, webhook_id: int) -> Target:
    tx.lock_name(hosts.QUEUE_LOCK)
    theirs = select(webhooks).where(webhook.id == webhook_id, webhook.user_id == user_id)
    if found := tx.first_as(Target, theirs):
        return found
    raise NotFound("You have no webhook with this id.")


def change(
    db: Database,
    user_id: int,
    webhook_id: int,
    url: str | None = None,
    feed_ids: Sequence[int] | Keep | None = KEEP,
    enabled: bool | None = None,
    view_id: int | Keep | None = KEEP,
    triggers: Collection[Trigger] | None = None,
    name: str | Keep | None = KEEP,
) -> Webhook:
    with db.write() as tx:
        before, values = _lock(tx, user_id, webhook_id), dict[str, Any]()
        url = before.url if url is None else addresses.edited(url, before.url)
        if url != before.url:
            _refuse_blocked(tx, url)
            values |= {"url": url, "last_error": None}
            queue.end_backoff(tx, webhook_key(webhook_id))
        if feed_ids is not KEEP:
            values["feed_ids"] = _packed(tx, user_id, feed_ids)
        if view_id is not KEEP:
            values["view_id"] = _own(tx, user_id, view_id)
        if name is not KEEP:
            values["name"] = inputs.line("name", name)
        if enabled is before.is_off:
            values |= {"is_off": not enabled, "last_error": None}
            queue.cancel(tx, webhook_key(webhook_id))
        if enabled or values.get("view_id"):
            values["has_lost_view"] = False
        if triggers is None:
            triggers = [*map(Trigger, before.triggers.split())]
        values["triggers"] = spelt(triggers, url)
        tx.run(update(webhooks).where(webhook.id == webhook_id).values(values))
        return _by_id(tx, user_id)[webhook_id]


def test(db: Database, user_id: int, webhook_id: int) -> Webhook:
    """Queue a post without articles, unless such a post is waiting already."""
    with db.write() as tx:
        _lock(tx, user_id, webhook_id)
        if not _by_id(tx, user_id)[webhook_id].is_testing:
            # Under a key of its own, it does not sit out the backoff of failed posts.
            key = f"{webhook_key(webhook_id)} test"
            queue.add(tx, [replace(post_job(webhook_id, user_id), key=key, priority=queue.AWAITED)])
        return _by_id(tx, user_id)[webhook_id]


def send(db: Database, user_id: int, webhook_id: int, article_id: int) -> None:
    """Queue a post of one article, whatever the webhook's triggers, feeds and view."""
    throttle.SENDS.spend(db, str(user_id))
    found = articles.with_ids(db, user_id, [article_id])
    with db.write() as tx:
        hook = _lock(tx, user_id, webhook_id)
        if not found:
            raise NotFound("You have no article with this id.")
        if hook.is_off:
            raise Conflict("This webhook is turned off.")
        if not found[0].link and addresses.receiver_of(hook.url) is Receiver.READ_LATER:
            raise Conflict("This article has no link to save.")
        post = post_job(webhook_id, user_id, event=SENT, article_ids=[article_id])
        queue.add(tx, [replace(post, priority=queue.AWAITED)])


def remove(db: Database, user_id: int, webhook_id: int) -> None:
    with db.write() as tx:
        _lock(tx, user_id, webhook_id)
        queue.cancel(tx, webhook_key(webhook_id))
        tx.run(delete(webhooks).where(webhook.id == webhook_id))


def target(db: Database, webhook_id: int) -> Target | None:
    return db.first_as(Target, select(webhooks).where(webhook.id == webhook_id))


def note_result(tx: Transaction, webhook_id: int, error: str | None) -> None:
    values = {"last_error": error} if error else {"last_error": None, "last_delivered_at": tx.now}
    tx.run(update(webhooks).where(webhook.id == webhook_id).values(values))


def end_posts(tx: Transaction, webhook_id: int, job_ids: Collection[int]) -> None:
    if job_ids:
        queue.cancel(tx, webhook_key(webhook_id), tx.among(jobs.c.id, job_ids))


def note_sent(tx: Transaction, webhook_id: int, job_ids: Collection[int]) -> None:
    """Record a success, and end the waiting posts whose articles went out with this one."""
    end_posts(tx, webhook_id, job_ids)
    note_result(tx, webhook_id, None)


def note_gone(tx: Transaction, target: Target) -> None:
    """Turn off a webhook whose receiver has answered 410."""
    error = (
        f"{addresses.label(target.url)} answered HTTP 410 (Gone), so the webhook was turned off."
    )
    unchanged = update(webhooks).where(webhook.id == target.id, webhook.url == target.url)
    if tx.run(unchanged.values(is_off=True, last_error=error)).rowcount:
        queue.cancel(tx, webhook_key(target.id))


def lose_view(tx: Transaction, user_id: int, view_id: int) -> None:
    """Turn off the webhooks of a view that is being removed."""
    narrowed = update(webhooks).where(webhook.user_id == user_id, webhook.view_id == view_id)
    turned_off = narrowed.values(view_id=None, is_off=True, has_lost_view=True, last_error=None)
    for webhook_id in tx.column(turned_off.returning(webhook.id)):
        queue.cancel(tx, webhook_key(webhook_id))


def follow_merge(tx: Transaction, user_id: int, feed_id: int, heir_id: int) -> None:
    narrowed = (webhook.user_id == user_id, webhook.feed_ids.is_not(None))
    for webhook_id, packed in tx.rows(select(*webhook["id", "feed_ids"]).where(*narrowed)):
        ids = sorted({heir_id if id_ == feed_id else id_ for id_ in unpack_ids(packed)})
        tx.update_many(webhooks, [{"id": webhook_id, "feed_ids": pack_ids(ids)}])
