"""Long lists of article IDs in order of arrival, for apps that keep their own copy."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from sqlalchemy import false, func, select, tuple_

from models.base import inputs, urls
from models.base.errors import BadInput
from models.base.paging import Key, Keyset, position
from models.database import Database, tables
from models.database.tables import feed_folders, marks, tags
from models.library.feeds import feeds, folders
from models.library.feeds.feeds import Feed
from models.library.lists.selection import ArticleFilter, selection
from models.library.marks import arrival_times
from models.search.terms import tag_key

feed, folder, mark, tag = tables.feeds.c, feed_folders.c, marks.c, tags.c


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
    arrived_at: datetime
    timeline_at: datetime
    id: int


@dataclass(frozen=True)
class FiledFeed:
    feed: Feed
    folders: list[str]


@dataclass(frozen=True)
class TagCount:
    name: str
    unread_count: int
    last_arrived_at: datetime


BY_ARRIVAL = Keyset[Entry](
    "arrivals",
    (datetime, datetime, int),
    lambda entry: (entry.arrived_at, entry.timeline_at, entry.id),
)
# The order of 1.0.0, in which a list goes on from one of its cursors.
BY_DATE = Keyset[Entry]("stream", (datetime, int), lambda entry: (entry.timeline_at, entry.id))
COLUMNS = (mark.arrived_at, mark.timeline_at, mark.article_id.label("id"))


def page(
    db: Database, user_id: int, wanted: ArticleFilter, span: Span
) -> tuple[list[int], str | None]:
    """Return a page of article IDs, and the cursor to go on from if there are more."""
    order, after = _read_cursor(span.after)
    with db.read() as tx:
        chosen = selection(tx, user_id, wanted)
        if chosen.feed_ids == [] or chosen.article_ids == []:
            return [], None
        # A short list is read from its own index and sorted. The others walk the user's arrivals.
        is_narrow = chosen.article_ids is not None or chosen.starred_only or wanted.tag is not None
        has_own_index = wanted.read is False or len(chosen.feed_ids or ()) == 1
        is_short = is_narrow or (has_own_index and not span.arrived_since)
        arrived_at = tx.unindexed(mark.arrived_at) if is_short else mark.arrived_at
        key = (arrived_at, mark.timeline_at, mark.article_id)[-len(order.types) :]
        conditions = chosen.where(tx) if is_short else chosen.where_by_user(tx)
        query = select(*COLUMNS).where(*conditions, arrival_times.has_reached_apps(tx))
        if span.arrived_since:
            query = query.where(arrived_at >= span.arrived_since)
        if span.arrived_by:
            query = query.where(arrived_at <= span.arrived_by)
        if after:
            last = position(after, key)
            query = query.where(tuple_(*key) < last if span.newest_first else tuple_(*key) > last)
        query = query.order_by(*(part.desc() if span.newest_first else part for part in key))
        found = tx.all_as(Entry, query.limit(span.first + 1))
    cursor = order.cursor_of(found[-2]) if len(found) > span.first else None
    return [entry.id for entry in found[: span.first]], cursor


def _read_cursor(cursor: str | None) -> tuple[Keyset[Entry], Key | None]:
    try:
        return BY_ARRIVAL, None if cursor is None else BY_ARRIVAL.read(cursor)
    except BadInput:
        return BY_DATE, BY_DATE.read(cursor or "")


def last_arrivals(db: Database, user_id: int) -> dict[int, datetime]:
    """Return when each feed got its last unread article, or else its newest."""
    in_feed = select(mark.arrived_at).where(mark.feed_id == feed.id).correlate(tables.feeds)
    unread = in_feed.with_only_columns(func.max(mark.arrived_at)).where(mark.read == false())
    newest = in_feed.order_by(mark.timeline_at.desc(), mark.article_id.desc()).limit(1)
    last = func.coalesce(unread.scalar_subquery(), newest.scalar_subquery())
    with db.read() as tx:
        rows = tx.rows(select(feed.id, last).where(feed.user_id == user_id))
    return {feed_id: min(arrived_at, tx.now) for feed_id, arrived_at in rows if arrived_at}


def held_back(db: Database, user_id: int) -> dict[int, int]:
    """By feed, how many unread articles are waiting for their full text."""
    with db.read() as tx:
        held = select(feed_id := tx.unindexed(mark.feed_id), func.count()).group_by(feed_id)
        is_unread = tx.unindexed(mark.read) == false()
        is_waiting = (mark.arrived_at > tx.now, mark.shown_at.is_not(None))
        return tx.pairs(held.where(mark.user_id == user_id, *is_waiting, is_unread))


def label_kind(db: Database, user_id: int, name: str) -> Literal["folder", "tag"] | None:
    """Tell whether an app's label is a folder or a tag. A folder goes first."""
    name = inputs.line("s", name) or ""
    if db.rows(folders.feeds_in(user_id, name).limit(1)):
        return "folder"
    tagged = select(tag.key).where(tag.user_id == user_id, tag.key == tag_key(name))
    return "tag" if db.rows(tagged.limit(1)) else None


def tag_counts(db: Database, user_id: int) -> list[TagCount]:
    """Count the articles that apps can see for each tag whose name no folder has."""
    with db.read() as tx:
        its_mark = (mark.article_id == tag.article_id) & (tx.unindexed(mark.user_id) == user_id)
        counted = select(
            func.min(tag.name).label("name"),
            func.count().filter(mark.read == false()).label("unread_count"),
            func.max(mark.arrived_at).label("last_arrived_at"),
        ).join_from(tags, marks, its_mark)
        shown = counted.where(
            tag.user_id == user_id,
            tag.name.not_in(select(folder.name).where(folder.user_id == user_id)),
            arrival_times.has_reached_apps(tx),
        )
        return sorted(tx.all_as(TagCount, shown.group_by(tag.key)), key=lambda label: label.name)


def filed_feeds(
    db: Database, user_id: int, ids: Collection[int] | None = None
) -> dict[int, FiledFeed]:
    """Return these feeds, or all of the user's by title, with their folders."""
    found = feeds.every(db, user_id) if ids is None else feeds.with_ids(db, user_id, ids)
    with db.read() as tx:
        names = folders.of_feeds(tx, [label.id for label in found])
    return {label.id: FiledFeed(label, names[label.id]) for label in found}


def feed_id_at(db: Database, user_id: int, url: str) -> int | None:
    url = urls.normalise(url)
    with db.read() as tx:
        return feeds.followed(tx, user_id, [url]).get(url)
