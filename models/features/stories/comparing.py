"""Reading stored articles, to tell whether they are copies."""

from collections.abc import Collection, Sequence
from functools import cache, partial

from sqlalchemy import bindparam, func, select

from models.articles import resemblance
from models.articles.drafts import UNTITLED
from models.articles.texts import CONTENT, content_of
from models.database import AnyRow, Transaction
from models.database.tables import articles, sources

NEIGHBOURS = 3  # articles of its feed in which a footer is looked for
article = articles.c
_NEAREST = (
    select(article.id)
    .where(article.source_id == bindparam("source_id"))
    .order_by(func.abs(article.id - bindparam("id")), article.id)
    .limit(NEIGHBOURS + 1)
    .correlate(None)
)
_NEIGHBOURS = select(*CONTENT).where(article.id.in_(_NEAREST), article.title != bindparam("title"))


class Comparer:
    """Compares pairs of articles, and reads each of them only once."""

    def __init__(self, tx: Transaction) -> None:
        self._tx, self._rows, self._texts = tx, dict[int, AnyRow](), dict[int, resemblance.Text]()

    def load(self, ids: Collection[int]) -> None:
        if missing := set(ids) - self._rows.keys():
            query = select(*article["id", "source_id", "title", "link", "audio_url"], *CONTENT)
            query = query.add_columns(sources.c.title.label("site")).join_from(articles, sources)
            rows = self._tx.rows(query.where(self._tx.among(article.id, missing)))
            self._rows |= {row.id: row for row in rows}

    def are_copies(self, first: int, second: int, shares_link_key: bool) -> bool:
        self.load([first, second])
        links = (self._rows[first].link, self._rows[second].link)
        if shares_link_key and resemblance.is_one_link(*links):
            return True  # which spares working out their texts
        return resemblance.are_copies(self._text(first), self._text(second), shares_link_key)

    def _text(self, article_id: int) -> resemblance.Text:
        if article_id not in self._texts:
            row = self._rows[article_id]
            title = "" if row.title == UNTITLED else row.title
            parts = (title, row.link, row.audio_url, content_of(row), row.site or "")
            others = cache(partial(_neighbours, self._tx, row))
            self._texts[article_id] = resemblance.Text(*parts, lambda: map(content_of, others()))
        return self._texts[article_id]


def _neighbours(tx: Transaction, row: AnyRow) -> Sequence[AnyRow]:
    return tx.rows(_NEIGHBOURS, {"id": row.id, "source_id": row.source_id, "title": row.title})
