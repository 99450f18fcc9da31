"""The counters of /metrics. Each process adds its own to the database, so any has the sum."""

import json
import threading
from bisect import bisect_left
from collections import Counter
from contextlib import suppress

from sqlalchemy import select

from models.base import telemetry
from models.database import Database
from models.database.tables import tallies

Series = tuple[str, ...]  # a metric's name, then the values of its labels

SAVE_AFTER_SECONDS = 1
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, float("inf"))
SUM = "microseconds"  # beside a histogram's buckets


class Tallies:
    """What this process has counted and not yet saved."""

    def __init__(self, db: Database, *, saves_itself: bool) -> None:
        self._db, self._saves_itself = db, saves_itself
        self._counts = Counter[Series]()
        self._timer: threading.Timer | None = None
        self._lock, self._saving = threading.Lock(), threading.Lock()

    def add(self, *series: str, amount: int = 1) -> None:
        with self._lock:
            self._counts[series] += amount
            if self._saves_itself and self._timer is None:
                timer = threading.Timer(SAVE_AFTER_SECONDS, self.save)
                timer.daemon = False  # so that a process which is exiting waits for it
                with suppress(RuntimeError):  # it is too late for that
                    timer.start()
                    self._timer = timer

    def observe(self, *series: str, seconds: float) -> None:
        self.add(*series, str(BUCKETS[bisect_left(BUCKETS, seconds)]))
        self.add(*series, SUM, amount=round(seconds * 1e6))

    @telemetry.surviving("saving counts")
    def save(self) -> None:
        """Counts that cannot be saved wait for the next time."""
        with self._saving:
            with self._lock:
                if self._timer:
                    self._timer.cancel()
                counts, self._timer = self._counts.copy(), None
            if counts:
                _add(self._db, counts)
            with self._lock:
                self._counts -= counts


def _add(db: Database, counts: Counter[Series]) -> None:
    # In one order, so that two processes cannot wait for each other.
    rows = [{"series": json.dumps(series), "total": n} for series, n in sorted(counts.items())]
    with db.write_counters() as tx:
        new = tx.upsert(tallies).values(rows)
        raised = {"total": tallies.c.total + new.excluded.total}
        tx.run(new.on_conflict_do_update(index_elements=["series"], set_=raised))


def totals(db: Database) -> Counter[Series]:
    with db.write_counters() as tx:  # the one connection that reaches them
        stored = tx.pairs(select(tallies))
    return Counter({tuple(json.loads(series)): total for series, total in stored.items()})
