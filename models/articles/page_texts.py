"""Storing the texts that were read from articles' pages. `full_text` says who is shown which."""

from collections.abc import Collection
from dataclasses import asdict, dataclass

from sqlalchemy import delete, exists, insert, select

from models.articles import indexing
from models.database import Transaction
from models.database.tables import articles, full_texts, page_texts, sources

page = page_texts.c


@dataclass(frozen=True)
class PageText:
    html: str
    content: str
    image_url: str | None = None


def lock_sources(tx: Transaction, article_ids: Collection[int]) -> None:
    """Keep edits away from the articles, whose words are part of their pages' documents."""
    owners = select(articles.c.source_id).where(tx.among(articles.c.id, article_ids))
    tx.lock_rows(sources, tx.column(owners))


def store(tx: Transaction, article_id: int, text: PageText) -> int:
    """Store and index a text, unless the article has that very text. Returns its ID."""
    same = select(page.id).where(
        page.article_id == article_id,
        page.html == text.html,
        page.image_url.is_not_distinct_from(text.image_url),
    )
    if not (page_id := tx.value(same.limit(1))):
        new = insert(page_texts).values(article_id=article_id, **asdict(text))
        page_id = tx.value(new.returning(page.id))
        tx.index_words(indexing.page_documents(tx, [page_id]))
    return int(page_id)


def purge_unused(tx: Transaction, source_ids: Collection[int]) -> None:
    """Delete these locked sources' texts that no user is shown any more."""
    unused = (
        select(page.id)
        .join_from(page_texts, articles)
        .where(
            tx.among(articles.c.source_id, source_ids),
            ~exists().where(full_texts.c.page_id == page.id),
        )
    )
    if ids := tx.column(unused):
        tx.unindex_words([-id_ for id_ in ids], lambda: indexing.page_documents(tx, ids))
        tx.run(delete(page_texts).where(tx.among(page.id, ids)))
