from datetime import datetime
from enum import StrEnum
from typing import Any

from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint, column, false, true
from sqlmodel import Field, SQLModel

from models.tables.columns import NEVER_REUSE_IDS, belongs_to, int64, one_of, own_id, sort_key


class Feed(SQLModel, table=True):
    """One user's subscription to a source."""

    __tablename__ = "feeds"
    __table_args__ = (UniqueConstraint("user_id", "source_id"), NEVER_REUSE_IDS)

    id: int = own_id()
    user_id: int = belongs_to("users")
    source_id: int = belongs_to("sources", index=True)
    title: str | None
    title_key: str | None = sort_key(nullable=True)
    interval_minutes: int | None
    paused: bool
    unread_count: int  # of its marks; changed in the transaction that changes them
    created_at: datetime


class FeedFolder(SQLModel, table=True):
    """A folder is a name that some feed carries."""

    __tablename__ = "feed_folders"
    __table_args__ = (PrimaryKeyConstraint("feed_id", "name"), Index(None, "user_id", "name"))

    feed_id: int = belongs_to("feeds")
    name: str
    user_id: int = belongs_to("users")


class Article(SQLModel, table=True):
    __tablename__ = "articles"
    __table_args__ = (
        UniqueConstraint("source_id", "identity", "ordinal"),
        Index(None, "source_id", "likeness"),
        NEVER_REUSE_IDS,
    )

    id: int = own_id()
    source_id: int = belongs_to("sources")
    # The fingerprint; see models.polling.fingerprints.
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
    content: str
    html: str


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
        _partial(
            "ix_marks_user_unread", column("read") == false(), "user_id", *TIMELINE, "feed_id"
        ),
        _partial("ix_marks_feed_unread", column("read") == false(), "feed_id", *TIMELINE),
        _partial("ix_marks_starred", column("starred") == true(), "user_id", *TIMELINE),
    )

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users")
    feed_id: int | None = belongs_to("feeds", nullable=True)  # null: a star outlived its feed
    timeline_at: datetime
    read: bool
    starred: bool


class SummaryStatus(StrEnum):
    PENDING = "PENDING"
    READY = "READY"
    FAILED = "FAILED"


class Summary(SQLModel, table=True):
    __tablename__ = "summaries"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: SummaryStatus = one_of(SummaryStatus)
    content: str | None
    error: str | None
    article_count: int
    created_at: datetime
    due_at: datetime | None = Field(index=True)  # while pending: when a worker may claim it
    leases: int
