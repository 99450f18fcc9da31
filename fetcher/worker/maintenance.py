"""The worker's timed duties, on a thread of their own."""

import threading
from contextlib import suppress

import schedule as timers

from fetcher import children
from fetcher.jobs import KINDS
from models import upgrades
from models.base import runtime, telemetry
from models.base.errors import Conflict
from models.database import Database
from models.features.digests import schedules
from models.features.websub import websub
from models.jobs import queue
from models.sources import outages
from models.workflows import erasing, pruning


class Maintenance:
    """A timer says when to look. What is due is in the database, so restarts miss nothing."""

    def __init__(self, db: Database, worker_id: int | None = None) -> None:
        self._db, self._worker_id = db, worker_id
        self._stopping = threading.Event()
        self._timers = timers.Scheduler()
        for seconds, duty in (
            (10, self.watch_for_outage),
            (60, self.prune_if_due),
            (600, self.finish_deletions),
            (60, self.spread_backlogs),
            (10, self.reindex),
            (10, self.tend_hubs),
            (10, self.start_digests),
            (30, children.reap),
            (30, runtime.give_back_memory),
        ):
            # A duty that raised would stay due, and starve the others.
            self._timers.every(seconds).seconds.do(telemetry.surviving(duty.__name__)(duty))
        self._thread = threading.Thread(target=self._run, name="maintenance", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join(2)

    def watch_for_outage(self) -> None:
        outages.watch(self._db)

    def prune_if_due(self) -> None:
        with suppress(Conflict):  # another worker is at it
            removed = pruning.prune(
                self._db,
                only_if_due=True,
                worker_id=self._worker_id,
                keep_going=lambda: not self._stopping.is_set(),
            )
            if removed is not None:
                telemetry.info("pruned", articles=removed)

    def finish_deletions(self) -> None:
        for _ in erasing.erase_closed(self._db):
            if self._stopping.is_set():
                return

    def spread_backlogs(self) -> None:
        if self._db.settings.host_spacing_seconds:
            with self._db.write() as tx:
                queue.spread_backlogs(tx, [name for name in KINDS if KINDS[name].asks_publishers])

    def tend_hubs(self) -> None:
        websub.do_what_is_due(self._db)

    def start_digests(self) -> None:
        schedules.start_due(self._db)

    def reindex(self) -> None:
        """A few seconds of it, with pauses in which others can write."""
        upgrades.go_on(self._db, is_stopping=lambda: self._stopping.wait(0.05))

    def _run(self) -> None:
        self._timers.run_all()
        while not self._stopping.wait(min(60, max(1, self._timers.idle_seconds or 0))):
            self._timers.run_pending()
