"""An article that is ready to store, worked out before the transaction. Pure."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote

from models.articles import resemblance
from models.articles.identity.fingerprints import Fingerprint, Listing
from models.base import mail
from models.base.text.characters import MAX_DESCRIPTION, shorten
from models.base.text.plain_text import text_of
from models.search import vocabulary

Row = dict[str, Any]
EXTRAS = ("categories", "enclosures")
UNTITLED = "Untitled"
LONGEST_DERIVED = 50_000  # characters of HTML; the text of a longer body is too slow to work out
_JSON = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))
VIDEO_PAGE = re.compile(
    r"https?://(www\.|m\.)?(youtube\.com/(watch|shorts/)|youtu\.be/|vimeo\.com/\d)"
)


def filled_in(stored: Mapping[str, Any]) -> Row:
    """Return an article's columns with their blanks filled in, as a reader gets them."""
    content = stored["content"] or text_of(stored["html"])
    if (description := stored["description"]) is None:
        description = shorten(content, MAX_DESCRIPTION)
    return {**stored, "content": content, "description": description}


@dataclass(frozen=True, slots=True)
class Draft:
    """A podcast has thousands of these in memory at once, so each holds its text only twice."""

    source_id: int
    fingerprint: Fingerprint
    fields: Row  # by column, with blanks for those that follow from others; see `texts`
    encoded_words: bytes  # as text, the index's symbols would double their size
    keys: resemblance.Keys

    @staticmethod
    def of(source_id: int, fingerprint: Fingerprint, fields: Row) -> "Draft":
        """Make a draft from an article's columns, among which the extras are still lists."""
        lists = {name: _JSON.encode(fields[name]) if fields[name] else None for name in EXTRAS}
        fields, html = fields | lists, fields["html"]
        content = fields["content"] = fields["content"] or text_of(html)
        words, keys = words_of(fields).encode(), resemblance.keys_of(fields["link"], content)
        if len(html) <= LONGEST_DERIVED and content == text_of(html):
            fields["content"] = ""
        if fields["description"] == shorten(content, MAX_DESCRIPTION):
            fields["description"] = None
        return Draft(source_id, fingerprint, fields, words, keys)

    @property
    def words(self) -> str:
        """What the article is indexed under."""
        return self.encoded_words.decode()

    @property
    def whole_fields(self) -> Row:
        return filled_in(self.fields)

    def numbered(self, ordinal: int, identity: int | None = None) -> "Draft":
        """Give the draft its place among its source's articles of one identity."""
        identity = self.fingerprint.identity if identity is None else identity
        placed = replace(self.fingerprint, identity=identity, ordinal=ordinal)
        return replace(self, fingerprint=placed)

    def timeline_at(self, created_at: datetime) -> datetime:
        """Return the date by which lists sort the article, which is never after its arrival."""
        return min(self.fields["published_at"] or created_at, created_at)

    def as_row(self, article_id: int, created_at: datetime) -> Row:
        row = self.fields | self.fingerprint.as_row()
        times = {"created_at": created_at, "timeline_at": self.timeline_at(created_at)}
        return row | times | {"id": article_id, "source_id": self.source_id}


def words_of(row: Mapping[str, Any]) -> str:
    """What an article is indexed under, from its columns and with its whole `content`."""
    link, html = row["link"] or "", row["html"]
    files = json.loads(row["enclosures"]) if row["enclosures"] else []
    kinds = {(file["mime_type"] or "").partition("/")[0] for file in files}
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
        "category": json.loads(row["categories"]) if row["categories"] else [],
    }
    content = mail.without_links(row["guid"], row["content"])
    return vocabulary.words_of((row["title"], content, row.get("full_content")), fields)


@dataclass(frozen=True, slots=True)
class Contents:
    """What a fetched document says of its source, and the items that it lists."""

    title: str | None
    site_url: str | None
    description: str | None
    ttl_seconds: int
    known: Listing  # items that the last document had too, byte for byte
    fresh: dict[int, Draft]  # the others, by raw hash, in the document's order
    # The known items by article ID, if the lease asks to read them again.
    reread: dict[int, Draft] = field(default_factory=dict)
    image_url: str | None = None

    @property
    def has_items(self) -> bool:
        return bool(self.known or self.fresh)
