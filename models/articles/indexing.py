"""Keeping the search index in step with the articles."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from sqlalchemy import select

from models.articles import resemblance, search, texts
from models.articles.drafts import Row, words_of
from models.database import Transaction
from models.database.tables import articles, full_texts

article = articles.c
_STORED = select(
    *article["id", "title", "author", "link", "image_url", "page_image_url", "audio_url"],
    *article["content", "html", "categories", "enclosures", "story_keys"],
    full_texts.c.content.label("full_content"),
).outerjoin_from(articles, full_texts)


def _stored(tx: Transaction, ids: Collection[int]) -> list[Row]:
    rows = tx.rows(_STORED.where(tx.among(article.id, ids)))
    return [row._asdict() | {"content": texts.content_of(row)} for row in rows]


def stored_words(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    return {row["id"]: words_of(row) for row in _stored(tx, ids)} if ids else {}


def as_indexed(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    """Without story keys, an article still has the plain words that 1.0.0 gave it."""
    return {
        row["id"]: search.fold(f"{row['title']} {row['content']}")
        if row["story_keys"] is None
        else words_of(row)
        for row in _stored(tx, ids)
    }


def unindex(tx: Transaction, ids: Collection[int]) -> None:
    """Call before the articles go."""
    if ids:
        tx.unindex_words(ids, lambda: as_indexed(tx, ids))


@contextmanager
def reindexing(tx: Transaction, ids: Collection[int]) -> Iterator[None]:
    """Around a change to stored articles, or to their full text."""
    unindex(tx, ids)
    yield
    rows = _stored(tx, ids) if ids else []
    tx.index_words({row["id"]: words_of(row) for row in rows})
    keys = [
        {"id": row["id"], "story_keys": resemblance.keys_of(row["link"], row["content"]).packed()}
        for row in rows
        if row["story_keys"] is None
    ]
    tx.update_many(articles, keys)
