"""One row for each attempt."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, select

from models.base import inputs
from models.base.paging import MAX_FIRST
from models.database import Database, Transaction, field_names
from models.database.tables import sync_logs
from models.database.tables.source import FetchErrorCode, SyncStatus

KEEP_PER_SOURCE = 50
KEEP_ALL_FOR = timedelta(hours=25)


@dataclass(frozen=True, slots=True)
class SyncLog:
    id: int
    source_id: int
    status: SyncStatus
    attempt: int
    http_status: int | None
    articles_added: int
    articles_skipped: int
    duration_ms: int
    error_code: FetchErrorCode | None
    error_message: str | None
    created_at: datetime


def add(tx: Transaction, logs: Sequence[SyncLog]) -> None:
    """Store the log rows of attempts. The database chooses their IDs."""
    names = field_names(SyncLog)[1:]
    tx.insert_many(sync_logs, [{name: getattr(log, name) for name in names} for log in logs])


def latest(db: Database, source_ids: Collection[int], first: int) -> list[SyncLog]:
    """Up to `first` of each source, newest first."""
    inputs.within("first", first, 1, MAX_FIRST)
    newest = select(sync_logs).order_by(sync_logs.c.id.desc()).limit(first)
    with db.read() as tx:
        query = tx.for_each(source_ids, lambda id_: newest.where(sync_logs.c.source_id == id_))
        logs = tx.all_as(SyncLog, query)
    return sorted(logs, key=lambda log: -log.id)


def purge_old(tx: Transaction, source_ids: Collection[int]) -> None:
    log = sync_logs.c
    age = func.row_number().over(partition_by=log.source_id, order_by=log.id.desc()).label("age")
    theirs = select(log.id, log.created_at, age).where(tx.among(log.source_id, source_ids))
    rank = theirs.subquery().c
    old = select(rank.id).where(rank.age > KEEP_PER_SOURCE, rank.created_at < tx.now - KEEP_ALL_FOR)
    tx.run(delete(sync_logs).where(log.id.in_(old)))
