"""Unread counts of views, and of stories. A feed keeps its own count of articles.

Counting a view means reading all that it matches. So for a large backlog each process remembers
the matches, and the change log tells it which articles to look at again.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property, lru_cache

from pyroaring import BitMap64
from sqlalchemy import false, func, select

from models.base.batches import batched, grouped
from models.base.errors import ResyncRequired
from models.base.expressions import Expression, leaves
from models.base.inputs import MAX_IDS
from models.database import Condition, Database, Transaction
from models.database.tables import feeds, marks
from models.library.lists import own_words, scanning
from models.library.lists.names import Names
from models.library.lists.selection import ArticleFilter, Scan, hidden_feeds, in_stories, selection
from models.library.lists.unread_sets import UnreadSets
from models.search.terms import Query, Within
from models.system import change_log

LARGE_BACKLOG = 2000  # unread articles
MOST_CHANGES = 20_000  # past this, counting anew is quicker
# The log leaves out a change to the index that is no edit, such as to a category.
REMEMBER_FOR = timedelta(hours=6)
mark = marks.c


@dataclass(frozen=True)
class Count:
    articles: int
    stories: int
    is_partial: bool  # a pattern was not tried on all articles, so more may match


@dataclass(frozen=True)
class _Matches:
    """Never changed, since threads share it."""

    counted_at: datetime
    true_at: datetime
    position: int  # in the change log
    ids: BitMap64
    story_of: Mapping[int, int]
    untried: BitMap64  # too many for its patterns


@lru_cache(1000)
def _memory(database: object, user_id: int, newest_feed: int, tree: Expression) -> list[_Matches]:
    """Hold a query's last count. The log omits a new feed's backlog, hence `newest_feed`."""
    return []


def of_queries(db: Database, user_id: int, queries: Sequence[Query]) -> list[Count]:
    with db.read() as tx:
        sizes = select(func.sum(feeds.c.unread_count), func.max(feeds.c.id))
        [(unread, newest_feed)] = tx.rows(sizes.where(feeds.c.user_id == user_id))
        names, is_large = Names(tx, user_id), (unread or 0) > LARGE_BACKLOG
        dated = {query: names.resolve(query) for query in queries}
        as_sets = {q: t for q, t in dated.items() if is_large and not scanning.patterns_in(t)}
        counter = _Counter(tx, user_id, as_sets)
        memories, found, touched = {}, {}, set()
        for query in dated:
            tree = names.resolve(query, but_for_ages=True)
            is_slow = is_large or scanning.patterns_in(tree)
            memory = _memory(db.backend, user_id, newest_feed, tree) if is_slow else []
            memories[query] = memory
            last = next(iter(memory), None)
            if last and (ids := counter.touched_since(last, tree)) is not None:
                found[query] = last
                touched.update(ids)
            else:
                found[query] = counter.count(query)
                memory[:] = [found[query]]  # in case a later query runs out of time
        counter.look_again(found, dated, [*touched])
        for query, memory in memories.items():
            memory[:] = [replace(found[query], true_at=tx.now, position=counter.position)]
    return [
        Count(len(m.ids), len(m.ids) - _surplus(m.story_of.values()), bool(m.untried))
        for m in map(found.__getitem__, queries)
    ]


class _Counter:
    def __init__(self, tx: Transaction, user_id: int, as_sets: Mapping[Query, Expression]) -> None:
        """`as_sets` has the queries that are quicker to match by `UnreadSets` than by SQL."""
        self._tx, self._user_id, self._as_sets = tx, user_id, as_sets
        self.position = change_log.read(tx, user_id, None, 0).position
        self._logged: dict[int, list[int] | None] = {self.position: []}

    def count(self, query: Query) -> _Matches:
        tx = self._tx
        if query in self._as_sets:
            ids, untried = self._sets.matching(self._as_sets[query]), BitMap64()
        else:
            wanted = ArticleFilter(view_query=query, read=False)
            chosen = selection(tx, self._user_id, wanted, scan=Scan.NEWEST)
            ids = BitMap64(tx.integers(select(mark.article_id).where(*chosen.where(tx))))
            untried = chosen.untried
        story_of = {id_: self._story_of[id_] for id_ in ids & self._in_stories}
        return _Matches(tx.now, tx.now, self.position, ids, story_of, untried)

    @cached_property
    def _sets(self) -> UnreadSets:
        return UnreadSets(self._tx, self._user_id, self._as_sets.values())

    @cached_property
    def _in_stories(self) -> BitMap64:
        return BitMap64(self._story_of)

    @cached_property
    def _story_of(self) -> dict[int, int]:
        members = select(mark.article_id, mark.story_id)
        return self._tx.pairs(members.where(_is_unread_copy(self._tx, self._user_id)))

    def touched_since(self, last: _Matches, tree: Expression) -> list[int] | None:
        """What has changed, or has crossed one of the query's ages. None if that is unknown."""
        tx = self._tx
        if last.position not in self._logged:
            self._logged[last.position] = None
            if 0 < (behind := self.position - last.position) <= MOST_CHANGES:
                with suppress(ResyncRequired):
                    entries = change_log.read(tx, self._user_id, last.position, behind)
                    self._logged[last.position] = entries.article_ids
        if (ids := self._logged[last.position]) is None or tx.now - last.counted_at > REMEMBER_FOR:
            return None
        unread = select(mark.article_id).where(mark.user_id == self._user_id, mark.read == false())
        for term in (term for term in leaves(tree) if isinstance(term, Within)):
            start, end = sorted(time - term.age for time in (last.true_at, tx.now))
            ids = ids + tx.column(unread.where(mark.timeline_at.between(start, end)))
        return ids

    def look_again(
        self, found: dict[Query, _Matches], trees: Mapping[Query, Expression], touched: list[int]
    ) -> None:
        tx = self._tx
        for part in batched(touched, MAX_IDS):
            theirs = select(marks).where(tx.of_user(marks, self._user_id, part))
            rows = {row.article_id: row for row in tx.rows(theirs) if row.feed_id and not row.read}
            unread = own_words.matcher_for(tx, self._user_id, rows.values(), trees.values())
            seen = BitMap64(part)
            for query, last in found.items():
                ids, story_of = unread.matching(trees[query]), dict(last.story_of)
                for id_ in part:
                    story_of.pop(id_, None)
                story_of |= {id_: rows[id_].story_id for id_ in ids if rows[id_].story_id}
                every, untried = last.ids - seen | BitMap64(ids), last.untried - seen
                found[query] = replace(last, ids=every, story_of=story_of, untried=untried)


def _is_unread_copy(tx: Transaction, user_id: int) -> Condition:
    return in_stories(tx, user_id, None) & (tx.unindexed(mark.read) == false())


def _surplus(story_ids: Collection[int]) -> int:
    return len(story_ids) - len(set(story_ids))


class UnreadCopies:
    """What folding takes off the sum of some feeds' unread counts."""

    def __init__(self, db: Database, user_id: int, with_hidden: bool = True) -> None:
        with db.read() as tx:
            members = select(mark.feed_id, mark.story_id).where(_is_unread_copy(tx, user_id))
            if not with_hidden:
                members = members.where(tx.unindexed(mark.feed_id).not_in(hidden_feeds(user_id)))
            self._stories = grouped(tx.rows(members))

    def among(self, feed_ids: Iterable[int] | None = None) -> int:
        """Count the surplus copies in these feeds, or in all that the user follows."""
        chosen = filter(None, self._stories) if feed_ids is None else feed_ids
        return _surplus([n for feed_id in chosen for n in self._stories.get(feed_id, ())])
