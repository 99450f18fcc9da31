"""A Celery worker whose one task is to pass each ticket on to the fetching loop."""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime

from celery import Celery
from celery.worker import state

from fetcher.broker.channel import TASK
from models.base.database_errors import OUTAGES
from models.base.errors import SetupError
from models.database import Database, Transaction
from models.jobs import hosts
from models.sources.queue import next_due, tickets
from models.sources.queue.leases import Lease

STOP_SECONDS = 8  # a broker that is down can hold Celery for longer


class Inbox:
    """A `LeaseProvider`. It holds at most a ticket for each thread, and leaves others the rest."""

    def __init__(self, db: Database, app: Celery, on_arrival: Callable[[], None]) -> None:
        self._db, self._app, self._on_arrival = db, app, on_arrival
        self._tickets: list[tickets.Ticket] = []
        self._changed = threading.Condition()
        self._stopping = threading.Event()

        @app.task(name=TASK, shared=False)
        def fetch(source_id: int, token: int) -> None:
            self._put(tickets.Ticket(int(source_id), int(token)))

    def claim(self, tx: Transaction, room: int, due_by: datetime, token: int) -> list[Lease]:
        taken = self._take(room)
        return tickets.redeem(tx, taken, token) if taken else []

    def next_due_at(self, tx: Transaction) -> datetime | None:
        return tx.now if self._tickets else next_due.earliest(tx, next_due.EXPIRY)

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Until stopped. The tickets that are left then go back to the queue."""
        self._app.set_default()  # where Celery's own thread looks its tasks up
        consumer = self._app.WorkController(
            pool="solo",
            concurrency=1,
            use_eventloop=False,
            without_mingle=True,
            without_gossip=True,
            without_heartbeat=True,
        )
        thread = threading.Thread(target=consumer.start, name="celery", daemon=True)
        thread.start()
        while not self._stopping.wait(1):
            if not thread.is_alive():
                raise SetupError("FEEDLOOM_BROKER_URL: Celery gave up; the log says why.")
        state.should_stop = 0  # the exit status
        self._take(0)
        thread.join(STOP_SECONDS)
        with (
            suppress(*OUTAGES),
            self._db.write(lock=hosts.QUEUE_LOCK) as tx,
        ):  # or they run out by themselves
            tickets.recall(tx, self._tickets)

    def _put(self, ticket: tickets.Ticket) -> None:
        with self._changed:
            while len(self._tickets) >= self._db.settings.threads and not self._stopping.is_set():
                self._changed.wait()
            self._tickets.append(ticket)
        self._on_arrival()

    def _take(self, count: int) -> list[tickets.Ticket]:
        with self._changed:
            taken, self._tickets = self._tickets[:count], self._tickets[count:]
            self._changed.notify()
        return taken
