"""The words that only one user's queries see of an article, such as those of their notes."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import compress

from sqlalchemy import Table, or_, select

from models.articles import indexing
from models.base.batches import batched
from models.base.expressions import Expression, Phrase, excluded, leaves
from models.database import AnyRow, Transaction, from_row
from models.database.tables import tags
from models.feature import features
from models.library.lists.scanning import Scanner
from models.library.marks.delivery import Offer
from models.search.matching import Matcher, Texts
from models.search.terms import Marked, Tagged
from models.search.vocabulary import FIELDS, GAP

PHRASES_AT_ONCE = 400  # SQLite nests an expression at most 1,000 deep


def _tables() -> list[Table]:
    return [feature.searched for feature in features() if feature.searched is not None]


def holding(
    tx: Transaction, user_id: int, tree: Expression, is_public: bool
) -> dict[Expression, list[int]]:
    """For those of a tree's phrases that the user's own words hold, the articles.

    Those words put no article in a public list, though they keep it out, and `has:` still counts.
    """
    phrases = [leaf for leaf in dict.fromkeys(leaves(tree)) if isinstance(leaf, Phrase)]
    if is_public:
        left_out = set(excluded(tree))
        phrases = [p for p in phrases if p in left_out or p.words.startswith(FIELDS["has"])]
    found = defaultdict[Expression, list[int]](list)
    for table in _tables() if phrases else ():
        theirs = select(table.c.article_id).where(table.c.user_id == user_id)
        for some in batched(phrases, PHRASES_AT_ONCE) if tx.value(theirs.limit(1)) else ():
            parts = [f" {phrase.words}{' ' * (not phrase.is_prefix)}" for phrase in some]
            tests = [tx.contains(" " + table.c.words + " ", part) for part in parts]
            for id_, *holds in tx.rows(theirs.add_columns(*tests).where(or_(*tests))):
                for phrase in compress(some, holds):
                    found[phrase].append(id_)
    return dict(found)


def matcher_for(
    tx: Transaction, user_id: int, marks: Collection[AnyRow], trees: Collection[Expression]
) -> Matcher:
    """A matcher in memory for some rows of the user's marks, as they stand."""
    page_ids = {row.article_id: row.page_id for row in marks}
    words = indexing.words_for(tx, page_ids)

    def theirs(table: Table, name: str) -> Sequence[AnyRow]:
        own = tx.of_user(table, user_id, words)
        return tx.rows(select(table.c.article_id, table.c[name]).where(own))

    for table in _tables():
        for id_, more in theirs(table, "words"):
            words[id_] += f" {GAP} {more}"
    offers = [from_row(Offer, row) for row in marks]
    matcher = Matcher(offers, Texts(words, trees), Scanner(tx, page_ids).search)
    for flag in ("read", "starred"):
        matcher.having[Marked(flag)] = {row.article_id for row in marks if getattr(row, flag)}
    for id_, key in theirs(tags, "key"):
        matcher.having[Tagged(key)].add(id_)
    return matcher
