from datetime import datetime
from typing import Any

from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint, column, false, true
from sqlmodel import Field, SQLModel

from models.database.tables.columns import (
    NEVER_REUSE_IDS,
    added_flag,
    belongs_to,
    int64,
    one_of,
    own_id,
)
from models.database.tables.job import JobStatus


class Article(SQLModel, table=True):
    __tablename__ = "articles"
    __table_args__ = (
        UniqueConstraint("source_id", "identity", "ordinal"),
        Index(None, "source_id", "likeness"),
        NEVER_REUSE_IDS,
    )

    id: int = own_id()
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


def _partial(name: str, where: Any, *columns: str) -> Index:
    return Index(name, *columns, sqlite_where=where, postgresql_where=where)


TIMELINE = ("timeline_at", "article_id")


class Mark(SQLModel, table=True):
    """One user's view of an article. A user sees exactly the articles that they have a mark for.

    It repeats the article's timeline date, so that every list is a range of one index.
    """

    __tablename__ = "marks"
    __table_args__ = (
        PrimaryKeyConstraint("article_id", "user_id"),
        Index("ix_marks_user", "user_id", *TIMELINE, "feed_id"),
        Index("ix_marks_feed", "feed_id", *TIMELINE),
        Index("ix_marks_arrival", "user_id", "arrived_at", *TIMELINE),
        _partial(
            "ix_marks_user_unread", column("read") == false(), "user_id", *TIMELINE, "feed_id"
        ),
        _partial("ix_marks_feed_unread", column("read") == false(), "feed_id", *TIMELINE),
        _partial("ix_marks_starred", column("starred") == true(), "user_id", *TIMELINE),
        _partial(
            "ix_marks_story",
            column("story_id").is_not(None),
            *("user_id", "story_id", "read", "feed_id", "article_id"),
        ),
    )

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users")
    feed_id: int | None = belongs_to("feeds", nullable=True)  # null: kept by a star or tag
    timeline_at: datetime
    read: bool
    starred: bool
    arrived_at: datetime  # for this user; see models.library.marks.arrival_times
    # Of the feed that a star has outlived: its name, and a hash of its URL.
    feed_title: str | None
    feed_url_key: bytes | None
    # Set where apps wait for the full text. `arrived_at` is then their time, and this the API's.
    shown_at: datetime | None
    wants_full_text: bool = added_flag()
    played_seconds: int | None
    story_id: int | None = int64(nullable=True)  # shared by copies: the ID of one of them
    is_muted: bool = added_flag()  # a rule made it read, and no person has read it
    is_history: bool = added_flag()  # it was imported, so the pruning spares it
    is_private: bool = added_flag()  # of a mark without a feed: that feed was private


class StoryKey(SQLModel, table=True):
    """The index in which copies are looked up."""

    __tablename__ = "story_keys"
    __table_args__ = (PrimaryKeyConstraint("key", "source_id"), {"sqlite_with_rowid": False})

    key: int = int64()
    source_id: int = int64()
    article_id: int = int64()  # the source's latest with this key; the row goes with it
    is_shared: bool  # by several of the source's articles, so it proves nothing


class PageText(SQLModel, table=True):
    """What was extracted from an article's page. Users who got the very same text share the row."""

    __tablename__ = "page_texts"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    article_id: int = belongs_to("articles", index=True)
    image_url: str | None
    content: str
    html: str


class FullText(SQLModel, table=True):
    """One user's request for an article's full text, and what came of it."""

    __tablename__ = "full_texts"
    __table_args__ = (
        PrimaryKeyConstraint("article_id", "user_id"),
        Index("ix_full_texts_user", "user_id", "page_id"),
    )

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users")
    status: JobStatus = one_of(JobStatus)
    error: str | None
    page_id: int | None = int64(nullable=True, index=True)  # once it is READY
    # While the user's rules wait for the text: the packed IDs of the views that matched without it.
    matched_views: bytes | None
    is_news: bool = added_flag()  # the user's alerts wait for the text too
    star_html: str | None  # until it is READY, a star's copy of the feed's body


class Picture(SQLModel, table=True):
    __tablename__ = "pictures"

    name: str = Field(primary_key=True)  # a hash of the content
    media_type: str
    content: bytes


class KeptPicture(SQLModel, table=True):
    """A picture that a user's star keeps, and counts toward their limit."""

    __tablename__ = "kept_pictures"
    __table_args__ = (PrimaryKeyConstraint("article_id", "user_id", "url_key"),)

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users", index=True)
    url_key: bytes  # a hash of the address that it has in the article
    name: str = Field(index=True)
    size: int


class DroppedStar(SQLModel, table=True):
    """The mark of an article that had no feed and lost its last star or tag: maybe by a slip."""

    __tablename__ = "dropped_stars"
    __table_args__ = (PrimaryKeyConstraint("article_id", "user_id"),)

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users", index=True)
    timeline_at: datetime
    read: bool
    arrived_at: datetime
    feed_title: str | None
    feed_url_key: bytes | None
    dropped_at: datetime
    wants_full_text: bool = added_flag()
    is_private: bool = added_flag()


class Arrival(SQLModel, table=True):
    """A recent transaction that made marks."""

    __tablename__ = "arrivals"

    id: int = own_id()
    started_at: datetime
    arrived_at: datetime = Field(index=True)  # as its marks have it
    committed_at: datetime | None  # written just afterwards


class Tombstone(SQLModel, table=True):
    """The fingerprint of a pruned article, under the ID that the article had."""

    __tablename__ = "tombstones"
    __table_args__ = (Index(None, "source_id", "identity"), Index(None, "source_id", "likeness"))

    id: int = int64(primary_key=True, autoincrement=False)
    source_id: int = belongs_to("sources")
    identity: int = int64()
    ordinal: int
    likeness: int | None = int64(nullable=True)
    traits: bytes
    unlisted_at: datetime | None  # null while the feed still lists it
