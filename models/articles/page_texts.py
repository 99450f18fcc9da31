"""Storing the texts that were read from articles' pages. A user's mark says which they have."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import delete, exists, insert, or_, select

from models.articles import indexing
from models.database import Transaction
from models.database.tables import articles, dropped_stars, marks, page_texts

page = page_texts.c


@dataclass(frozen=True)
class PageText:
    html: str
    content: str
    image_url: str | None = None


def store(tx: Transaction, article_id: int, text: PageText) -> int:
    """Store and index a text, unless the article has that very text. Returns its ID."""
    same = select(page.id).where(page.article_id == article_id, page.html == text.html)
    same = same.where(page.image_url.is_not_distinct_from(text.image_url))
    if not (page_id := tx.value(same.limit(1))):
        new = insert(page_texts).values(article_id=article_id, **asdict(text))
        page_id = tx.value(new.returning(page.id))
        tx.index_words(indexing.page_documents(tx, [page_id]))
    return int(page_id)


def purge_unused(tx: Transaction, source_ids: Collection[int]) -> None:
    """Delete these locked sources' texts that no user is shown any more."""
    shown = [
        exists().where(table.c.article_id == page.article_id, table.c.page_id == page.id)
        for table in (marks, dropped_stars)
    ]
    theirs = select(page.id).join_from(page_texts, articles)
    unused = theirs.where(tx.among(articles.c.source_id, source_ids), ~or_(*shown))
    if ids := tx.column(unused):
        tx.unindex_words([-id_ for id_ in ids], lambda: indexing.page_documents(tx, ids))
        tx.run(delete(page_texts).where(tx.among(page.id, ids)))
