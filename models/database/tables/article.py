from datetime import datetime

from sqlalchemy import Index, UniqueConstraint

from models.database.tables.columns import Declared, Numbered, belongs_to, int64


class Article(Numbered, table=True):
    __indexes__ = (
        UniqueConstraint("source_id", "identity", "ordinal"),
        Index(None, "source_id", "likeness"),
    )

    source_id: int = belongs_to("sources")
    # The fingerprint; see models.articles.identity.fingerprints.
    identity: int = int64()
    ordinal: int
    likeness: int | None = int64(nullable=True)
    traits: bytes

    timeline_at: datetime
    published_at: datetime | None
    created_at: datetime
    guid: str
    title: str
    link: str | None
    author: str | None
    image_url: str | None
    page_image_url: str | None
    audio_url: str | None
    comment_link: str | None
    # The long ones come last, where SQLite need not read past them for a list.
    description: str | None  # null when it is just `content`, shortened
    content: str  # empty when it is just the text of `html`; see models.articles.texts
    html: str
    categories: str | None  # JSON, like the next; null where there are none
    enclosures: str | None
    # Packed; see models.articles.resemblance. Null while it is indexed as 1.0.0 left it.
    story_keys: bytes | None


class PageText(Numbered, table=True):
    """What was extracted from an article's page. Users who got the very same text share the row."""

    article_id: int = belongs_to("articles", index=True)
    image_url: str | None
    content: str
    html: str


class Tombstone(Declared, table=True):
    """The fingerprint of a pruned article, under the ID that the article had."""

    __table_args__ = (Index(None, "source_id", "identity"), Index(None, "source_id", "likeness"))

    id: int = int64(primary_key=True, autoincrement=False)
    source_id: int = belongs_to("sources")
    identity: int = int64()
    ordinal: int
    likeness: int | None = int64(nullable=True)
    traits: bytes
    unlisted_at: datetime | None  # null while the feed still lists it
