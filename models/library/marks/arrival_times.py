"""When articles became visible to their users.

A mark's `arrived_at` is written before its commit, which may come seconds later. So each
transaction that makes marks leaves a row, which is given the time of the commit afterwards.
"""

from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, literal, select, update

from models.base.times import MICROSECOND, clamped
from models.database import Condition, Database, Transaction
from models.database.tables import arrivals, marks

LONGEST_TRANSACTION = timedelta(minutes=10)
KEEP_FOR = timedelta(days=8)  # so that a weekly digest can tell where the last one ended
arrival, mark = arrivals.c, marks.c
_UNTIMED = update(arrivals).where(arrival.committed_at.is_(None))


def stamp(tx: Transaction) -> datetime:
    """The `arrived_at` of new marks, whose users are locked.

    It is later than that of any transaction that overtook this one, so that a user's articles
    arrive in the order in which they become visible.
    """
    overtook = _between(tx.now, tx.now + LONGEST_TRANSACTION) & (arrival.arrived_at > tx.now)
    latest: datetime | None = tx.value(select(func.max(arrival.arrived_at)).where(overtook))
    arrived_at = latest + MICROSECOND if latest else tx.now
    new = insert(arrivals).values(started_at=tx.now, arrived_at=arrived_at)
    own = _UNTIMED.where(arrival.id == tx.value(new.returning(arrival.id)))
    tx.after_commit.append(lambda later, at: later.run(own.values(committed_at=at)))
    return arrived_at


def time_the_committed(db: Database) -> None:
    """Give a time to commits that lack one, as when their process or the database failed."""
    recent = arrival.arrived_at > db.now() - LONGEST_TRANSACTION
    if ids := db.column(select(arrival.id).where(recent, arrival.committed_at.is_(None))):
        with db.write() as tx:
            tx.run(_UNTIMED.where(tx.among(arrival.id, ids)).values(committed_at=tx.now))


def visible_by(tx: Transaction, time: datetime, in_app: bool) -> Condition:
    """The marks that a list loaded at that time could show."""
    in_api = func.coalesce(mark.shown_at, mark.arrived_at)
    came = tx.unindexed(mark.arrived_at) if in_app else in_api
    time = clamped(time, tx.now + LONGEST_TRANSACTION)
    # A client that quotes an article's own time has evidently seen the article.
    quoted = select(func.max(arrival.arrived_at)).where(
        _between(time, time + LONGEST_TRANSACTION),
        (arrival.started_at == time) | (arrival.arrived_at == time),
    )
    if arrived_at := tx.value(quoted):
        return came <= literal(arrived_at, mark.arrived_at.type)
    under_way = select(arrival.arrived_at).where(
        _between(time - LONGEST_TRANSACTION, time),
        arrival.committed_at.is_(None) | (arrival.committed_at > time),
    )
    return (came <= time) & came.not_in(under_way)


def has_reached_apps(tx: Transaction) -> Condition:
    """The marks that are not being held back for their full text."""
    return mark.shown_at.is_(None) | (tx.unindexed(mark.arrived_at) <= tx.now)


def _between(start: datetime, end: datetime) -> Condition:
    return arrival.arrived_at.between(start, end)


def purge_old(tx: Transaction) -> None:
    tx.run(delete(arrivals).where(arrival.arrived_at < tx.now - KEEP_FOR))
