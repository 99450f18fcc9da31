"""Listing a user's articles."""

import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Any

from sqlalchemy import ColumnElement, bindparam, case, func, select

from models.articles import texts
from models.base.batches import grouped
from models.base.inputs import check_ids
from models.base.paging import Keyset, Page, Stop, Window
from models.base.times import EPOCH
from models.database import AnySelect, Condition, Database, Transaction, field_names
from models.database.tables import articles, marks, page_texts
from models.library.lists.selection import ArticleFilter, Scan, Selection, in_stories, selection

# Up to this many feeds, the newest of each are merged, which is quick however quiet the feeds.
# With more, the user's whole timeline is walked.
FEW_FEEDS = 100
# A page of a list with a pattern stops after so many articles or seconds, and says where.
MOST_SCANNED, SCAN_SECONDS, SCANNED_AT_ONCE = 20_000, 1.5, 500
article, mark = articles.c, marks.c


@dataclass(frozen=True, slots=True)
class Article:
    id: int
    user_id: int
    feed_id: int | None
    timeline_at: datetime
    read: bool
    starred: bool
    arrived_at: datetime
    former_feed_title: str | None
    wants_full_text: bool
    played_seconds: int | None
    story_id: int | None
    page_id: int | None
    read_at: datetime | None
    starred_at: datetime | None
    guid: str
    title: str
    link: str | None
    author: str | None
    image_url: str | None
    audio_url: str | None
    comment_link: str | None
    published_at: datetime | None
    created_at: datetime


TIMELINE = Keyset[Article](
    "articles", (datetime, int), lambda listed: (listed.timeline_at, listed.id), descends=True
)
BY_READING = Keyset[Article](
    "read", (datetime, int), lambda row: (row.read_at or EPOCH, row.id), descends=True
)
# Each field is read from the mark if that has such a column, and else from the article.
_OF_MARK = [name for name in field_names(Article) if name in mark]
_OF_ARTICLE = [name for name in field_names(Article) if name in article and name not in mark]
MARK_COLUMNS = mark["article_id", "feed_title", *_OF_MARK]
ARTICLE_COLUMNS = [article[name] for name in _OF_ARTICLE if name != "image_url"]


def _read(tx: Transaction, chosen_marks: AnySelect) -> list[Article]:
    return tx.all_as(Article, _with_articles(chosen_marks))


def _with_articles(chosen_marks: AnySelect) -> AnySelect:
    found = chosen_marks.subquery()
    on_own_page = select(page_texts.c.image_url).where(page_texts.c.id == found.c.page_id)
    own_image = case((found.c.page_id.is_not(None), on_own_page.scalar_subquery()))
    return select(
        found,
        found.c.feed_title.label("former_feed_title"),
        func.coalesce(article.image_url, article.page_image_url, own_image).label("image_url"),
        *ARTICLE_COLUMNS,
    ).join_from(found, articles, article.id == found.c.article_id)


def _cut(query: AnySelect, window: Window, reach: int, date: ColumnElement[Any]) -> AnySelect:
    """Order a query by the timeline, and limit it to `reach` pages."""
    cut = TIMELINE.cut(query, window, date, query.selected_columns.article_id)
    return cut.limit(reach * (window.size + 1))


def _tops_of_feeds(tx: Transaction, chosen: Selection, window: Window, reach: int = 1) -> AnySelect:
    conditions: list[Condition] = list(chosen.conditions)
    if chosen.article_ids is not None:
        conditions.append(tx.among(tx.unindexed(mark.article_id), chosen.article_ids))

    def top(feed_id: ColumnElement[Any]) -> AnySelect:
        query = select(*MARK_COLUMNS).where(mark.feed_id == feed_id, *conditions)
        return _cut(query, window, reach, mark.timeline_at)

    return tx.for_each(chosen.feed_ids or [], top)


def _page_query(tx: Transaction, chosen: Selection, window: Window, reach: int = 1) -> AnySelect:
    listed = select(*MARK_COLUMNS)
    if chosen.article_ids is not None:
        return _cut(listed.where(*chosen.where(tx)), window, reach, tx.unindexed(mark.timeline_at))
    if chosen.feed_ids is None or chosen.starred_only or len(chosen.feed_ids) > FEW_FEEDS:
        return _cut(listed.where(*chosen.where_by_user(tx)), window, reach, mark.timeline_at)
    tops = _tops_of_feeds(tx, chosen, window, reach).subquery()
    return _cut(select(tops), window, reach, tops.c.timeline_at)


def page(db: Database, user_id: int, wanted: ArticleFilter, window: Window) -> Page[Article]:
    with db.read() as tx:
        chosen = selection(tx, user_id, wanted, scan=Scan.NONE)
        if chosen.lacks_patterns:
            return _scanned_page(tx, chosen, wanted, window)
        # The hits of a common word are slow to list, and the next few marks may fill the page.
        if chosen.conditions_without_search is not None:
            reach = 2 if chosen.feed_ids else 20
            unsearched = replace(chosen, conditions=chosen.conditions_without_search)
            near = _page_query(tx, unsearched, window, reach)
            ids = tx.column(near.with_only_columns(near.selected_columns.article_id))
            rows = _read(tx, _page_query(tx, selection(tx, user_id, wanted, among=ids), window))
            if len(rows) > window.size or len(ids) < reach * (window.size + 1):
                return TIMELINE.within(window, rows)
        return TIMELINE.within(window, _read(tx, _page_query(tx, chosen, window)))


def _scanned_page(
    tx: Transaction, candidates: Selection, wanted: ArticleFilter, window: Window
) -> Page[Article]:
    """Try the patterns on the candidates in the list's order, until the page is full."""
    rows, rest, deadline = list[Article](), window, time.monotonic() + SCAN_SECONDS
    reach = max(1, SCANNED_AT_ONCE // (max(window.size, 1) + 1))
    for _ in range(0, MOST_SCANNED, at_once := reach * (max(window.size, 1) + 1)):
        near = _page_query(tx, candidates, rest, reach)
        keys = tx.rows(near.with_only_columns(*near.selected_columns["timeline_at", "article_id"]))
        matching = selection(tx, candidates.user_id, wanted, among=[id_ for _, id_ in keys])
        rows += _read(tx, _page_query(tx, matching, window))
        if len(rows) > window.size or len(keys) < at_once:
            return TIMELINE.within(window, rows)
        cursor = TIMELINE.cursor_at(tuple(keys[-1]))
        rest = replace(rest, before=cursor) if window.from_end else replace(rest, after=cursor)
        if time.monotonic() > deadline:
            break
    found, stop = TIMELINE.within(window, rows), Stop(keys[-1][0], cursor, window.from_end)
    if window.from_end:
        return replace(found, has_previous=True, stop=stop)
    return replace(found, has_next=True, stop=stop)


def recently_read(db: Database, user_id: int, window: Window) -> Page[Article]:
    """The articles that the user has marked read, the latest first."""
    theirs = select(*MARK_COLUMNS).where(mark.user_id == user_id, mark.read_at.is_not(None))
    with db.read() as tx:
        rows = _read(tx, BY_READING.cut(theirs, window, mark.read_at, mark.article_id))
    return replace(BY_READING.within(window, rows), count=partial(db.count, theirs))


def _within(wanted: ArticleFilter, feed_ids: Collection[int]) -> ArticleFilter:
    """Narrow a filter to feeds that are listed apart, where there are no copies to fold."""
    allowed = set(feed_ids if wanted.feed_ids is None else wanted.feed_ids)
    return replace(wanted, feed_ids=list(allowed.intersection(feed_ids)), fold=False)


def pages_of_feeds(
    db: Database, user_id: int, feed_ids: Collection[int], wanted: ArticleFilter, window: Window
) -> dict[int, Page[Article]]:
    with db.read() as tx:
        chosen = selection(tx, user_id, _within(wanted, feed_ids))
        rows = _read(tx, _tops_of_feeds(tx, chosen, window))
    by_feed = grouped((row.feed_id, row) for row in rows)
    return {feed_id: TIMELINE.within(window, by_feed[feed_id]) for feed_id in feed_ids}


def count(db: Database, user_id: int, wanted: ArticleFilter) -> int:
    with db.read() as tx:
        where = selection(tx, user_id, replace(wanted, fold=False)).where(tx)
        if not wanted.fold:
            return tx.count(marks, *where)
        stories = func.count() - func.count(mark.story_id) + func.count(mark.story_id.distinct())
        return int(tx.value(select(stories).where(*where)))


def counts_of_feeds(
    db: Database, user_id: int, feed_ids: Collection[int], wanted: ArticleFilter
) -> dict[int, int]:
    with db.read() as tx:
        where = selection(tx, user_id, _within(wanted, feed_ids)).where(tx)
        counts = tx.pairs(select(mark.feed_id, func.count()).where(*where).group_by(mark.feed_id))
    return dict.fromkeys(feed_ids, 0) | counts


def with_ids(db: Database, user_id: int, ids: Sequence[int]) -> list[Article]:
    """Return the articles that the user may see, in the order of the IDs."""
    check_ids("ids", ids)
    with db.read() as tx:
        rows = tx.all_as(Article, tx.built_once(_by_ids), {"user": user_id, "ids": list(ids)})
    found = {listed.id: listed for listed in rows}
    return [found[id_] for id_ in dict.fromkeys(ids) if id_ in found]


def _by_ids(tx: Transaction) -> AnySelect:
    theirs = (mark.user_id == bindparam("user"), tx.among_named(mark.article_id, "ids"))
    return _with_articles(select(*MARK_COLUMNS).where(*theirs))


def copies(db: Database, user_id: int, rows: Sequence[Article]) -> dict[int, list[Article]]:
    """Return the other copies of each article's story, in the order of arrival."""
    if not (story_ids := {row.story_id for row in rows if row.story_id}):
        return {row.id: [] for row in rows}
    with db.read() as tx:
        found = _read(tx, select(*MARK_COLUMNS).where(in_stories(tx, user_id, story_ids)))
    stories = grouped((n.story_id, n) for n in sorted(found, key=attrgetter("created_at", "id")))
    return {row.id: [copy for copy in stories[row.story_id] if copy.id != row.id] for row in rows}


def column(db: Database, ids: Collection[int], name: str) -> dict[int, Any]:
    """One column, such as a body, of articles that the caller was already allowed to list."""
    with db.read() as tx:
        if name in ("content", "description"):
            return texts.column(tx, ids, name)
        return tx.pairs(select(article.id, article[name]).where(tx.among(article.id, ids)))


def feeds_of(tx: Transaction, user_id: int, ids: Collection[int]) -> dict[int, int]:
    """Return the feed of each of a user's articles that has one."""
    theirs = select(mark.article_id, mark.feed_id).where(tx.of_user(marks, user_id, ids))
    return {id_: feed_id for id_, feed_id in tx.rows(theirs) if feed_id}
