"""Matching queries against all of a user's unread articles, as sets of IDs.

SQL would walk a large backlog once for each query. Here the backlog is read once for all of them,
the search index lists each query's hits, and the sets are combined in memory.
"""

from collections.abc import Collection
from functools import cached_property

from pyroaring import BitMap64
from sqlalchemy import select

from models.base import expressions
from models.base.expressions import AllOf, AnyOf, Expression, Not, Phrase, all_of, any_of, leaves
from models.database import Condition, Transaction
from models.database.tables import marks
from models.library.lists import selection
from models.search.terms import Marked

# Among more articles than this, listing all hits of a word is quicker than looking each one up.
MOST_LOOK_UPS = 100_000
mark = marks.c


class UnreadSets:
    """Matches some queries that have no pattern, within one transaction."""

    def __init__(self, tx: Transaction, user_id: int, trees: Collection[Expression]) -> None:
        self._tx, self._user_id = tx, user_id
        self._search = selection.Selection(user_id)
        if _has_words(every := any_of(*trees)):
            selection.prepare_search(tx, self._search, every)

    def matching(self, tree: Expression) -> BitMap64:
        """Return the unread articles of the user's feeds that match one of the queries."""
        if _has_words(tree):
            return self._among(self._unread, tree)
        return self._read(tree, self._has_feed)

    def _among(self, ids: BitMap64, tree: Expression) -> BitMap64:
        """Return those of `ids` that match."""
        if not ids or tree == Marked("read"):
            return BitMap64()
        if isinstance(tree, Not):
            return ids - self._among(ids, tree.part)
        if not _has_words(tree):
            return ids & self._read(tree)
        if self._is_indexed(tree):
            return self._with_words(ids, expressions.by_subtraction(tree))
        if isinstance(tree, Phrase):
            return self._with_words(ids, tree) | (ids & BitMap64(self._search.with_own[tree]))
        assert isinstance(tree, AllOf | AnyOf)
        if isinstance(tree, AnyOf):
            return BitMap64.union(*(self._among(ids, part) for part in self._questions(tree)))
        for part in self._questions(tree):
            ids = self._among(ids, part)
        return ids

    def _questions(self, tree: AllOf | AnyOf) -> list[Expression]:
        """Gather a level's parts, so that the marks are asked once, and then the index once."""
        gather = all_of if isinstance(tree, AllOf) else any_of
        of_marks = [part for part in tree.parts if not _has_words(part)]
        of_index = [part for part in tree.parts if _has_words(part) and self._is_indexed(part)]
        mixed = [part for part in tree.parts if part not in of_marks + of_index]
        return [gather(*parts) for parts in (of_marks, of_index) if parts] + mixed

    def _is_indexed(self, tree: Expression) -> bool:
        """Tell whether the search index answers alone, without the user's marks or notes."""
        own = self._search.with_own
        return all(isinstance(leaf, Phrase) and leaf not in own for leaf in leaves(tree))

    def _with_words(self, ids: BitMap64, words: Expression) -> BitMap64:
        """Ask the index, which has one document for each article that a user sees."""
        if isinstance(words, Not):
            return ids - self._with_words(ids, words.part)
        found = self._hits(ids - self._with_page, words)
        if ids.intersect(self._with_page):
            on_page = self._tx.is_hit(-mark.page_id, words, selection.PAGE_DOCUMENTS)
            found |= ids & self._read(all_of(), mark.page_id.is_not(None), on_page)
        return found

    def _hits(self, ids: BitMap64, words: Expression) -> BitMap64:
        """Keep the cost in proportion to `ids`, though the index has all users' articles."""
        if not ids:
            return ids
        tx, hits = self._tx, self._tx.having_words(words)
        hits = hits.where(hits.selected_columns[0] > 0)
        if len(ids) > MOST_LOOK_UPS:
            found = tx.integers(hits)
        elif len(found := tx.first_hits(hits, len(ids) + 1)) > len(ids):
            found = tx.integers(tx.hits_among(words, list(ids)))
        return ids & BitMap64(found)

    @cached_property
    def _unread(self) -> BitMap64:
        return self._read(all_of(), self._has_feed)

    @cached_property
    def _with_page(self) -> BitMap64:
        has_pages = self._search.has_pages
        return self._read(all_of(), mark.page_id.is_not(None)) if has_pages else BitMap64()

    @property
    def _has_feed(self) -> Condition:
        return self._tx.unindexed(mark.feed_id).is_not(None)

    def _read(self, tree: Expression, *conditions: Condition) -> BitMap64:
        """Read the unread marks that meet the conditions and a tree without words."""
        tx, chosen = self._tx, selection.Selection(self._user_id, conditions=[*conditions])
        selection.narrow(tx, chosen, all_of(Not(Marked("read")), tree))
        return BitMap64(tx.integers(select(mark.article_id).where(*chosen.where(tx))))


def _has_words(tree: Expression) -> bool:
    return any(isinstance(leaf, Phrase) for leaf in leaves(tree))
