"""Commits results in batches, on a thread of its own."""

import queue
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from fetcher.http import failures
from fetcher.page_images import PageImage
from fetcher.polling import recording
from fetcher.polling.outcomes import Attempt, Success
from fetcher.polling.recording import Recorded
from fetcher.worker.pool import Ended, Job
from models import telemetry
from models.database import Database
from models.database.backend import OUTAGES
from models.polling import leases, page_lookups

MOST_ARTICLES = 500  # in one commit, which SQLite's other writers wait for
LINGER_SECONDS = 0.2  # for company, since a commit of one costs nearly as much as one of ten
OUTAGE_PAUSE = 1.0
TRIES_WHILE_REACHABLE = 3


@dataclass(frozen=True, slots=True)
class Committed:
    jobs: Sequence[Job]
    recorded: Sequence[Recorded]


def _articles_in(ended: Ended) -> int:
    outcome = ended.result.outcome if isinstance(ended.result, Attempt) else None
    return len(outcome.contents.fresh) if isinstance(outcome, Success) and outcome.contents else 0


class Recorder:
    def __init__(self, db: Database, tell: Callable[[Committed], None]) -> None:
        self._db = db
        self._tell = tell
        self._inbox: queue.SimpleQueue[tuple[Ended, bool] | None] = queue.SimpleQueue()
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="recorder", daemon=True).start()

    def put(self, ended: Ended, *, may_linger: bool) -> None:
        self._inbox.put((ended, may_linger))

    def close(self) -> None:
        self._closed.set()
        self._inbox.put(None)

    def _run(self) -> None:
        while batch := self._gather():
            try:
                recorded = self._commit(batch)
            except Exception:
                recorded = [done for ended in batch for done in self._commit_alone(ended)]
            self._tell(Committed([ended.job for ended in batch], recorded))
            del batch  # or its articles would stay in memory while the worker idles

    def _gather(self) -> list[Ended]:
        batch: list[Ended] = []
        articles, waiting = 0, self._inbox.get()
        deadline = time.monotonic() + LINGER_SECONDS
        with suppress(queue.Empty):
            while waiting:
                ended, may_linger = waiting
                batch.append(ended)
                if (articles := articles + _articles_in(ended)) >= MOST_ARTICLES:
                    break
                waiting = self._inbox.get(may_linger, max(0, deadline - time.monotonic()))
        return batch if waiting else []

    def _commit(self, batch: Sequence[Ended]) -> list[Recorded]:
        results = [ended.result for ended in batch]
        if images := {one.article_id: one.url for one in results if isinstance(one, PageImage)}:
            with self._db.write() as tx:
                page_lookups.settle(tx, images)
        if unused := [one.job.lease for one in batch if one.job.lease and one.result is None]:
            with self._db.write() as tx:
                leases.hand_back(tx, unused)
        attempts = [one for one in results if isinstance(one, Attempt)]
        return recording.record(self._db, attempts) if attempts else []

    def _commit_alone(self, ended: Ended) -> list[Recorded]:
        """Sits out an outage. An attempt that still cannot be stored is recorded as a failure."""
        tries, has_given_up = 0, False
        while not self._closed.is_set():
            try:
                return self._commit([ended])
            except OUTAGES as error:
                telemetry.report_outage(error)
                tries += self._is_reachable()
                if has_given_up or tries < TRIES_WHILE_REACHABLE:
                    self._closed.wait(OUTAGE_PAUSE)
                    continue
            except Exception as error:
                telemetry.report(
                    error, "storing", source=ended.job.lease.id if ended.job.lease else 0
                )
            if has_given_up or not isinstance(ended.result, Attempt):
                break
            failure = failures.internal("The feed was fetched, but could not be stored")
            ended, has_given_up = Ended(ended.job, replace(ended.result, outcome=failure)), True
        return []

    def _is_reachable(self) -> bool:
        try:
            with self._db.write():
                return True
        except OUTAGES:
            return False
