"""Commits attempts in batches, on a thread of its own.

If a batch fails, each of its attempts is tried alone, so that one feed cannot fail the others.
"""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fetcher.http import failures
from fetcher.worker.pool import Fetch
from models.base import runtime, telemetry
from models.base.database_errors import OUTAGES
from models.database import Database
from models.sources.queue import leases
from models.workflows.attempts import recording
from models.workflows.attempts.outcomes import Attempt, Success
from models.workflows.attempts.recording import Recorded

MOST_ARTICLES = 500  # in one commit, which SQLite's other writers wait for
BATCH_WAIT = 0.2  # seconds, for more results: a commit of one costs nearly as much as one of ten
OUTAGE_PAUSE = 1.0
TRIES_WHILE_REACHABLE = 3


Result = tuple[Fetch, Attempt | None]  # None: it was interrupted


@dataclass(frozen=True, slots=True)
class Committed:
    fetches: Sequence[Fetch]
    recorded: Sequence[Recorded]


def _articles_in(attempt: Attempt | None) -> int:
    outcome = attempt and attempt.outcome
    if not (isinstance(outcome, Success) and outcome.contents):
        return 0
    return len(outcome.contents.fresh) + len(outcome.contents.reread)


class Recorder:
    def __init__(self, db: Database, tell: Callable[[Committed], None]) -> None:
        self._db = db
        self._tell = tell
        self._inbox: queue.SimpleQueue[tuple[Result, bool] | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="recorder", daemon=True).start()

    def put(self, result: Result, *, may_wait: bool) -> None:
        self._inbox.put((result, may_wait))

    def close(self) -> None:
        self._closed.set()
        self._inbox.put(None)

    def _run(self) -> None:
        while batch := self._gather():
            try:
                recorded = self._commit(batch)
            except Exception:
                recorded = [done for result in batch for done in self._commit_alone(*result)]
            fetches = [fetch for fetch, _ in batch]
            was_huge = sum(_articles_in(attempt) for _, attempt in batch) > 2 * MOST_ARTICLES
            del batch  # or its articles would stay in memory while the worker idles
            if was_huge:  # the next huge feed may be waiting to be parsed, in another process
                runtime.give_back_memory()
            self._tell(Committed(fetches, recorded))

    def _gather(self) -> list[Result]:
        batch: list[Result] = []
        articles, waiting = 0, self._inbox.get()
        deadline = time.monotonic() + BATCH_WAIT
        with suppress(queue.Empty):
            while waiting:
                result, may_wait = waiting
                batch.append(result)
                if (articles := articles + _articles_in(result[1])) >= MOST_ARTICLES:
                    break
                waiting = self._inbox.get(may_wait, max(0, deadline - time.monotonic()))
        return batch if waiting else []

    def _commit(self, batch: Sequence[Result]) -> list[Recorded]:
        if unused := [fetch.lease for fetch, attempt in batch if attempt is None]:
            with self._db.write() as tx:
                leases.release(tx, unused)
        attempts = [attempt for _, attempt in batch if attempt]
        return recording.record(self._db, attempts) if attempts else []

    def _commit_alone(self, fetch: Fetch, attempt: Attempt | None) -> list[Recorded]:
        """Sits out an outage. An attempt that still cannot be stored is recorded as a failure."""
        tries, has_given_up = 0, False
        while not self._closed.is_set():
            try:
                return self._commit([(fetch, attempt)])
            except OUTAGES as error:
                telemetry.report_outage(error)
                tries += self._is_reachable()
                if has_given_up or tries < TRIES_WHILE_REACHABLE:
                    self._closed.wait(OUTAGE_PAUSE)
                    continue
            except Exception as error:
                telemetry.report(error, "storing", source=fetch.lease.id)
            if has_given_up or attempt is None:
                break
            failure = failures.internal("The feed was fetched, but could not be stored")
            attempt, has_given_up = replace(attempt, outcome=failure), True
        return []

    def _is_reachable(self) -> bool:
        try:
            with self._db.write():
                return True
        except OUTAGES:
            return False
