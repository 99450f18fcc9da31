"""One thread in each web process, which looks at the database for all of its streams."""

import select
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from api import server
from models.accounts.tokens import Caller
from models.base import telemetry
from models.base.batches import grouped
from models.base.errors import RateLimited, Unavailable
from models.database import Database, Transaction
from models.workflows import live

POLL_SECONDS = 0.1
PAUSE_AFTER_FAILURE = 1.0
WRITE_SECONDS, WRITE_SECONDS_AT_A_STOP = 30, 1  # for a client to take an event
WORKING_AT_ONCE = 2
RETRY_SECONDS = 10
CLOSED = -1  # a socket's file number


class Ending(Enum):
    TOKEN_ENDED = auto()
    CLIENT_GONE = auto()
    STOPPING = auto()


@dataclass(eq=False)
class Listener:
    """What a stream's thread and the watcher share."""

    caller: Caller
    connection: socket.socket | None  # None if the server does not show it
    wants_fetches: bool
    is_two_way: bool = False  # so its own thread reads the connection, and notices its end
    wake: threading.Event = field(default_factory=threading.Event)
    fetched: set[int] = field(default_factory=set)  # IDs of feeds, until the stream takes them
    position: int | None = None  # of the change log, when it was last woken for that
    ending: Ending | None = None
    writing_since: float | None = None  # by the monotonic clock
    users_turn: threading.Lock = field(default_factory=threading.Lock)

    def end(self, why: Ending) -> None:
        self.ending = self.ending or why
        self.wake.set()

    def hang_up(self) -> None:
        """Ends a write that is waiting, and spares the server its wait for the client's goodbye."""
        self.end(Ending.CLIENT_GONE)
        if self.connection:
            with suppress(OSError):
                socket.socket.shutdown(self.connection, socket.SHUT_RDWR)


class Watcher:
    """Wakes streams that have news. Its thread starts with the first, so a fork before is safe."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._listeners: set[Listener] = set()
        self._is_running = False
        self._lock = threading.Lock()  # for the two above
        self._attempts: live.AttemptReader | None = None
        self._attempts_lock = threading.Lock()
        self._working = threading.Semaphore(WORKING_AT_ONCE)

    def add(self, listener: Listener) -> None:
        """Register a stream, which hears of every fetch that commits from now on."""
        if not listener.wants_fetches:
            return self._admit(listener)
        with self._attempts_lock:
            with self.db.read() as tx:
                self._tell_of_attempts(tx)
                self._attempts = self._attempts or live.AttemptReader(tx)
            return self._admit(listener)

    def remove(self, listener: Listener) -> None:
        with self._lock:
            self._listeners.discard(listener)

    @contextmanager
    def turn(self, listener: Listener) -> Iterator[None]:
        """Wait for a turn to build an event, so that no stream or user crowds out the rest."""
        with listener.users_turn, self._working:
            yield

    def _admit(self, listener: Listener) -> None:
        room = min(self.db.settings.max_streams, server.spare_threads())
        users_room = min(self.db.settings.max_streams_per_user, max(1, room // 2))
        user_id = listener.caller.user.id
        with self._lock:
            own = [other for other in self._listeners if other.caller.user.id == user_id]
            if len(own) >= users_room:
                message = f"You have {len(own):,} streams open, the most for one user."
                raise RateLimited(message, RETRY_SECONDS)
            if len(self._listeners) >= room:
                raise Unavailable(
                    f"This web process has room for {room:,} streams, and no more. Try again"
                    " later, or poll `changes`."
                )
            if own:
                listener.users_turn = own[0].users_turn
            if not self._is_running:
                threading.Thread(target=self._run, name="watcher", daemon=True).start()
                self._is_running = True
            self._listeners.add(listener)

    def _run(self) -> None:
        while True:
            with self._lock:
                if not (listeners := list(self._listeners)):
                    self._is_running = False
                    return
            pause = PAUSE_AFTER_FAILURE
            with telemetry.surviving("watching"):
                self._check_connections(listeners)
                with self._attempts_lock, self.db.read() as tx:
                    self._tell_of_changes(tx, listeners)
                    self._tell_of_attempts(tx)
                pause = POLL_SECONDS
            time.sleep(pause)

    def _check_connections(self, listeners: list[Listener]) -> None:
        is_stopping = server.is_stopping()
        too_early = time.monotonic() - (WRITE_SECONDS_AT_A_STOP if is_stopping else WRITE_SECONDS)
        closed = _closed([n.connection for n in listeners if n.connection and not n.is_two_way])
        for listener in listeners:
            is_stuck = (since := listener.writing_since) and since < too_early
            if is_stuck or listener.connection in closed:
                with self._lock:  # or its connection may be serving another request by now
                    if listener in self._listeners:
                        self._listeners.remove(listener)
                        listener.hang_up()
            elif is_stopping:
                listener.end(Ending.STOPPING)

    def _tell_of_changes(self, tx: Transaction, listeners: list[Listener]) -> None:
        positions = live.positions(tx, {listener.caller.token_id for listener in listeners})
        for listener in listeners:
            if (position := positions.get(listener.caller.token_id)) is None:
                listener.end(Ending.TOKEN_ENDED)
            elif position != listener.position and not listener.wants_fetches:
                listener.position = position
                listener.wake.set()

    def _tell_of_attempts(self, tx: Transaction) -> None:
        with self._lock:
            by_user = grouped((n.caller.user.id, n) for n in self._listeners if n.wants_fetches)
        if not by_user:
            self._attempts = None
        for user_id, feed_id in self._attempts.read(tx, by_user) if self._attempts else ():
            for listener in by_user[user_id]:
                listener.fetched.add(feed_id)
                listener.wake.set()


def _closed(connections: list[socket.socket]) -> set[socket.socket]:
    """Find the ended connections. Clients send nothing more, so any that can be read has ended."""
    numbers, poller = {connection: connection.fileno() for connection in connections}, select.poll()
    for number in {*numbers.values()} - {CLOSED}:
        poller.register(number, select.POLLIN)
    ended = {CLOSED, *(number for number, _ in poller.poll(0))}
    return {connection for connection, number in numbers.items() if number in ended}
