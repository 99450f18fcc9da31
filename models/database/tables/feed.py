from datetime import datetime

from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint
from sqlmodel import SQLModel

from models.database.tables.columns import (
    NEVER_REUSE_IDS,
    added_flag,
    belongs_to,
    int64,
    own_id,
    sort_key,
)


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
    keep_days: int | None  # 0 is for ever
    address_key: bytes | None  # a hash of the URL that the user gave
    full_text: bool = added_flag()
    turned_off: str | None  # the settings that the user has undone, which no import sets again
    read_before: datetime | None  # what the next fetch brings from before this time arrives read
    is_private: bool = added_flag()  # no public feed shows its articles
    # The publisher's title at the last address, shown until the present address has given one.
    former_title: str | None
    former_title_key: str | None = sort_key(nullable=True)


class FormerSource(SQLModel, table=True):
    """A source that a feed was at before its address changed."""

    __tablename__ = "former_sources"
    __table_args__ = (PrimaryKeyConstraint("feed_id", "source_id"),)

    feed_id: int = belongs_to("feeds")
    source_id: int = belongs_to("sources", index=True)
    last_article_id: int = int64()  # later ones came after the feed had left


class MissedArticle(SQLModel, table=True):
    """An article that a feed has yet to get: it came during a pause, or was pruned beforehand."""

    __tablename__ = "missed_articles"
    __table_args__ = (PrimaryKeyConstraint("feed_id", "article_id"),)

    feed_id: int = belongs_to("feeds")
    article_id: int = int64(index=True)  # or a tombstone's


class FeedFolder(SQLModel, table=True):
    """A folder is a name that some feed carries."""

    __tablename__ = "feed_folders"
    __table_args__ = (PrimaryKeyConstraint("feed_id", "name"), Index(None, "user_id", "name"))

    feed_id: int = belongs_to("feeds")
    name: str
    user_id: int = belongs_to("users")
