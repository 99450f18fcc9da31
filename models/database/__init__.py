"""Connections and transactions. All that differs between the two databases is in this package."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from sqlalchemy import Column, Connection
from sqlalchemy.exc import DBAPIError

from models.base.database_errors import OUTAGES
from models.base.errors import TooComplex
from models.base.paging import Keyset, Page, Window
from models.base.settings import Settings
from models.database.backend import AnyRow as AnyRow
from models.database.backend import AnySelect as AnySelect
from models.database.backend import Backend, T
from models.database.backend import Condition as Condition
from models.database.backend import Transaction as Transaction
from models.database.backend import columns_for as columns_for
from models.database.backend import field_names as field_names
from models.database.backend import from_row as from_row
from models.database.backend import same_article as same_article
from models.database.tables import users

Clock = Callable[[], datetime]
system_clock: Clock = partial(datetime.now, UTC)


class Database:
    """One per process, shared by its threads. It connects at first use, so it may be forked."""

    def __init__(self, settings: Settings, clock: Clock = system_clock) -> None:
        self.settings = settings
        self.now = clock
        self.backend = _backend(settings)

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """Each statement sees what was committed when it began, and waits for no writer."""
        with self.backend.reading() as connection, self._begun(connection) as tx:
            yield tx

    @contextmanager
    def _begun(self, connection: Connection) -> Iterator[Transaction]:
        tx = self.backend.transaction(connection, self.settings, self.now())
        with tx.at_end:
            yield tx

    def snapshot(self) -> AbstractContextManager["Database"]:
        """For one thread: a database whose reads all see the moment of the first."""
        return closing(_Snapshot(self))

    @contextmanager
    def write(self, lock: str | None = None) -> Iterator[Transaction]:
        """Commit at the end, under a named lock if given. Keep it short, and nest no other."""
        with self.backend.writing() as connection, self._begun(connection) as tx:
            if lock:
                tx.lock_name(lock)
            yield tx
            tx.write_deferred()
        committed_at = self.now()
        for follow_up in tx.after_commit:
            with suppress(*OUTAGES), self.write() as later:  # the first has succeeded regardless
                follow_up(later, committed_at)

    @contextmanager
    def write_for(self, user_id: int) -> Iterator[Transaction]:
        """Start a write by locking a user, as any change to what they own has to."""
        with self.write() as tx:
            tx.lock_rows(users, [user_id])
            yield tx

    def page(
        self, record: type[T], query: AnySelect, order: Keyset[T], window: Window, *key: Column[Any]
    ) -> Page[T]:
        """Read a page of a query's records. The whole list is counted only when that is asked."""
        rows = self.all_as(record, order.cut(query, window, *key))
        return replace(order.within(window, rows), count=partial(self.count, query))

    def rows(self, query: AnySelect) -> Sequence[AnyRow]:
        """Run a query by itself, as the next methods do too."""
        with self.read() as tx:
            return tx.rows(query)

    def all_as(self, record: Callable[..., T], query: AnySelect) -> list[T]:
        with self.read() as tx:
            return tx.all_as(record, query)

    def first_as(self, record: Callable[..., T], query: AnySelect) -> T | None:
        return next(iter(self.all_as(record, query)), None)

    def column(self, query: AnySelect) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def count(self, query: AnySelect) -> int:
        with self.read() as tx:
            return tx.count(query.subquery())

    @contextmanager
    def write_counters(self) -> Iterator[Transaction]:
        """For the rate counters: written on each request, so never behind the worker's commits."""
        with self.backend.writing_counters() as connection:
            yield self.backend.transaction(connection, self.settings, self.now())

    def close(self) -> None:
        self.backend.close()


class _Snapshot(Database):
    def __init__(self, db: Database) -> None:
        self.settings, self.now, self.backend = db.settings, db.now, db.backend
        self._connection: Connection | None = None
        self._held = ExitStack()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        try:
            if self._connection is None:
                self._connection = self._held.enter_context(self.backend.reading())
                self._connection.exec_driver_sql(self.backend.begin_snapshot)
            with self._begun(self._connection) as tx:
                yield tx
        except (DBAPIError, TooComplex):
            self.close()  # the transaction is spoilt, so a later read starts another
            raise

    def close(self) -> None:
        self._connection = None
        self._held.close()


def _backend(settings: Settings) -> Backend:
    # Imported here because loading psycopg takes a noticeable part of a command's start.
    if (url := settings.database_url).startswith("sqlite"):
        from models.database.sqlite import SqliteBackend

        return SqliteBackend(url)
    from models.database.postgres import PostgresBackend

    return PostgresBackend(url, settings.database_connections)
