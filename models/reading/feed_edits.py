"""What a user does to their feeds."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select, update

from models import inputs, urls
from models.database import Database, Transaction
from models.errors import Conflict, Forbidden
from models.inputs import KEEP, Keep
from models.polling import schedule
from models.reading import feeds, folders, subscriptions
from models.reading.feeds import Feed
from models.reading.selection import MAX_FEED_IDS, check_ids
from models.reading.subscriptions import Subscription
from models.service import blocklist, events
from models.sync import change_log
from models.tables import feeds as feed_table

MAX_INTERVAL_MINUTES = 10_080
feed = feed_table.c


def _interval(minutes: int | None) -> int | None:
    if minutes is None:
        return None
    return inputs.within("intervalMinutes", minutes, 1, MAX_INTERVAL_MINUTES)


def _already_followed(feed_id: int) -> Conflict:
    return Conflict("url is one that you already follow.", field="url", feedId=str(feed_id))


def room_left(tx: Transaction, user_id: int) -> int:
    return max(0, tx.settings.max_feeds - tx.count(feed_table, feed.user_id == user_id))


def no_room(tx: Transaction) -> str:
    return f"An account can follow {tx.settings.max_feeds:,} feeds. Remove one first."


def add(
    db: Database,
    user_id: int,
    url: str,
    title: str | None = None,
    in_folders: Iterable[str] = (),
    interval_minutes: int | None = None,
) -> Feed:
    wanted = Subscription(
        urls.normalise(url),
        inputs.line("title", title),
        folders.checked(in_folders),
        _interval(interval_minutes),
    )
    with db.write() as tx:
        tx.lock_name(subscriptions.LOCK)
        blocklist.load(tx).refuse(wanted.url)
        if existing := subscriptions.followed(tx, user_id, [wanted.url]):
            raise _already_followed(existing[wanted.url])
        if not room_left(tx, user_id):
            raise Forbidden(no_room(tx))
        [feed_id] = subscriptions.subscribe(tx, user_id, [wanted])
        added = feeds.one(tx, user_id, feed_id)
        events.record(
            tx, "feed_added", user_id, f"source {added.source_id} {urls.origin_of(added.url)}"
        )
        return added


def change(
    db: Database,
    user_id: int,
    feed_id: int,
    *,
    url: str | None = None,
    title: str | Keep | None = KEEP,
    in_folders: Iterable[str] | None = None,
    interval_minutes: int | Keep | None = KEEP,
    paused: bool | None = None,
) -> Feed:
    values: dict[str, Any] = {} if paused is None else {"paused": paused}
    if title is not KEEP:
        values |= subscriptions.titled(inputs.line("title", title))
    if interval_minutes is not KEEP:
        values["interval_minutes"] = _interval(interval_minutes)
    names = None if in_folders is None else folders.checked(in_folders)
    url = None if url is None else urls.normalise(url)
    with db.write() as tx:
        tx.lock_name(subscriptions.LOCK)
        source_id = old_source_id = feeds.one(tx, user_id, feed_id).source_id
        if url is not None:
            existing = subscriptions.followed(tx, user_id, [url]).get(url)
            if existing is None:
                blocklist.load(tx).refuse(url)
                source_id = subscriptions.repoint(tx, user_id, feed_id, source_id, url)
            elif existing != feed_id:
                raise _already_followed(existing)
        with subscriptions.changing(tx, [source_id], [user_id]):
            if values:
                tx.run(update(feed_table).where(feed.id == feed_id).values(values))
                change_log.note_feeds(tx, user_id, [feed_id])
            if names is not None:
                folders.file(tx, user_id, {feed_id: names})
        if source_id != old_source_id:
            schedule.ask(tx, user_id, [source_id])
        return feeds.one(tx, user_id, feed_id)


def remove(db: Database, user_id: int, feed_id: int) -> None:
    with db.write() as tx:
        tx.lock_name(subscriptions.LOCK)
        subscriptions.unsubscribe(tx, user_id, feed_id, feeds.one(tx, user_id, feed_id).source_id)


def refresh(db: Database, user_id: int, feed_ids: Sequence[int] | None) -> int:
    """Returns how many were queued: not the broken, the blocked or the paused."""
    check_ids("feedIds", feed_ids or (), MAX_FEED_IDS)
    with db.write() as tx:
        query = select(feed.source_id).where(feed.user_id == user_id, ~feed.paused)
        if feed_ids is not None:
            query = query.where(tx.among(feed.id, feed_ids))
        return schedule.ask(tx, user_id, tx.column(query))


def reset(db: Database, user_id: int, feed_id: int) -> Feed:
    with db.write() as tx:
        schedule.reset(tx, user_id, feeds.one(tx, user_id, feed_id).source_id)
        return feeds.one(tx, user_id, feed_id)
