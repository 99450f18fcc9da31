"""One process in a deployment with a broker: a scheduler, a fetcher, or both."""

from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait

from fetcher.broker.channel import celery_app
from fetcher.broker.inbox import Inbox
from fetcher.broker.scheduler import Scheduler
from fetcher.worker.loop import Worker
from models.database import Database


class Node:
    """Its parts stand and fall together."""

    def __init__(self, db: Database, role: str) -> None:
        app = celery_app(db.settings)
        self._parts: list[Scheduler | Inbox | Worker] = []
        if role != "fetcher":
            self._parts.append(Scheduler(db, app))
        if role != "scheduler":
            inbox = Inbox(db, app, on_arrival=lambda: worker.wake())
            worker: Worker = Worker(db, provider=inbox)
            self._parts += [inbox, worker]

    def stop(self) -> None:
        for part in self._parts:
            part.stop()

    def run(self) -> None:
        """Until stopped."""
        with ThreadPoolExecutor(len(self._parts), "node") as threads:
            runs = [threads.submit(part.run) for part in self._parts]
            wait(runs, return_when=FIRST_COMPLETED)
            self.stop()
        for run in runs:
            run.result()
