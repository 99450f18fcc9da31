"""Loading the parts of articles that lists leave out, for every protocol."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

from sqlalchemy import select

from models.articles import texts
from models.articles.drafts import UNTITLED
from models.articles.identity.fingerprints import Traits
from models.base.text.characters import one_line
from models.database import Database, tables
from models.library.lists import articles
from models.library.lists.articles import Article
from models.library.marks import tags

FIRST_WORDS = 100  # characters


@dataclass(frozen=True)
class Enclosure:
    url: str
    mime_type: str | None = None
    size_bytes: int | None = None
    duration_seconds: int | None = None


class Details:
    """The rest of some articles that one user was allowed to list.

    Each part is read for all the articles when it is first used, and is then kept.
    """

    def __init__(self, db: Database, rows: Sequence[Article]) -> None:
        self._db, self._rows, self._ids = db, rows, [row.id for row in rows]
        self.column = cache(partial(articles.column, db, self._ids))  # such as a body, by name

    def headline(self, row: Article) -> str:
        """What to show in a list: the title, else the first words, else the placeholder."""
        return self.first_words.get(row.id) or row.title

    def categories(self, row: Article) -> list[str]:
        return list(json.loads(self.column("categories").get(row.id) or "[]"))

    def enclosures(self, row: Article) -> list[Enclosure]:
        """An article's files. An episode stored before files were has only its audio's address."""
        stored = json.loads(self.column("enclosures").get(row.id) or "[]")
        audio = [Enclosure(row.audio_url)] if row.audio_url else []
        return [Enclosure(**file) for file in stored] or audio

    @cached_property
    def tags(self) -> dict[int, list[str]]:
        with self._db.read() as tx:
            return tags.of_articles(tx, self._rows[0].user_id, self._ids)

    @cached_property
    def first_words(self) -> dict[int, str]:
        """The start of the text, which may be empty, of each article that has no title."""
        if not (ids := [row.id for row in self._rows if row.title == UNTITLED]):
            return {}
        article = tables.articles.c
        query = select(article.id, article.traits, *texts.DESCRIPTION)
        with self._db.read() as tx:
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
