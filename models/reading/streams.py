"""Long lists of article IDs, and arrival times, for apps that keep their own copy.

An article arrives for a user when it is stored, or when they subscribe if that is later.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import false, func, literal, select, tuple_

from models import urls
from models.database import Database, Transaction
from models.database.backend import Condition
from models.paging import Keyset, Page
from models.reading import feeds, folders, subscriptions
from models.reading.feeds import Feed
from models.reading.selection import ArticleFilter, Selection, selection
from models.tables import articles, marks
from models.tables import feeds as feed_table

# IDs rise with the time of storing, but for transactions that overlap and clocks that differ.
DISORDER = timedelta(hours=6)
# Up to this many recent articles are looked up by ID. With more, the user's timeline is walked.
FEW_RECENT = 5000
article, feed, mark = articles.c, feed_table.c, marks.c
STORED_AT = select(article.created_at).where(article.id == mark.article_id).scalar_subquery()
FEED_ID = func.coalesce(mark.feed_id, 0)


@dataclass(frozen=True)
class Span:
    """Which part of a list is wanted. Both times are inclusive."""

    first: int
    after: str | None = None
    newest_first: bool = True
    arrived_since: datetime | None = None
    arrived_by: datetime | None = None


@dataclass(frozen=True, slots=True)
class Entry:
    id: int
    timeline_at: datetime


@dataclass(frozen=True)
class FiledFeed:
    feed: Feed
    folders: list[str]


ENTRIES = Keyset[Entry]("stream", (datetime, int), lambda one: (one.timeline_at, one.id))


def page(db: Database, user_id: int, wanted: ArticleFilter, span: Span) -> Page[Entry]:
    with db.read() as tx:
        chosen = selection(tx, user_id, wanted)
        if span.arrived_since:
            _narrow_to_since(tx, chosen, span.arrived_since)
        if span.arrived_by:
            _narrow_to_by(tx, chosen, span.arrived_by)
        if chosen.feed_ids == [] or chosen.article_ids == []:
            return ENTRIES.page([], span.first)
        time = mark.timeline_at if chosen.article_ids is None else tx.unindexed(mark.timeline_at)
        key = (time, mark.article_id)
        query = select(mark.article_id, mark.timeline_at).where(*_along_one_index(tx, chosen))
        if span.after is not None:
            last_time, last_id = ENTRIES.read(span.after)
            last = tuple_(literal(last_time, time.type), literal(last_id, mark.article_id.type))
            query = query.where(tuple_(*key) < last if span.newest_first else tuple_(*key) > last)
        query = query.order_by(*(part.desc() if span.newest_first else part for part in key))
        return ENTRIES.page(tx.records(Entry, query.limit(span.first + 1)), span.first)


def _along_one_index(tx: Transaction, chosen: Selection) -> list[Condition]:
    """So that a page continues a walk in date order, and never sorts all of a folder again."""
    mine = mark.user_id == chosen.user_id
    found = list(chosen.conditions)
    if chosen.article_ids is not None:
        mine = tx.unindexed(mark.user_id) == chosen.user_id
        found.append(tx.among(mark.article_id, chosen.article_ids))
    elif chosen.feed_ids and len(chosen.feed_ids) == 1 and not chosen.starred_only:
        return [mark.feed_id == chosen.feed_ids[0], *found]
    if chosen.feed_ids is not None:
        found.append(tx.among(tx.unindexed(mark.feed_id), chosen.feed_ids))
    return [mine, *found]


def _narrow_to_since(tx: Transaction, chosen: Selection, since: datetime) -> None:
    new_feeds = _feed_ids(tx, chosen.user_id, feed.created_at >= since)
    last_id = int(tx.value(select(func.max(article.id))) or 0)
    last_old_id = _last_id_before(tx, since - DISORDER, last_id)
    if last_id - last_old_id <= FEW_RECENT and not new_feeds and chosen.article_ids is None:
        recent = select(article.id).where(article.id > last_old_id, article.created_at >= since)
        chosen.article_ids = tx.column(recent)
    else:
        # The ID is in the index, so testing it first spares reading each old article.
        is_recent = (tx.unindexed(mark.article_id) > last_old_id) & (since <= STORED_AT)
        chosen.conditions.append(tx.among(FEED_ID, new_feeds) | is_recent)


def _narrow_to_by(tx: Transaction, chosen: Selection, by: datetime) -> None:
    new_feeds = _feed_ids(tx, chosen.user_id, feed.created_at > by)
    # A timeline date is never later than the arrival, and it shortens the walk.
    chosen.conditions += [mark.timeline_at <= by, ~tx.among(FEED_ID, new_feeds), by >= STORED_AT]


def _feed_ids(tx: Transaction, user_id: int, condition: Condition) -> list[int]:
    return tx.column(select(feed.id).where(feed.user_id == user_id, condition))


def _last_id_before(tx: Transaction, time: datetime, last_id: int) -> int:
    """By bisection, since an index on the time of storing would slow every fetch."""
    low, high = 0, last_id
    while low < high:
        middle = (low + high + 1) // 2
        following = select(article.created_at).where(article.id >= middle).order_by(article.id)
        stored_at = tx.value(following.limit(1))
        if stored_at is not None and stored_at < time:
            low = middle
        else:
            high = middle - 1
    return low


def last_arrivals(db: Database, user_id: int) -> dict[int, datetime]:
    """By feed: of its last unread article, else of its newest. A feed with none is left out."""
    with db.read() as tx:
        in_feed = select(mark.article_id).where(mark.feed_id == feed.id).correlate(feed_table)
        unread = in_feed.with_only_columns(func.max(tx.unindexed(mark.article_id)))
        unread = unread.where(mark.read == false())
        newest = in_feed.order_by(mark.timeline_at.desc(), mark.article_id.desc()).limit(1)
        is_last = article.id == func.coalesce(unread.scalar_subquery(), newest.scalar_subquery())
        stored_at = select(article.created_at).where(is_last).scalar_subquery()
        rows = tx.rows(select(feed.id, feed.created_at, stored_at).where(feed.user_id == user_id))
    return {feed_id: max(followed, stored) for feed_id, followed, stored in rows if stored}


def filed_feeds(
    db: Database, user_id: int, ids: Collection[int] | None = None
) -> dict[int, FiledFeed]:
    """These feeds, or all of the user's by title, with their folders."""
    found = feeds.every(db, user_id) if ids is None else feeds.with_ids(db, user_id, ids)
    with db.read() as tx:
        names = folders.of_feeds(tx, [one.id for one in found])
    return {one.id: FiledFeed(one, names[one.id]) for one in found}


def feed_id_at(db: Database, user_id: int, url: str) -> int | None:
    url = urls.normalise(url)
    with db.read() as tx:
        return subscriptions.followed(tx, user_id, [url]).get(url)
