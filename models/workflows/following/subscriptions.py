"""Which sources a user follows. A source lives while someone follows it or has its articles."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

from sqlalchemy import exists, func, select

from models.articles import storage as article_storage
from models.base import urls
from models.database import Database, Transaction
from models.database.tables import articles, dropped_stars, feeds, sources, users
from models.database.tables import former_sources as former_table
from models.database.tables import marks as mark_table
from models.database.tables.source import SourceKind
from models.feature import features
from models.features.websub import websub
from models.library.feeds import feeds as feed_rows
from models.library.feeds import folders, former_sources
from models.library.feeds.feeds import Feed
from models.library.marks import marks
from models.library.marks.delivery import Cause
from models.search.vocabulary import name_key
from models.sources import storage
from models.sources.addresses import Address
from models.sources.privacy import holds_secret
from models.sources.queue import schedule
from models.workflows import store
from models.workflows.following import backlog

# Past this many, a source's leftover articles, which nobody can see, wait for the pruning.
ARTICLES_AT_ONCE = 2000
ARTICLES_IN_A_STEP = 100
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
    content_selector: str | None = None
    hide_from_unread: bool = False
    kind: SourceKind = SourceKind.FEED
    selectors: str | None = None

    @property
    def address(self) -> Address:
        return Address(self.url, self.headers, self.kind, self.selectors)


@contextmanager
def changing(
    tx: Transaction,
    source_ids: Collection[int],
    user_ids: Collection[int],
    clear_at_most: int = ARTICLES_AT_ONCE,
) -> Iterator[None]:
    """Lock sources and users around a change to their feeds, and then tidy the sources."""
    tx.assert_name_locked(storage.LOCK)
    tx.lock_rows(sources, source_ids)
    tx.lock_rows(users, user_ids)
    yield
    schedule.follow_subscribers(tx, source_ids)
    _clear_abandoned(tx, source_ids, clear_at_most)


def subscribe(
    tx: Transaction, user_id: int, wanted: Sequence[Subscription], ahead: int = 0
) -> list[int]:
    """The user follows none of these yet. Returns the new feeds' IDs.

    `ahead` counts the feeds of the same list that were added before, and are fetched first.
    """
    source_ids = storage.at(tx, [subscription.address for subscription in wanted])
    feed_ids = list(tx.new_ids(feeds, len(wanted)))
    rows = [
        {
            "id": feed_id,
            "user_id": user_id,
            "source_id": source_id,
            **feed_rows.titled(subscription.title),
            "interval_minutes": subscription.interval_minutes,
            "paused": subscription.paused,
            "keep_days": subscription.keep_days,
            "full_text": subscription.full_text,
            "content_selector": subscription.content_selector,
            "hide_from_unread": subscription.hide_from_unread,
            "is_private": holds_secret(subscription.address) or not subscription.address.is_fetched
            if subscription.is_private is None
            else subscription.is_private,
            "unread_count": 0,
            "created_at": tx.now,
            "address_key": urls.key_of(subscription.address.name),
        }
        for feed_id, source_id, subscription in zip(feed_ids, source_ids, wanted, strict=True)
    ]
    with changing(tx, source_ids, [user_id]):
        feed_rows.add(tx, rows)
        folders.file(
            tx,
            user_id,
            {n: subscription.folders for n, subscription in zip(feed_ids, wanted, strict=True)},
        )
        backlog.attach(tx, user_id, feed_ids, Cause.FOLLOWED)
    schedule.ask_anew(tx, user_id, source_ids, ahead)
    return feed_ids


def articles_waiting(tx: Transaction, wanted: Sequence[Subscription]) -> list[int]:
    """How many stored articles a new follower of each would get."""
    keys = [subscription.address.key for subscription in wanted]
    ids = {key: row.id for key, row in storage.with_keys(tx, keys).items()}
    query = select(articles.c.source_id, func.count()).group_by(articles.c.source_id)
    counts = tx.pairs(query.where(tx.among(articles.c.source_id, ids.values())))
    return [counts.get(ids.get(key), 0) for key in keys]


def unsubscribe(tx: Transaction, user_id: int, gone: Feed) -> None:
    """Remove a feed. What is starred, tagged or otherwise kept stays without it."""
    with changing(tx, [gone.source_id, *former_sources.of_feeds(tx, [gone.id])], [user_id]):
        _pass_on_marks(tx, user_id, gone.id)
        marks.detach(tx, gone.id, gone.title, urls.key_of(gone.url), gone.is_private)
        for feature in features():
            feature.on_unfollow(tx, user_id, gone.id, gone.address.name)
        feed_rows.remove(tx, user_id, [gone.id])


def _pass_on_marks(tx: Transaction, user_id: int, feed_id: int) -> None:
    """Give a feed's marks from a former source to the user's feed of that source, if any."""
    mark, left = mark_table.c, tx.among(feed.source_id, former_sources.of_feeds(tx, [feed_id]))
    heirs = select(feed.id, feed.source_id).where(feed.user_id == user_id, left)
    for heir_id, source_id in tx.rows(heirs):
        is_from_there = (articles.c.id == mark.article_id, articles.c.source_id == source_id)
        marks.reassign(tx, heir_id, mark.feed_id == feed_id, exists().where(*is_from_there))


def move(tx: Transaction, user_id: int, feed_id: int, old_id: int, new_id: int) -> None:
    """Put a feed on another source, with all its articles and marks."""
    tx.assert_rows_locked(sources, [old_id, new_id])
    if last := former_sources.last_article_id(tx, old_id):
        former_sources.add(tx, feed_id, {old_id: last})
    title = tx.value(select(source.title).where(source.id == old_id))
    former = {"former_title": title, "former_title_key": name_key(title)} if title else {}
    feed_rows.amend(tx, user_id, feed_id, source_id=new_id, **former)
    backlog.attach(tx, user_id, [feed_id], Cause.MOVED)


def clear_in_steps(db: Database, source_ids: Collection[int]) -> Iterator[int]:
    """Clear the abandoned sources among these. Yields how many articles each commit took."""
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
    store.remove(tx, unwanted)
    websub.end(tx, found)
    kept = found.keys() - ids
    article_storage.retire_tombstones(tx, found, kept)
    storage.retire(tx, found, kept)
    return len(unwanted)
