"""Keeping the search index in step with the articles."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any
from urllib.parse import unquote

from sqlalchemy import select

from models.articles import resemblance, search
from models.database import Transaction
from models.database.tables import articles, full_texts

VIDEO_PAGE = re.compile(
    r"https?://(www\.|m\.)?(youtube\.com/(watch|shorts/)|youtu\.be/|vimeo\.com/\d)"
)
article = articles.c
_STORED = select(
    *article["id", "title", "author", "link", "image_url", "page_image_url", "audio_url"],
    *article["content", "html", "categories", "enclosures", "story_keys"],
    full_texts.c.content.label("full_content"),
).outerjoin_from(articles, full_texts)
Row = Mapping[str, Any]


def words_of(row: Row) -> str:
    """From an article's columns, as they are stored."""
    link, html = row["link"] or "", row["html"]
    files = json.loads(row["enclosures"] or "[]")
    kinds = {(one["mime_type"] or "").partition("/")[0] for one in files}
    media = {
        "audio": row["audio_url"] or "<audio" in html,
        "video": VIDEO_PAGE.match(link) or "<video" in html,
        "image": row["image_url"] or row.get("page_image_url"),
    }
    fields = {
        "has": [kind for kind, is_there in media.items() if is_there or kind in kinds],
        "title": [row["title"]],
        "author": [row["author"]],
        "link": [unquote(link)],
        "category": json.loads(row["categories"] or "[]"),
    }
    return search.words_of((row["title"], row["content"], row.get("full_content")), fields)


def _stored(tx: Transaction, ids: Collection[int]) -> list[Row]:
    return [row._asdict() for row in tx.rows(_STORED.where(tx.among(article.id, ids)))]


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
