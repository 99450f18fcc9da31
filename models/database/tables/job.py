from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from models.database.tables.columns import Declared, int64, own_id


class Job(Declared, table=True):
    """Background work that is waiting or under way. The row goes when it is done."""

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


class Host(Declared, table=True):
    """When a host name, or a job's key, may next be used by any worker."""

    __table_args__ = (Index(None, "has_parked", "free_at"),)

    name: str = Field(primary_key=True)
    free_at: datetime
    holder: int | None = int64(nullable=True)
    has_parked: bool
    # Set while the host has a pace of its own; see models.jobs.pace.
    pause_seconds: float | None
    replies_since: int | None
    refused_at: datetime | None


class JobStatus(StrEnum):
    PENDING = "PENDING"
    READY = "READY"
    FAILED = "FAILED"
