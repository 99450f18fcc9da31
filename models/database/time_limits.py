"""Stopping a request's statements once they have taken too long."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sqlalchemy.exc import DBAPIError

from models.base.errors import TooComplex
from models.database.backend import Transaction

TOO_LONG = (
    "The search took too long. Use fewer or longer prefixes and shorter phrases, or fewer searches"
    " in one request. Give a pattern a field, or a term such as after:30d beside it."
)
LOOK_EVERY_SECONDS = 0.1  # an interruption between two statements stops neither, so it is repeated


@dataclass
class Allowance:
    seconds: float = math.inf
    spent: float = 0  # by the transactions that have ended


_shared = ContextVar[Allowance | None]("allowance", default=None)
_running = WeakKeyDictionary[Transaction, Allowance]()
_started = WeakKeyDictionary[Transaction, float]()


@contextmanager
def shared() -> Iterator[None]:
    """The timed transactions inside draw on one allowance. Outside, each has its own."""
    token = _shared.set(Allowance())
    try:
        yield
    finally:
        _shared.reset(token)


def timed(tx: Transaction) -> Allowance:
    """From now on, the transaction raises `TooComplex` once the returned allowance is used up."""
    if tx not in _running:
        _running[tx] = _shared.get() or Allowance()
        tx.at_end.enter_context(_watching(tx, _running[tx]))
    return _running[tx]


def _is_used_up(tx: Transaction) -> bool:
    return _running[tx].spent + time.monotonic() - _started[tx] > _running[tx].seconds


def check(tx: Transaction) -> None:
    """Raise `TooComplex` if a timed transaction has no time left, for work between statements."""
    if _is_used_up(tx):
        raise TooComplex(TOO_LONG)


@contextmanager
def _watching(tx: Transaction, allowance: Allowance) -> Iterator[None]:
    has_ended, _started[tx] = threading.Event(), time.monotonic()

    def watch() -> None:
        while not has_ended.wait(LOOK_EVERY_SECONDS):
            if _is_used_up(tx):
                tx.interrupt()

    check(tx)
    watcher = threading.Thread(target=watch, name="time limit", daemon=True)
    watcher.start()
    try:
        yield
    except DBAPIError:
        if not _is_used_up(tx):
            raise
        raise TooComplex(TOO_LONG) from None
    finally:
        has_ended.set()
        watcher.join()  # or it could stop the connection's next user
        allowance.spent += time.monotonic() - _started[tx]
