"""Unread counts of views, and of stories. A feed keeps its own count of articles.

Counting a view means reading all that it matches. So for a large backlog each process remembers
the matches, and the change log tells it which articles to look at again.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache

from pyroaring import BitMap64
from sqlalchemy import false, func, select

from models.articles.queries.names import Names
from models.articles.selection import ArticleFilter, in_stories, selection
from models.base.errors import ResyncRequired
from models.base.expressions import Expression
from models.database import Database, Transaction
from models.database.tables import feeds, marks
from models.system import change_log

LARGE_BACKLOG = 2000  # unread articles
MOST_CHANGES = 10_000  # past this, counting anew is quicker
# The log leaves out a change to the index that shows nowhere else, such as another's full text.
REMEMBER_FOR = timedelta(hours=1)
mark = marks.c


@dataclass(frozen=True)
class Count:
    articles: int
    stories: int


@dataclass(frozen=True)
class _Matches:
    counted_at: datetime
    position: int  # in the change log
    ids: BitMap64
    story_of: Mapping[int, int]


@lru_cache(1000)
def _memory(database: object, user_id: int, newest_feed: int, tree: Expression) -> list[_Matches]:
    """Empty, or the last count. The log leaves out a new feed's backlog, hence `newest_feed`."""
    return []


def of_queries(db: Database, user_id: int, queries: Sequence[str]) -> list[Count]:
    with db.read() as tx:
        sizes = select(func.sum(feeds.c.unread_count), func.max(feeds.c.id))
        [(unread, newest_feed)] = tx.rows(sizes.where(feeds.c.user_id == user_id))
        names, counter, counts = Names(tx, user_id), _Counter(tx, user_id), []
        for query in queries:
            is_worth_it = (unread or 0) > LARGE_BACKLOG and not names.has_age(query)
            key = (db.backend, user_id, newest_feed, names.resolve(query))
            memory = _memory(*key) if is_worth_it else []
            memory[:] = [found := counter.matches(query, next(iter(memory), None))]
            counts.append(Count(len(found.ids), len(found.ids) - _surplus(found.story_of.values())))
        return counts


class _Counter:
    def __init__(self, tx: Transaction, user_id: int) -> None:
        self._tx, self._user_id = tx, user_id
        self._position = change_log.read(tx, user_id, None, 0).position
        self._touched: dict[int, list[int] | None] = {self._position: []}

    def _touched_since(self, position: int) -> list[int] | None:
        if position not in self._touched:
            self._touched[position] = None
            if 0 < (behind := self._position - position) <= MOST_CHANGES:
                with suppress(ResyncRequired):
                    entries = change_log.read(self._tx, self._user_id, position, behind)
                    self._touched[position] = entries.article_ids
        return self._touched[position]

    def matches(self, query: str, last: _Matches | None) -> _Matches:
        now = self._tx.now
        is_fresh = last and now - last.counted_at < REMEMBER_FOR
        if not (last and is_fresh) or (touched := self._touched_since(last.position)) is None:
            return _Matches(now, self._position, *self._find(query, None))
        if not touched:
            return _Matches(last.counted_at, self._position, last.ids, last.story_of)
        ids, story_of = self._find(query, touched)
        kept = dict(last.story_of)
        for id_ in touched:
            kept.pop(id_, None)
        ids |= last.ids - BitMap64(touched)
        return _Matches(last.counted_at, self._position, ids, kept | story_of)

    def _find(self, query: str, among: list[int] | None) -> tuple[BitMap64, dict[int, int]]:
        tx = self._tx
        chosen = selection(tx, self._user_id, ArticleFilter(query=query, read=False), among)
        found = tx.pairs(select(mark.article_id, mark.story_id).where(*chosen.where(tx)))
        return BitMap64(found), {id_: story_id for id_, story_id in found.items() if story_id}


def _surplus(story_ids: Collection[int]) -> int:
    return len(story_ids) - len(set(story_ids))


class UnreadCopies:
    """What folding takes off the sum of some feeds' unread counts."""

    def __init__(self, db: Database, user_id: int) -> None:
        self._stories = defaultdict[int, list[int]](list)
        with db.read() as tx:
            members = select(mark.feed_id, mark.story_id).where(
                in_stories(tx, user_id, None), tx.unindexed(mark.read) == false()
            )
            for feed_id, story_id in tx.rows(members):
                self._stories[feed_id].append(story_id)

    def among(self, feed_ids: Iterable[int] | None = None) -> int:
        """With None, among all that the user follows."""
        chosen = filter(None, self._stories) if feed_ids is None else feed_ids
        return _surplus([n for feed_id in chosen for n in self._stories.get(feed_id, ())])
