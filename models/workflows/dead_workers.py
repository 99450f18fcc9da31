"""Telling which workers have died, and freeing what they held for the living."""

from datetime import datetime, timedelta

from sqlalchemy import select

from models.base import telemetry
from models.database import Database, Transaction, presence
from models.database.tables import global_settings, workers
from models.database.tables.source import Worker as Heartbeat
from models.jobs import hosts, queue
from models.library.marks import arrival_times
from models.sources import health
from models.sources.queue import leases
from models.system.global_settings import note_pruning

LOOK_EVERY = timedelta(seconds=2)
# A live worker that loses its session gives its next heartbeat over a new one.
TIME_TO_RECONNECT = health.HEARTBEAT + timedelta(seconds=5)
OVERDUE = 2 * health.HEARTBEAT  # which is less than the shortest lease of a job
LONGEST_GAP = 3 * LOOK_EVERY  # between looks; a longer one may be an outage that others met too


class Lookout:
    """Watches the other workers, on behalf of a worker or a command."""

    def __init__(self, db: Database, own_id: int = 0) -> None:
        self._db = db
        self._others = select(workers).where(workers.c.id != own_id)
        self._looked_at = db.now() - LOOK_EVERY
        self._sessionless_since: dict[Heartbeat, datetime] = {}
        self._overdue: set[Heartbeat] = set()

    def release_the_dead(self) -> None:
        """Free what dead workers held, before a claim. It looks only when a look is due."""
        if self._db.now() - self._looked_at < LOOK_EVERY:
            return
        with self._db.read() as tx:
            others = set(tx.all_as(Heartbeat, self._others))
            dead = self._dead_among(tx, others)
        for worker in dead:
            _release(self._db, worker)
        arrival_times.time_the_committed(self._db)  # a web process's too, whose death is not seen
        overdue = {worker for worker in others - dead if tx.now - worker.seen_at >= OVERDUE}
        for worker in overdue - self._overdue:
            _keep_jobs(self._db, worker)
        self._looked_at, self._overdue = tx.now, overdue

    def _dead_among(self, tx: Transaction, others: set[Heartbeat]) -> set[Heartbeat]:
        runs = {worker: presence.holds_lock(self._db, worker.id) for worker in others}
        earlier = self._sessionless_since if tx.now - self._looked_at <= LONGEST_GAP else {}
        remote = (worker for worker in others if runs[worker] is None)
        sessionless = (w for w in remote if w.session and not presence.has_session(tx, w.session))
        self._sessionless_since = {worker: earlier.get(worker, tx.now) for worker in sessionless}
        return {
            worker
            for worker in others
            if runs[worker] is False
            or tx.now - self._sessionless_since.get(worker, tx.now) >= TIME_TO_RECONNECT
            or tx.now >= _end_of_silence(tx, worker)
        }


def _end_of_silence(tx: Transaction, worker: Heartbeat) -> datetime:
    return worker.seen_at + max(health.SILENCE, timedelta(seconds=tx.settings.lease_seconds))


def _keep_jobs(db: Database, worker: Heartbeat) -> None:
    """Give a worker that may only be slow as long for its jobs as for its sources."""
    with db.write(lock=hosts.QUEUE_LOCK) as tx:
        running = queue.held_by(tx, leases.tokens_of(worker.id))
        queue.keep_leases(tx, running, _end_of_silence(tx, worker))


def _release(db: Database, worker: Heartbeat) -> None:
    """End the worker's leases now. What follows is what follows any lease that has run out."""
    tokens = leases.tokens_of(worker.id)
    with db.write(lock=hosts.QUEUE_LOCK) as tx:
        if not health.remove_worker(tx, worker.id, workers.c.seen_at == worker.seen_at):
            return
        was_pruning = global_settings.c.pruning_by == worker.id
        note_pruning(tx, was_pruning, pruning_until=None, pruning_by=None)
        leases.expire(tx, tokens)
        queue.expire(tx, tokens)
        hosts.expire(tx, tokens)
    if not presence.holds_lock(db, worker.id):
        presence.remove_lock(db, worker.id)
    telemetry.warn("worker_died", last_seen=worker.seen_at.isoformat())
