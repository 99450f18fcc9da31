"""When a claim is next worth making. These only read, and take no lock."""

from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, exists, func, select

from models.database import AnySelect, Condition, Transaction
from models.database.tables import hosts, sources
from models.database.tables.source import QueueState
from models.sources.queue import claims

source, host = sources.c, hosts.c


def _least(time: ColumnElement[Any], *conditions: Condition) -> ColumnElement[Any]:
    return select(func.min(time)).where(*conditions).scalar_subquery()


def _due_in(lane: Condition) -> ColumnElement[Any]:
    """Select when a lane is next due. Its earliest time is sought only if none is due now."""
    lane_due = claims.queue_at(QueueState.OPEN, lane, source.due_at <= claims.NOW)
    due = lane_due.with_only_columns(source.due_at).limit(1)
    earliest = _least(source.due_at, source.place == QueueState.OPEN, lane)
    return func.coalesce(due.scalar_subquery(), earliest)


TO_HAND_OUT = select(
    *map(_due_in, claims.LANES),
    _least(host.free_at, host.has_parked),
    _least(source.lease_expires_at, source.place == QueueState.SENT),
)
EXPIRY = select(_least(source.lease_expires_at, source.place == QueueState.LEASED))
QUARANTINED = select(_least(source.due_at, source.place == QueueState.SUSPECT, claims.HOST_IS_FREE))
ANY_WORK = select(*TO_HAND_OUT.selected_columns, *EXPIRY.selected_columns)


def earliest(tx: Transaction, kind: AnySelect) -> datetime | None:
    """When there may next be work of one of the kinds above. An idle worker runs only this."""
    return min(filter(None, tx.run(kind, {"now": tx.now}).one()), default=None)


def earliest_for(tx: Transaction, due_by: datetime) -> datetime | None:
    """Like `earliest`, for the sources that were due by then."""
    if claims.next_quarantined(tx, due_by) or claims.due_and_open(tx, 1, due_by):
        return tx.now
    waiting = exists().where(
        source.host == host.name, source.place == QueueState.PARKED, source.due_at <= due_by
    )
    at: datetime | None = tx.value(select(func.min(host.free_at)).where(host.has_parked, waiting))
    return at


def count_due(tx: Transaction, due_by: datetime) -> int:
    return tx.count(sources, source.place != QueueState.LEASED, source.due_at <= due_by)
