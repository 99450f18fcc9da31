"""One thread in each web process, which looks at the database for all of its streams."""

import select
import socket
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from enum import Enum, auto

from api import server
from models.accounts.tokens import Caller
from models.base import telemetry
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
    """Its thread runs only while there are streams, so the process may be forked before."""

    def __init__(self, db: Database) -> None:
        self.db = db
        self._listeners: set[Listener] = set()
        self._is_running = False
        self._lock = threading.Lock()  # for the two above
        self._attempts: live.AttemptReader | None = None
        self._attempts_lock = threading.Lock()
        self._working = threading.Semaphore(WORKING_AT_ONCE)

    def add(self, listener: Listener) -> None:
        """It hears of every attempt that commits from now on, and of none before."""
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
        """To read or build an event. Streams leave the rest their share, and users each other."""
        with listener.users_turn, self._working:
            yield

    def _admit(self, listener: Listener) -> None:
        room = min(self.db.settings.max_streams, server.spare_threads())
        users_room = min(self.db.settings.max_streams_per_user, max(1, room // 2))
        with self._lock:
            own = [one for one in self._listeners if one.caller.user.id == listener.caller.user.id]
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
        closed = _closed([one.connection for one in listeners if one.connection])
        for one in listeners:
            if one.connection in closed or ((since := one.writing_since) and since < too_early):
                with self._lock:  # or its connection may be serving another request by now
                    if one in self._listeners:
                        self._listeners.remove(one)
                        one.hang_up()
            elif is_stopping:
                one.end(Ending.STOPPING)

    def _tell_of_changes(self, tx: Transaction, listeners: list[Listener]) -> None:
        positions = live.positions(tx, {one.caller.token_id for one in listeners})
        for one in listeners:
            if (position := positions.get(one.caller.token_id)) is None:
                one.end(Ending.TOKEN_ENDED)
            elif position != one.position and not one.wants_fetches:
                one.position = position
                one.wake.set()

    def _tell_of_attempts(self, tx: Transaction) -> None:
        by_user = defaultdict(list)
        with self._lock:
            for one in self._listeners:
                if one.wants_fetches:
                    by_user[one.caller.user.id].append(one)
        if not by_user:
            self._attempts = None
        for user_id, feed_id in self._attempts.read(tx, by_user) if self._attempts else ():
            for one in by_user[user_id]:
                one.fetched.add(feed_id)
                one.wake.set()


def _closed(connections: list[socket.socket]) -> set[socket.socket]:
    """A client sends nothing after its request, so a connection that can be read has ended."""
    numbers, poller = {one: one.fileno() for one in connections}, select.poll()
    for number in {*numbers.values()} - {CLOSED}:
        poller.register(number, select.POLLIN)
    ended = {CLOSED, *(number for number, _ in poller.poll(0))}
    return {one for one, number in numbers.items() if number in ended}
