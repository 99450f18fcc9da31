"""Sends a ticket for each due source."""

import threading
from collections import deque

from botocore.exceptions import ClientError
from celery import Celery
from kombu import Connection
from kombu.exceptions import KombuError

from fetcher.broker.channel import QUEUE, TASK
from models.base import telemetry
from models.database import Database
from models.jobs import hosts
from models.sources.queue import claims, leases, next_due, tickets

MOST_OUTSTANDING = 1000
AT_ONCE = 100
POLL_SECONDS = 0.25
OUTAGE_PAUSE = 1.0
BROKER_ERRORS = (KombuError, ClientError)


class Scheduler:
    def __init__(self, db: Database, app: Celery) -> None:
        self._db, self._app = db, app
        self._lanes = claims.Lanes()
        self._stopping = threading.Event()

    def stop(self) -> None:
        self._stopping.set()

    def run(self) -> None:
        """Until stopped."""
        while not self._stopping.is_set():
            with telemetry.surviving("scheduling"):
                self._run_connected()
            self._stopping.wait(OUTAGE_PAUSE)

    def _run_connected(self) -> None:
        with self._app.connection_for_write() as broker:
            try:
                broker.ensure_connection(max_retries=0)
                while not self._stopping.is_set():
                    if self.hand_out(broker) < AT_ONCE:
                        self._stopping.wait(POLL_SECONDS)
            except (*BROKER_ERRORS, *broker.connection_errors, *broker.channel_errors) as error:
                telemetry.warn("broker_error", cause=error)

    def hand_out(self, broker: Connection) -> int:
        """Returns how many were sent."""
        with self._db.read() as tx:
            due_at = next_due.earliest(tx, next_due.TO_HAND_OUT)
        if due_at is None or due_at > tx.now:
            return 0
        # The broker may still hold the messages of tickets that have run out.
        depth = broker.default_channel.queue_declare(QUEUE, durable=True, auto_delete=False)[1]
        with self._db.write(lock=hosts.QUEUE_LOCK) as tx:
            leases.reopen_expired_tickets(tx)
            room = min(AT_ONCE, MOST_OUTSTANDING - max(depth, tickets.outstanding(tx)))
            issued = tickets.issue(tx, room, self._lanes) if room > 0 else []
        unsent = deque(issued)
        try:
            while unsent:
                self._app.send_task(TASK, tuple(unsent[0]), connection=broker)
                unsent.popleft()
        finally:
            if unsent:
                with self._db.write(lock=hosts.QUEUE_LOCK) as tx:
                    tickets.recall(tx, unsent)
        return len(issued)
