"""How the fetching is going, for /healthz, /metrics and `fetcherStats`."""

from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, literal, select, union_all

from models.database import Condition, Database, Transaction, presence
from models.database.tables import hosts, sources, sync_logs, workers
from models.database.tables.source import FeedStatus, QueueState, SyncStatus
from models.jobs.hosts import HAS_PACE
from models.sources import outages
from models.sources.addresses import IS_FETCHED
from models.sources.queue.claims import LANES

HEARTBEAT = timedelta(seconds=15)
SILENCE = 4 * HEARTBEAT
BACKLOG = timedelta(minutes=15)
HOUR = timedelta(hours=1)
_ATTEMPTS = select(func.count(), func.count().filter(sync_logs.c.status == SyncStatus.FAILED))


@dataclass(frozen=True)
class QueueStats:
    """The state of the queue. Read from short ranges of an index, since anyone may ask for it."""

    workers: int
    queued: int
    fetching: int
    stuck: int
    lag_seconds: float
    outage: bool

    @property
    def healthy(self) -> bool:
        return not self.problems

    @property
    def problems(self) -> list[str]:
        found = []
        if not self.workers:
            found.append("No worker has been heard from for a minute. Start `feedloom worker`.")
        if self.stuck:
            found.append(
                f"Stuck leases: {self.stuck:,}. A worker died; a running one retries them."
            )
        if self.lag_seconds > BACKLOG.total_seconds():
            found.append(
                f"Backlog: {self.queued:,} queued, the stalest for {self.lag_seconds / 60:,.0f}"
                " minutes. Raise FEEDLOOM_THREADS, add a worker or lengthen the intervals."
            )
        if self.outage:
            found.append(
                "Nearly every fetch fails. Check the server's network, DNS and proxy."
                " Feeds resume by themselves."
            )
        return found


@dataclass(frozen=True)
class Health(QueueStats):
    """With the figures that take a pass over all sources, which only admins get."""

    sources: int
    stale: int
    failing: int
    broken: int
    fetches_last_hour: int
    failures_last_hour: int


def beat(tx: Transaction, worker_id: int) -> None:
    heard = {"seen_at": tx.now, "session": presence.own_session(tx)}
    tx.run(tx.put(workers, {"id": worker_id, **heard}, heard))


def remove_worker(tx: Transaction, worker_id: int, *only: Condition) -> bool:
    """Remove a worker's row, and return whether it went."""
    return bool(tx.run(delete(workers).where(workers.c.id == worker_id, *only)).rowcount)


def count_workers(tx: Transaction) -> int:
    return tx.count(workers, workers.c.seen_at > tx.now - SILENCE)


def last_fetch_at(tx: Transaction) -> datetime | None:
    last: datetime | None = tx.value(select(func.max(sync_logs.c.created_at)))
    return last


@dataclass(frozen=True)
class Hour:
    start: datetime
    fetches: int
    failures: int


def last_day(db: Database) -> list[Hour]:
    """Count the attempts of each of the last 24 hours of the clock, the present hour last."""
    when = sync_logs.c.created_at
    with db.read() as tx:
        this_hour = tx.now.replace(minute=0, second=0, microsecond=0)
        starts = [this_hour - n * HOUR for n in range(23, -1, -1)]
        hours = [
            _ATTEMPTS.add_columns(literal(n)).where(when >= at, when < at + HOUR)
            for n, at in enumerate(starts)
        ]
        rows = sorted(tx.rows(union_all(*hours)), key=lambda row: row[2])
    return [Hour(starts[n], fetches, failures) for fetches, failures, n in rows]


def queue_stats(db: Database) -> QueueStats:
    source, count = sources.c, func.count()
    with db.read() as tx:
        waits = source.place.in_([place for place in QueueState if place is not QueueState.LEASED])
        # No thread or worker could shorten the wait at a host that has set its own pace.
        is_ours_to_hurry = source.host.not_in(select(hosts.c.name).where(HAS_PACE))
        stalest = func.min(source.due_at).filter(is_ours_to_hurry)
        due = select(count, stalest).where(waits, source.due_at <= tx.now)
        lanes = tx.rows(union_all(*map(due.where, LANES)))
        leases = select(count, count.filter(source.lease_expires_at <= tx.now))
        [(leased, stuck)] = tx.rows(leases.where(source.place == QueueState.LEASED))
        alive = count_workers(tx)
        outage = outages.current(tx) is not None
    queued = sum(waiting for waiting, _ in lanes)
    lag = tx.now - min((at for _, at in lanes if at), default=tx.now)
    return QueueStats(alive, queued, leased - stuck, stuck, lag.total_seconds(), outage)


def measure(db: Database) -> Health:
    source, count = sources.c, func.count()
    with db.read() as tx:
        worked_at = tx.epoch_seconds(func.coalesce(source.last_success_at, source.created_at))
        is_stale = worked_at + 2 * source.interval_seconds < tx.now.timestamp()
        [states] = tx.rows(
            select(
                count.label("sources"),
                count.filter(is_stale).label("stale"),
                count.filter(source.status == FeedStatus.FAILING).label("failing"),
                count.filter(source.status == FeedStatus.BROKEN).label("broken"),
            ).where(IS_FETCHED)
        )
        [(fetches, failures)] = tx.rows(_ATTEMPTS.where(sync_logs.c.created_at > tx.now - HOUR))
    last_hour = {"fetches_last_hour": fetches, "failures_last_hour": failures}
    return Health(**asdict(queue_stats(db)), **states._asdict(), **last_hour)
