"""Working off a queue in the database."""

import queue
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from fetcher.http.client import Client
from fetcher.outbox import summaries, webhooks
from models import telemetry
from models.database import Database
from models.reading import summaries as summary_queue
from models.sync import deliveries

Task = TypeVar("Task")
POLL_SECONDS = 1.0


class Courier(Generic[Task]):
    """A task that is cut short, by a bug or an outage, comes back when its lease runs out."""

    def __init__(
        self,
        db: Database,
        client: Client,
        claim: Callable[[Database, int], list[Task]],
        carry_out: Callable[[Database, Client, Task], None],
        threads: int,
    ) -> None:
        self._db, self._client, self._claim, self._carry_out = db, client, claim, carry_out
        self._threads = threads
        self._name = carry_out.__name__
        self._is_stopping = False
        self._done: queue.SimpleQueue[int] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._run, args=[True], name="courier", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def drain(self) -> None:
        """Returns when nothing is due."""
        self._run(keeps_polling=False)

    def stop(self) -> None:
        """Tasks under way are handed back. Safe in a signal handler."""
        self._is_stopping = True
        self._client.interrupt()
        self._done.put(0)

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def _run(self, keeps_polling: bool) -> None:
        busy = 0
        with ThreadPoolExecutor(self._threads, thread_name_prefix=self._name) as pool:
            while not self._is_stopping:
                with telemetry.surviving(self._name):
                    room = self._threads - busy
                    for task in self._claim(self._db, room) if room else ():
                        pool.submit(self._one, task)
                        busy += 1
                if not busy and not keeps_polling:
                    break
                try:
                    busy -= self._done.get(timeout=POLL_SECONDS)
                except queue.Empty:
                    continue
        self._client.close()

    def _one(self, task: Task) -> None:
        try:
            with telemetry.surviving(self._name):
                self._carry_out(self._db, self._client, task)
        finally:
            self._done.put(1)


def couriers(db: Database) -> list[Courier[Any]]:
    return [
        Courier(db, Client(db.settings), deliveries.claim, webhooks.deliver, threads=16),
        Courier(db, summaries.client(db.settings), summary_queue.claim, summaries.write, threads=4),
    ]
