"""Reading articles to match a query's patterns, which no index can answer.

Lists, counts and rules all match here, so they agree, on both databases.
"""

import json
import time
from collections import defaultdict
from collections.abc import Collection, Mapping

from pyroaring import BitMap64
from sqlalchemy import select

from models.articles import texts
from models.base.batches import batched
from models.base.errors import TooComplex
from models.base.expressions import Expression, leaves
from models.base.mail import without_links
from models.database import AnyRow, Condition, Transaction, time_limits
from models.database.tables import articles, marks, page_texts
from models.search import patterns
from models.search.terms import Pattern
from models.search.vocabulary import MAX_INDEXED_BYTES

MATCHING_SECONDS = 2  # of processor time, for the articles of one scanner
# So many articles are read for a count or a change, by whether their bodies are needed.
MOST_BODIES, MOST_HEADINGS = 25_000, 250_000
AT_ONCE = 500
TOO_SLOW = "The pattern took too long. Use fewer counted repetitions, such as .{50}."
article, mark = articles.c, marks.c


class Scanner:
    """Matches patterns in some articles, and reads each of their fields at most once."""

    def __init__(self, tx: Transaction, page_ids: Mapping[int, int | None]) -> None:
        """`page_ids` gives, by article, the full text that the user has of it."""
        self._tx, self._page_ids, self._spent = tx, page_ids, 0.0
        self._texts = defaultdict[str | None, dict[int, list[bytes]]](dict)
        self._answers = defaultdict[Pattern, dict[int, bool]](dict)

    def search(self, pattern: Pattern, ids: set[int]) -> tuple[set[int], set[int]]:
        """Return the articles that match, and those for which there was no time."""
        answers, held = self._answers[pattern], self._texts[pattern.field]
        if unread := ids - held.keys():
            for id_, values in self._read(pattern.field, unread).items():
                held[id_] = [value.encode()[:MAX_INDEXED_BYTES] for value in values]
        search, started = patterns.searcher(pattern.source), time.thread_time()
        for id_ in ids - answers.keys():
            if self._spent + time.thread_time() - started > MATCHING_SECONDS:
                break
            answers[id_] = any(map(search, held.get(id_, ())))
        self._spent += time.thread_time() - started
        return {id_ for id_ in ids if answers.get(id_)}, ids - answers.keys()

    def _read(self, field: str | None, ids: Collection[int]) -> dict[int, list[str]]:
        tx = self._tx
        these = tx.among(article.id, ids)
        if field == "html":
            rows = tx.rows(select(*article["id", "guid", "html"]).where(these))
            return {row.id: [without_links(row.guid, row.html)] for row in rows}
        if field:
            column = article["categories" if field == "category" else field]
            values = tx.pairs(select(article.id, column).where(these)).items()
            if field == "category":
                return {id_: json.loads(names or "[]") for id_, names in values}
            return {id_: [value or ""] for id_, value in values}
        rows = tx.rows(select(*article["id", "guid", "title"], *texts.CONTENT).where(these))
        found = {r.id: [r.title, without_links(r.guid, texts.content_of(r))] for r in rows}
        if page_ids := [*filter(None, map(self._page_ids.get, found))]:
            pages = select(*page_texts.c["article_id", "content"])
            for id_, content in tx.rows(pages.where(tx.among(page_texts.c.id, page_ids))):
                found[id_].append(content)
        return found


def patterns_in(tree: Expression) -> list[Pattern]:
    return [leaf for leaf in dict.fromkeys(leaves(tree)) if isinstance(leaf, Pattern)]


def matches(
    tx: Transaction, where: list[Condition], sought: list[Pattern], *, may_stop: bool
) -> tuple[list[int], BitMap64, dict[Expression, list[int]]]:
    """Return the marks that were read, those that were not, and each pattern's matches.

    If there are too many to read, it refuses. With `may_stop`, it reads the newest instead.
    """
    most = MOST_BODIES if any(p.field in (None, "html") for p in sought) else MOST_HEADINGS
    newest = select(mark.article_id, mark.page_id).order_by(tx.unindexed(mark.timeline_at).desc())
    rows: list[AnyRow] = [*tx.rows(newest.where(*where).limit(most + 1))]
    if len(rows) > most and not may_stop:
        raise TooComplex(
            f"This pattern can be tried on {most:,} articles at once, and the rest of the query"
            " selects more. Add a term such as after:30d, feed: or a word."
        )
    found: dict[Expression, list[int]] = {pattern: [] for pattern in sought}
    for part in batched(rows[:most], AT_ONCE):
        time_limits.check(tx)
        scanner = Scanner(tx, page_ids := {row.article_id: row.page_id for row in part})
        for pattern in sought:
            matching, undecided = scanner.search(pattern, set(page_ids))
            if undecided:
                raise TooComplex(TOO_SLOW)
            found[pattern] += matching
    read = [row.article_id for row in rows[:most]]
    every = tx.integers(select(mark.article_id).where(*where)) if len(rows) > most else read
    return read, BitMap64(every) - BitMap64(read), found
