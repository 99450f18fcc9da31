"""Keeping the search index in step with the articles.

The index holds documents. An article's own document has the article's ID. Each text that was read
from its page makes one more, of the article and that text together, under the text's negated ID.
A user's searches see exactly one of an article's documents.
"""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from sqlalchemy import select

from models.articles import resemblance, texts
from models.articles.drafts import Row, words_of
from models.database import Condition, Transaction
from models.database.tables import articles, page_texts
from models.search import vocabulary

article, page = articles.c, page_texts.c
_STORED = select(
    *article["id", "guid", "title", "author", "link", "image_url", "page_image_url", "audio_url"],
    *article["content", "html", "categories", "enclosures", "story_keys"],
)
_PAGES = select(*page["id", "article_id", "content", "image_url"])


def _stored(tx: Transaction, ids: Collection[int]) -> dict[int, Row]:
    rows = tx.rows(_STORED.where(tx.among(article.id, ids))) if ids else ()
    return {row.id: row._asdict() | {"content": texts.content_of(row)} for row in rows}


def _with_pages(
    tx: Transaction, rows: Mapping[int, Row], *conditions: Condition
) -> Iterator[tuple[int, int, str]]:
    """Yield the article's ID, the document's ID and the words for each of these articles' pages."""
    pages = _PAGES.where(tx.among(page.article_id, rows), *conditions)
    for found in tx.rows(pages) if rows else ():
        row = rows[found.article_id]
        image_url = row["page_image_url"] or found.image_url
        more = {"full_content": found.content, "page_image_url": image_url}
        yield found.article_id, -found.id, words_of(row | more)


def page_documents(tx: Transaction, page_ids: Collection[int]) -> dict[int, str]:
    """The words of these pages' documents, by document."""
    these = tx.among(page.id, page_ids)
    rows = _stored(tx, tx.column(select(page.article_id).where(these)))
    return {document: words for _, document, words in _with_pages(tx, rows, these)}


def words_for(tx: Transaction, page_ids: Mapping[int, int | None]) -> dict[int, str]:
    """By article, the words of its document that has this page, or of its own."""
    rows, pages = _stored(tx, page_ids), [*filter(None, page_ids.values())]
    with_pages = _with_pages(tx, rows, tx.among(page.id, pages)) if pages else ()
    whole = {id_: words for id_, _, words in with_pages}
    return {id_: whole.get(id_) or words_of(row) for id_, row in rows.items()}


def _documents(tx: Transaction, rows: Mapping[int, Row]) -> dict[int, str]:
    """Return articles' words by document. An article without story keys has 1.0.0's plain words."""
    own = {
        id_: vocabulary.fold(f"{row['title']} {row['content']}")
        if row["story_keys"] is None
        else words_of(row)
        for id_, row in rows.items()
    }
    return own | {document: words for _, document, words in _with_pages(tx, rows)}


def as_indexed(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    """The words of all these articles' documents, by document."""
    return _documents(tx, _stored(tx, ids))


def unindex(tx: Transaction, ids: Collection[int]) -> None:
    """Take articles out of the index, before they are deleted or changed."""
    if ids:
        pages = tx.column(select(-page.id).where(tx.among(page.article_id, ids)))
        tx.unindex_words([*ids, *pages], lambda: as_indexed(tx, ids))


@contextmanager
def reindexing(tx: Transaction, ids: Collection[int]) -> Iterator[None]:
    """Index articles anew, around a change to them."""
    unindex(tx, ids)
    yield
    rows = _stored(tx, ids)
    keyless = [row for row in rows.values() if row["story_keys"] is None]
    for row in keyless:
        row["story_keys"] = resemblance.keys_of(row["link"], row["content"]).packed()
    keys = [{"id": row["id"], "story_keys": row["story_keys"]} for row in keyless]
    tx.update_many(articles, keys)
    tx.index_words(_documents(tx, rows))
