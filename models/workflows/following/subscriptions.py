"""Which sources a user follows. A source lives as long as someone follows it or has its articles.

Changes here take one named lock, so no source is made twice or removed under a new subscriber.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import delete, exists, func, select, update

from models.base import urls
from models.database import Database, Transaction
from models.database.backend import AnyRow
from models.database.tables import (
    articles,
    dropped_stars,
    feeds,
    sources,
    sync_logs,
    tombstones,
    users,
)
from models.database.tables import former_sources as former_table
from models.database.tables import marks as mark_table
from models.database.tables.source import ROUTINE, QueueState
from models.features.views import named_feeds
from models.features.websub import websub
from models.library.feeds import folders, former_sources
from models.library.feeds.feeds import Feed
from models.library.marks import marks
from models.search.vocabulary import name_key
from models.sources.addresses import Address
from models.sources.privacy import holds_secret
from models.sources.queue import schedule
from models.sources.queue.leases import ENDED
from models.sources.queue.state import SourceState
from models.system import change_log
from models.workflows import ingest
from models.workflows.following import backlog

LOCK = "subscriptions"
# Past this many, a source's leftover articles, which nobody can see, wait for the pruning.
ARTICLES_AT_ONCE = 2000
ARTICLES_IN_A_STEP = 100
KEYS_AT_ONCE = 500
feed, source = feeds.c, sources.c


@dataclass(frozen=True)
class Subscription:
    """Checked input."""

    url: str
    title: str | None = None
    folders: tuple[str, ...] = ()
    interval_minutes: int | None = None
    headers: str | None = field(default=None, repr=False)
    full_text: bool = False
    paused: bool = False
    keep_days: int | None = None
    is_private: bool | None = None  # None goes by the address

    @property
    def address(self) -> Address:
        return Address(self.url, self.headers)


@contextmanager
def changing(
    tx: Transaction,
    source_ids: Collection[int],
    user_ids: Collection[int],
    clear_at_most: int = ARTICLES_AT_ONCE,
) -> Iterator[None]:
    """Around any change to these users' feeds of these sources."""
    tx.assert_name_locked(LOCK)
    tx.lock_rows(sources, source_ids)
    tx.lock_rows(users, user_ids)
    yield
    schedule.follow_subscribers(tx, source_ids)
    _clear_abandoned(tx, source_ids, clear_at_most)


def followed(tx: Transaction, user_id: int, wanted: Collection[str]) -> dict[str, int]:
    """The user's feed for each URL that one is at, or else was added under."""
    keys = {urls.key_of(url): url for url in wanted}
    query = select(feed.id, feed.address_key, source.url).join_from(feeds, sources)
    if len(keys) <= KEYS_AT_ONCE:
        query = query.where(feed.address_key.in_(keys) | source.url.in_(wanted))
    rows = tx.rows(query.where(feed.user_id == user_id))
    found = {keys[row.address_key]: row.id for row in rows if row.address_key in keys}
    found |= {row.url: row.id for row in rows}
    return {url: found[url] for url in wanted if url in found}


def subscribe(
    tx: Transaction, user_id: int, wanted: Sequence[Subscription], ahead: int = 0
) -> list[int]:
    """The user follows none of these yet. Returns the new feeds' IDs.

    `ahead` counts the feeds of the same list that were added before, and are fetched first.
    """
    source_ids = sources_for(tx, [one.address for one in wanted])
    feed_ids = list(tx.new_ids(feeds, len(wanted)))
    rows = [
        {
            "id": feed_id,
            "user_id": user_id,
            "source_id": source_id,
            **titled(one.title),
            "interval_minutes": one.interval_minutes,
            "paused": one.paused,
            "keep_days": one.keep_days,
            "full_text": one.full_text,
            "is_private": holds_secret(one.address) if one.is_private is None else one.is_private,
            "unread_count": 0,
            "created_at": tx.now,
            "address_key": urls.key_of(one.url),
        }
        for feed_id, source_id, one in zip(feed_ids, source_ids, wanted, strict=True)
    ]
    with changing(tx, source_ids, [user_id]):
        tx.insert_many(feeds, rows)
        folders.file(tx, user_id, {n: one.folders for n, one in zip(feed_ids, wanted, strict=True)})
        backlog.attach(tx, user_id, feed_ids, log=False)  # clients list a new feed themselves
        change_log.note_feeds(tx, user_id, feed_ids)
    schedule.ask_anew(tx, user_id, source_ids, ahead)
    return feed_ids


def articles_waiting(tx: Transaction, wanted: Sequence[Subscription]) -> list[int]:
    """How many stored articles a new follower of each would get."""
    keys = [one.address.key for one in wanted]
    ids = {key: row.id for key, row in _with_keys(tx, keys).items()}
    query = select(articles.c.source_id, func.count()).group_by(articles.c.source_id)
    counts = tx.pairs(query.where(tx.among(articles.c.source_id, ids.values())))
    return [counts.get(ids.get(key), 0) for key in keys]


def titled(title: str | None) -> dict[str, str | None]:
    return {"title": title, "title_key": title and name_key(title)}


def unsubscribe(tx: Transaction, user_id: int, one: Feed) -> None:
    with changing(tx, [one.source_id, *former_sources.of_feeds(tx, [one.id])], [user_id]):
        _pass_on_marks(tx, user_id, one.id)
        marks.detach(tx, one.id, one.title, urls.key_of(one.url), one.is_private)
        named_feeds.hand_over(tx, user_id, one.id, urls.key_of(one.url).hex())
        tx.run(delete(feeds).where(feed.id == one.id))
        change_log.note_feeds(tx, user_id, [one.id])


def _pass_on_marks(tx: Transaction, user_id: int, feed_id: int) -> None:
    """What a feed has from a former source goes to the user's feed of that source, if any."""
    mark, left = mark_table.c, tx.among(feed.source_id, former_sources.of_feeds(tx, [feed_id]))
    for heir, source_id in tx.rows(
        select(feed.id, feed.source_id).where(feed.user_id == user_id, left)
    ):
        from_there = exists().where(
            articles.c.id == mark.article_id, articles.c.source_id == source_id
        )
        passed = update(mark_table).where(mark.feed_id == feed_id, from_there).values(feed_id=heir)
        change_log.note_articles(tx, tx.rows(passed.returning(*marks.KEY)))
        marks.recount(tx, [heir])


def move(tx: Transaction, user_id: int, feed_id: int, old_id: int, new_id: int) -> None:
    """Put a feed on another source, with all its articles and marks."""
    tx.assert_rows_locked(sources, [old_id, new_id])
    if last := former_sources.last_article_id(tx, old_id):
        former_sources.add(tx, feed_id, {old_id: last})
    moved: dict[str, Any] = {"source_id": new_id}
    if title := tx.value(select(source.title).where(source.id == old_id)):
        moved |= {"former_title": title, "former_title_key": name_key(title)}
    tx.run(update(feeds).where(feed.id == feed_id).values(moved))
    backlog.attach(tx, user_id, [feed_id], log=True)
    change_log.note_feeds(tx, user_id, [feed_id])


def sources_for(
    tx: Transaction, wanted: Sequence[Address], also_lock: Collection[int] = ()
) -> list[int]:
    """The ID of each address's source, which is made if need be."""
    tx.assert_name_locked(LOCK)
    keys = [address.key for address in wanted]
    tx.lock_rows(sources, [*also_lock, *(row.id for row in _with_keys(tx, keys).values())])
    known = _with_keys(tx, keys)  # again, since the pruning may have removed one before the lock
    new_ids = iter(tx.new_ids(sources, len(keys) - len(known)))
    ids = [known[key].id if key in known else next(new_ids) for key in keys]
    created, revived = [], []
    for source_id, key, address in zip(ids, keys, wanted, strict=True):
        if key not in known:
            created.append({**_blank(tx, source_id, address), "key": key, "has_stored": False})
        elif not known[key].url:
            revived.append(_blank(tx, source_id, address))
    tx.insert_many(sources, created)
    tx.update_many(sources, revived)
    return ids


def private_sources(tx: Transaction, keys: Sequence[bytes]) -> list[int]:
    """Locked sources without an address, which nobody can follow and no worker fetches."""
    tx.assert_name_locked(LOCK)
    tx.lock_rows(sources, [row.id for row in _with_keys(tx, keys).values()])
    ids = {key: row.id for key, row in _with_keys(tx, keys).items()}
    missing = [key for key in keys if key not in ids]
    new = dict(zip(missing, tx.new_ids(sources, len(missing)), strict=True))
    rows = [
        {**_blank(tx, n, Address("")), "key": key, "has_stored": True} for key, n in new.items()
    ]
    tx.insert_many(sources, rows)
    tx.lock_rows(sources, new.values())
    return [ids.get(key) or new[key] for key in keys]


def _with_keys(tx: Transaction, keys: Sequence[bytes]) -> dict[bytes, AnyRow]:
    query = select(source.key, source.id, source.url)
    return {
        row.key: row
        for start in range(0, len(keys), KEYS_AT_ONCE)
        for row in tx.rows(query.where(source.key.in_(keys[start : start + KEYS_AT_ONCE])))
    }


def _blank(tx: Transaction, source_id: int, address: Address) -> dict[str, Any]:
    state, host = SourceState(created_at=tx.now), urls.host_of(address.url)
    return {
        "id": source_id,
        "url": address.url,
        "headers": address.headers,
        "host": host,
        "title_key": name_key(host),
        **{name: getattr(state, name) for name in schedule.STATE_FIELDS},
        **dict.fromkeys(["title", "site_url", "description", "etag", "last_modified", "body_hash"]),
        **dict.fromkeys(["image_url", "icon_name", "icon_sought_at"]),
        **ENDED,
        "listing": b"",
        "place": QueueState.OPEN,
        "turn": ROUTINE,
        "due_at": None,
        "interval_seconds": None,
    }


def clear_in_steps(db: Database, source_ids: Collection[int]) -> Iterator[int]:
    """Clear those of the sources that are abandoned. Yields how many articles each commit took."""
    count = ARTICLES_IN_A_STEP
    while count == ARTICLES_IN_A_STEP:
        with db.write() as tx:
            count = _clear_abandoned(tx, source_ids, ARTICLES_IN_A_STEP)
        yield count


def _clear_abandoned(tx: Transaction, source_ids: Collection[int], most: int) -> int:
    """Of sources that nobody follows, keep only the articles that someone has, and the key.

    One that a feed has moved away from is left to the pruning, since the feed may come back.
    Returns how many articles went.
    """
    tx.lock_rows(sources, source_ids)
    unfollowed = ~exists().where(feed.source_id == source.id)
    is_former = exists().where(former_table.c.source_id == source.id)
    found = tx.pairs(
        select(source.id, is_former).where(tx.among(source.id, source_ids), unfollowed)
    )
    if not found:
        return 0
    ids = [source_id for source_id, was_left in found.items() if not was_left]
    unheld = select(articles.c.id).where(
        tx.among(articles.c.source_id, ids),
        *(~exists().where(t.c.article_id == articles.c.id) for t in (mark_table, dropped_stars)),
    )
    unwanted = tx.column(unheld.limit(most))
    ingest.remove(tx, unwanted)
    websub.end(tx, found)
    tx.run(delete(sync_logs).where(tx.among(sync_logs.c.source_id, found)))
    tx.run(delete(tombstones).where(tx.among(tombstones.c.source_id, ids)))
    listed = (tx.among(tombstones.c.source_id, found), tombstones.c.unlisted_at.is_(None))
    tx.run(update(tombstones).where(*listed).values(unlisted_at=tx.now))
    empty = ~exists().where(articles.c.source_id == source.id)
    tx.run(delete(sources).where(tx.among(source.id, ids), empty))
    tx.update_many(sources, [_blank(tx, source_id, Address("")) for source_id in found])
    return len(unwanted)
