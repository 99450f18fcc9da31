"""Copying a whole server into an empty database of either kind, in one transaction."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime

from sqlalchemy import Table, delete, func, select

from models.articles import indexing
from models.base.errors import SetupError
from models.base.times import microseconds
from models.database import Database, Transaction
from models.database.backend import AnyRow
from models.database.migration import migrate
from models.database.tables import (
    articles,
    metadata,
    rate_counters,
    sources,
    tallies,
    users,
    workers,
)

ROWS_AT_ONCE = 200
TABLES = [one for one in metadata.sorted_tables if one not in (rate_counters, tallies, workers)]
COUNTED = [one for one in TABLES if one.autoincrement_column is not None]


def copy(source: Database, target: Database, report: Callable[[str, int], None]) -> None:
    """`report` gets each table that was copied, read back and found equal, with its size."""
    migrate(target)
    with source.snapshot() as moment, moment.read() as old, target.write() as new:
        new.lock_name("users")
        if new.count(users) or new.count(sources):
            raise SetupError("The target has accounts or feeds already. Give an empty database.")
        for table in reversed(TABLES):  # such as its first settings
            new.run(delete(table))
        for table in TABLES:
            sent = _Checksum()
            for rows in _batches(old, table):
                sent.add(rows)
                new.insert_many(table, [row._asdict() for row in rows])
                if table is articles:
                    new.index_words(indexing.as_indexed(old, [row.id for row in rows]))
            stored = _Checksum()
            for rows in _batches(new, table):
                stored.add(rows)
                old.value(select(1))  # PostgreSQL ends a transaction that is idle for long
            if vars(stored) != vars(sent):
                raise SetupError(f"The copy of {table.name} differs, so nothing was kept.")
            report(table.name, sent.rows)
        for table in COUNTED:
            # An ID whose row is gone must not be given out again.
            if last := max(old.last_id(table), old.value(select(func.max(table.c.id))) or 0):
                new.set_last_id(table, last)
        new.analyse()


def _batches(tx: Transaction, table: Table) -> Iterator[Sequence[AnyRow]]:
    yield from tx.run(select(table).execution_options(yield_per=ROWS_AT_ONCE)).partitions()


class _Checksum:
    """The same for the same rows, in any order and from either database."""

    def __init__(self) -> None:
        self.rows = self.total = 0

    def add(self, rows: Sequence[AnyRow]) -> None:
        self.rows += len(rows)
        for row in rows:
            plain = [microseconds(one) if isinstance(one, datetime) else one for one in row]
            self.total += int.from_bytes(hashlib.blake2b(repr(plain).encode()).digest())
