from datetime import datetime
from typing import Any

from sqlalchemy import Index, PrimaryKeyConstraint, UniqueConstraint, column, false, true
from sqlmodel import Field

from models.database.tables.columns import (
    Declared,
    Numbered,
    UsersArticle,
    added_flag,
    belongs_to,
    int64,
    own_id,
    sort_key,
)


class Feed(Numbered, table=True):
    """One user's subscription to a source."""

    __indexes__ = (UniqueConstraint("user_id", "source_id"),)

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
    hide_from_unread: bool = added_flag()
    content_selector: str | None  # where its articles' pages have their text


class FormerSource(Declared, table=True):
    """A source that a feed was at before its address changed."""

    feed_id: int = belongs_to("feeds", primary_key=True)
    source_id: int = belongs_to("sources", index=True, primary_key=True)
    last_article_id: int = int64()  # later ones came after the feed had left


class MissedArticle(Declared, table=True):
    """An article that a feed has yet to get: it came during a pause, or was pruned beforehand."""

    feed_id: int = belongs_to("feeds", primary_key=True)
    article_id: int = int64(index=True, primary_key=True)  # or a tombstone's


class FeedFolder(Declared, table=True):
    """A folder is a name that some feed carries."""

    __table_args__ = (PrimaryKeyConstraint("feed_id", "name"), Index(None, "user_id", "name"))

    feed_id: int = belongs_to("feeds")
    name: str
    user_id: int = belongs_to("users")


def _partial(name: str, where: Any, *columns: str) -> Index:
    return Index(f"ix_marks_{name}", *columns, sqlite_where=where, postgresql_where=where)


TIMELINE = ("timeline_at", "article_id")
_IS_UNREAD, _IN_A_STORY = column("read") == false(), column("story_id").is_not(None)


class _Undoable(UsersArticle):
    """The columns of a mark that are kept for an undo when its last star or tag is taken off."""

    timeline_at: datetime
    read: bool
    read_at: datetime | None  # null unless a person marked it read
    arrived_at: datetime  # for this user; see models.library.marks.arrival_times
    # Of the feed that a star has outlived: its name, and a hash of its URL.
    feed_title: str | None
    feed_url_key: bytes | None
    is_private: bool = added_flag()  # of a mark without a feed: that feed was private
    wants_full_text: bool = added_flag()
    page_id: int | None = int64(nullable=True)  # of the page's text that the user has, if any


class Mark(_Undoable, table=True):
    """One user's view of an article. A user sees exactly the articles that they have a mark for.

    It repeats the article's timeline date, so that every list is a range of one index.
    """

    __table_args__ = (
        Index("ix_marks_user", "user_id", *TIMELINE, "feed_id"),
        Index("ix_marks_feed", "feed_id", *TIMELINE),
        Index("ix_marks_arrival", "user_id", "arrived_at", *TIMELINE),
        _partial("user_unread", _IS_UNREAD, "user_id", *TIMELINE, "feed_id"),
        _partial("feed_unread", _IS_UNREAD, "feed_id", *TIMELINE),
        _partial("starred", column("starred") == true(), "user_id", *TIMELINE),
        _partial("read_at", column("read_at").is_not(None), "user_id", "read_at", "article_id"),
        _partial("page", column("page_id").is_not(None), "user_id"),
        _partial("story", _IN_A_STORY, "user_id", "story_id", "read", "feed_id", "article_id"),
    )

    feed_id: int | None = belongs_to("feeds", nullable=True)  # null: it is kept without its feed
    starred: bool
    starred_at: datetime | None
    # Set where apps wait for the full text. `arrived_at` is then their time, and this the API's.
    shown_at: datetime | None
    played_seconds: int | None
    story_id: int | None = int64(nullable=True)  # shared by copies: the ID of one of them
    is_muted: bool = added_flag()  # a rule made it read, and no person has read it
    is_news: bool = added_flag()  # it came as new in its feed, and not with a backlog
    is_history: bool = added_flag()  # it was imported, so the pruning spares it


class DroppedStar(_Undoable, table=True):
    """The mark of an article that had no feed and lost its last star or tag: maybe by a slip."""

    __table_args__ = (Index(None, "user_id"),)

    dropped_at: datetime


class Arrival(Declared, table=True):
    """A recent transaction that made marks."""

    id: int = own_id()
    started_at: datetime
    arrived_at: datetime = Field(index=True)  # as its marks have it
    committed_at: datetime | None  # written just afterwards


class Tag(UsersArticle, table=True):
    """A user's label on one of their marks. A tag exists while an article has it."""

    __table_args__ = (Index("ix_tags_user", "user_id", "key", "article_id"),)

    key: str = Field(primary_key=True)  # the name without case
    name: str
