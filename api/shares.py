"""Sharing a web process, so that no user, signed-out client or public feed can hold up the rest.

A few requests are worked on at once, each in a slot. A request gives its slot up while it waits for
its client, but keeps its place, of which each party has only a few. So a party that does not read
its replies holds a bounded amount of memory, and delays only its own further requests.
"""

import threading
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, current_app, request
from werkzeug.wsgi import ClosingIterator

from api import credentials
from api.pacing import PacedSocket
from api.server import ORDINARY_THREADS
from models.base.errors import RateLimited
from models.database import Database

PLACES = ORDINARY_THREADS // 2  # of each party, if the database has the connections
WAITING_ROOM = 512  # requests that wait for a place, each on a thread
LONGEST_WAIT, RETRY_SECONDS = 60, 10
# These must answer whatever else comes from the same address, and they need no look at a token.
APART = ("dashboard", "monitoring")


@dataclass
class _Party:
    places: threading.Semaphore
    requests: int = 0  # with a place, or waiting for one


class Shares:
    """WSGI middleware, for a server that has threads to spare."""

    def __init__(self, app: WSGIApplication) -> None:
        self._app = app
        self._slots = threading.Semaphore(ORDINARY_THREADS)
        self._parties: dict[str, _Party] = {}
        self._waiting = 0
        self._lock = threading.Lock()  # for the two above

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        connection = environ.get("gunicorn.socket")

        def admit(parties: Iterable[str]) -> None:
            for name in parties:
                held.enter_context(self._place(name, connection))
            if isinstance(connection, PacedSocket):
                held.enter_context(connection.allowing_waits(self.without_slot))

        environ["feedloom.admit"], held = admit, ExitStack()
        environ["feedloom.shares"] = self
        try:
            held.enter_context(self._slots)
            body = self._app(environ, start_response)
        except BaseException:
            held.close()
            raise
        if environ.get("feedloom.is_stream"):  # streams have limits of their own
            held.close()
            if isinstance(connection, PacedSocket):
                held.enter_context(connection.allowing_waits(nullcontext))
        return ClosingIterator(body, held.close)

    @contextmanager
    def turn(self, party: str) -> Iterator[None]:
        with self._slots, self._place(party):
            yield

    @contextmanager
    def without_slot(self) -> Iterator[None]:
        self._slots.release()
        try:
            yield
        finally:
            self._slots.acquire()

    @contextmanager
    def _place(self, name: str, connection: object = None) -> Iterator[None]:
        with self._counted(name) as party:
            if not (party.places.acquire(blocking=False) or self._wait_for(party, connection)):
                raise RateLimited("Earlier requests are still being answered.", RETRY_SECONDS)
            try:
                yield
            finally:
                party.places.release()

    def _wait_for(self, party: _Party, connection: object) -> bool:
        """Take a place when one is free, unless that is too late or the client has given up."""
        with self.without_slot():
            has_place = party.places.acquire(timeout=LONGEST_WAIT)
        if has_place and isinstance(connection, PacedSocket) and connection.has_hung_up:
            party.places.release()
            return False
        return has_place

    @contextmanager
    def _counted(self, name: str) -> Iterator[_Party]:
        """Count a party's request. It may fill half of the waiting room that others have left."""
        places: int = current_app.extensions["feedloom.places"]
        with self._lock:
            if not (party := self._parties.get(name)):
                party = self._parties[name] = _Party(threading.Semaphore(places))
            if party.requests - places >= WAITING_ROOM - self._waiting:
                raise RateLimited("Too many requests at once.", RETRY_SECONDS)
            self._waiting += party.requests >= places
            party.requests += 1
        try:
            yield party
        finally:
            with self._lock:
                party.requests -= 1
                self._waiting -= party.requests >= places
                if not party.requests:
                    del self._parties[name]


def waiting() -> AbstractContextManager[None]:
    """Give the request's slot up while it waits for another server, the worker or its client."""
    shares: Shares | None = request.environ.get("feedloom.shares")
    return shares.without_slot() if shares else nullcontext()


def as_request_of(email: str) -> AbstractContextManager[None]:
    """Take a slot and a place, for work that a stream's client asks for."""
    shares: Shares | None = request.environ.get("feedloom.shares")
    return shares.turn(_user(email)) if shares else nullcontext()


def register(app: Flask, db: Database) -> None:
    # A slow search holds its connection throughout, so one party must not be able to hold all.
    app.extensions["feedloom.places"] = max(1, min(PLACES, db.backend.most_readers - 1))

    @app.before_request
    def take_places() -> None:
        if admit := request.environ.get("feedloom.admit"):
            admit(_parties(db))


def admit_late(db: Database, email: str) -> None:
    """Take a place of the user's, for a request whose credentials were in its body."""
    if (admit := request.environ.get("feedloom.admit")) and not credentials.presumed_user(db):
        admit([_user(email)])


def _user(email: str) -> str:
    return f"user {email}"


def _parties(db: Database) -> list[str]:
    """Whose shares a request counts against. Its sender comes first, so no two wait in a ring."""
    if request.blueprint in APART:
        return [f"{request.blueprint} {credentials.client()}"]
    email = credentials.presumed_user(db)
    parties = [_user(email) if email else f"client {credentials.client()}"]
    if request.blueprint == "public" and request.view_args:
        parties.append(f"feed {request.view_args['file'].partition('.')[0]}")
    return parties
