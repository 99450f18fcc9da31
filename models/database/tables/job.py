from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field, SQLModel

from models.database.tables.columns import (
    NEVER_REUSE_IDS,
    added_flag,
    belongs_to,
    int64,
    one_of,
    own_id,
)


class Job(SQLModel, table=True):
    """Background work that is waiting or under way. The row goes when it is done."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_due", "kind", "due_at"),
        Index("ix_jobs_turns", "kind", "owner_id", "priority", "due_at", "id"),
        Index(None, "key"),
    )

    id: int = own_id()
    kind: str
    subject_id: int = int64()  # of the row that it is about, which may be gone by the time it runs
    owner_id: int = int64()  # the user whose turn it takes
    key: str  # a name in `hosts`; jobs that share it run one at a time
    details: str  # JSON
    priority: int  # the lowest goes first
    tries: int
    created_at: datetime
    due_at: datetime  # while it runs, the end of its lease
    lease_token: int | None = int64(nullable=True)


class Host(SQLModel, table=True):
    """When a host name, or a job's key, may next be used by any worker."""

    __tablename__ = "hosts"
    __table_args__ = (Index(None, "has_parked", "free_at"),)

    name: str = Field(primary_key=True)
    free_at: datetime
    holder: int | None = int64(nullable=True)
    has_parked: bool


class Webhook(SQLModel, table=True):
    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    url: str
    secret: str
    feed_ids: bytes | None  # packed; null is every feed
    view_id: int | None = int64(nullable=True)
    is_off: bool = added_flag()
    last_delivered_at: datetime | None
    last_error: str | None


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
    is_cut_off: bool = added_flag()


class JobStatus(StrEnum):
    PENDING = "PENDING"
    READY = "READY"
    FAILED = "FAILED"


class Discovery(SQLModel, table=True):
    """A user's search for the feeds behind an address."""

    __tablename__ = "discoveries"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    result: str  # JSON: the candidates, or the error
    created_at: datetime


class Upload(SQLModel, table=True):
    """A user's latest file to import, and what came of it."""

    __tablename__ = "uploads"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    report: str  # JSON
    error: str | None
    created_at: datetime


class UploadPart(SQLModel, table=True):
    """A piece of the file, kept until the import has ended."""

    __tablename__ = "upload_parts"

    upload_id: int = belongs_to("uploads", primary_key=True, autoincrement=False)
    number: int = Field(primary_key=True)
    content: bytes
