"""Telling an edit that a reader would see from a change that the cleaning takes out again."""

import re
from collections.abc import Mapping

from sqlalchemy import select

from models.articles.drafts import Draft, Row, filled_in
from models.articles.identity.fingerprints import Traits, plain_link
from models.base.text.plain_text import text_of
from models.database import Transaction
from models.database.tables import articles

_AS_THEY_ARE = ("title", "published_at", "image_url", "description")
_ADDRESSES = ("link", "audio_url", "comment_link")
_REFERENCE = re.compile(r' (?:alt|href|src)="([^"]*)"')


def unseen(tx: Transaction, drafts: Mapping[int, Draft]) -> list[int]:
    """Return the IDs of the stored articles that already show what their drafts would."""
    columns = articles.c["id", "traits", "author", "content", "html", *_AS_THEY_ARE, *_ADDRESSES]
    rows = tx.rows(select(*columns).where(tx.among(articles.c.id, drafts))) if drafts else ()
    return [
        row.id for row in rows if _look_alike(filled_in(row._asdict()), drafts[row.id].whole_fields)
    ]


def _look_alike(stored: Row, new: Row) -> bool:
    if any(stored[name] != new[name] for name in _AS_THEY_ARE):
        return False
    if any(plain_link(stored[name]) != plain_link(new[name]) for name in _ADDRESSES):
        return False
    if Traits.unpacked(stored["traits"]).is_current:
        return all(stored[name] == new[name] for name in ("author", "html"))
    # An older release may have allowed other markup, and known fewer ways to name an author.
    return stored["author"] in (None, new["author"]) and _gist(stored["html"]) == _gist(new["html"])


def _gist(html: str) -> tuple[str, list[str]]:
    return text_of(html), _REFERENCE.findall(html)
