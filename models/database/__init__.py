"""Connections and transactions. All that differs between the two databases is in this package."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from models.database.backend import Backend, Transaction
from models.settings import Settings

__all__ = ["Clock", "Database", "Transaction"]

Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


class Database:
    """One per process, shared by its threads. It connects at first use, so it may be forked."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.now = clock
        self.backend = _backend(settings.database_url)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Each statement sees what was committed when it began, and waits for no writer."""
        with self.backend.reading() as connection:
            yield self.backend.transaction(connection, self.settings, self.now())

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Commits at the end. Keep it short, and open no second one inside it.

        To stay clear of deadlocks, lock in this order: a named lock, sources, users.
        """
        with self.backend.writing() as connection:
            tx = self.backend.transaction(connection, self.settings, self.now())
            yield tx
            tx.write_deferred()

    @contextmanager
    def write_counters(self) -> Iterator[Transaction]:
        """For the rate counters: written on each request, so never behind the worker's commits."""
        with self.backend.writing_counters() as connection:
            yield self.backend.transaction(connection, self.settings, self.now())

    def close(self) -> None:
        self.backend.close()


def _backend(url: str) -> Backend:
    # Imported here because loading psycopg takes a noticeable part of a command's start.
    if url.startswith("sqlite"):
        from models.database.sqlite import SqliteBackend

        return SqliteBackend(url)
    from models.database.postgres import PostgresBackend

    return PostgresBackend(url)
