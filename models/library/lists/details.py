"""What is read of articles only when it is asked for. The caller was allowed to list them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import select

from models.articles import texts
from models.articles.drafts import UNTITLED
from models.articles.identity.fingerprints import Traits
from models.base.text.characters import one_line
from models.database import Database
from models.database.tables import articles as article_table
from models.library.lists import articles
from models.library.lists.articles import Article

FIRST_WORDS = 100  # characters


@dataclass(frozen=True)
class Enclosure:
    url: str
    mime_type: str | None = None
    size_bytes: int | None = None
    duration_seconds: int | None = None


def categories(db: Database, rows: Sequence[Article]) -> dict[int, list[str]]:
    stored = articles.column(db, [row.id for row in rows], "categories")
    return {row.id: json.loads(stored.get(row.id) or "[]") for row in rows}


def enclosures(db: Database, rows: Sequence[Article]) -> dict[int, list[Enclosure]]:
    """Return each article's files. An episode from 1.0.0 may have only its audio's address."""
    stored = articles.column(db, [row.id for row in rows], "enclosures")
    return {
        row.id: [Enclosure(**enclosure) for enclosure in json.loads(stored.get(row.id) or "[]")]
        or ([Enclosure(row.audio_url)] if row.audio_url else [])
        for row in rows
    }


def first_words(db: Database, rows: Sequence[Article]) -> dict[int, str]:
    """Return the start of the text, which may be empty, for each article without a title."""
    if not (ids := [row.id for row in rows if row.title == UNTITLED]):
        return {}
    article = article_table.c
    query = select(article.id, article.traits, *texts.DESCRIPTION)
    with db.read() as tx:
        found = tx.rows(query.where(tx.among(article.id, ids)))
    return {
        row.id: _cut(one_line(texts.description_of(row)[: 2 * FIRST_WORDS]))
        for row in found
        if not Traits.unpacked(row.traits).title
    }


def _cut(text: str) -> str:
    if len(text) <= FIRST_WORDS:
        return text
    words = text[:FIRST_WORDS].rpartition(" ")[0]
    return (words if len(words) > FIRST_WORDS // 2 else text[:FIRST_WORDS]) + "…"
