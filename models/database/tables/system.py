from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index, true
from sqlmodel import Field

from models.database.tables.columns import Declared, Numbered, added_flag, int64, one_of


class GlobalSettings(Declared, table=True):
    """One row."""

    id: int = int64(primary_key=True, autoincrement=False)
    fetch_interval_minutes: int
    prune_days: int
    keep_per_feed: int
    broken_retry_hours: int
    allow_registration: bool
    last_prune_at: datetime | None
    pruning_until: datetime | None  # a lease, so that one worker prunes
    pruning_by: int | None = int64(nullable=True)  # that worker; null for a command
    keep_unread_days: int
    keep_starred_pages: bool = Field(sa_column_kwargs={"server_default": true()})
    adaptive_interval: bool = added_flag()


class Event(Numbered, table=True):
    __indexes__ = (Index(None, "type", "id"),)

    type: str
    user_id: int | None = int64(nullable=True)  # outlives the user
    detail: str | None
    created_at: datetime


class Tally(Declared, table=True):
    """A counter of /metrics. Disposable, and kept as the rate counters are."""

    series: str = Field(primary_key=True)
    total: int = int64()


class ChangeHead(Declared, table=True):
    """How many entries a user's change log has ever had.

    Neither table of the log refers to `users`, so writing it waits for no lock but this row's.
    """

    user_id: int = int64(primary_key=True, autoincrement=False)
    position: int = int64()


class ChangeKind(StrEnum):
    """What the IDs of a run of entries stand for. A transaction's runs come in this order."""

    FEED = "FEED"
    VIEWS = "VIEWS"  # the user's own ID, for any change to their views
    ARRIVAL = "ARRIVAL"  # articles that are new to the user
    ARTICLE = "ARTICLE"


class Change(Declared, table=True):
    """A run of entries in a user's change log."""

    user_id: int = int64(primary_key=True)
    position: int = int64(primary_key=True)  # of the last entry, counting from 1
    created_at: datetime
    kind: ChangeKind = one_of(ChangeKind, default=ChangeKind.ARTICLE)
    entries: bytes  # packed IDs
