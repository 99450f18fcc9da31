"""Copying a whole server into an empty database of either kind, in one transaction."""

import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import reduce
from operator import add

from sqlalchemy import LargeBinary, String, Table, delete, func, select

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
from models.feature import features

ROWS_AT_ONCE = 200
BYTES_AT_ONCE = 4 * 2**20
INDEXED_AT_ONCE = 20  # articles, whose words include full texts from another table


def _tables() -> list[Table]:
    """The tables to copy, each after those that it refers to."""
    features()  # which declare tables too
    return [t for t in metadata.sorted_tables if t not in (rate_counters, tallies, workers)]


def copy(source: Database, target: Database, report: Callable[[str, int], None]) -> None:
    """Copy a database. `report` gets each table that was read back and found equal."""
    migrate(target)
    with source.snapshot() as moment, moment.read() as old:
        # Measured first, since PostgreSQL would end the target's transaction while that is idle.
        fetch_sizes = {table: _rows_that_fit(old, table) for table in _tables()}
        _copy(old, target, fetch_sizes, report)


def _copy(
    old: Transaction,
    target: Database,
    fetch_sizes: Mapping[Table, int],
    report: Callable[[str, int], None],
) -> None:
    with target.write() as new:
        new.lock_name("users")
        if new.count(users) or new.count(sources):
            raise SetupError("The target has accounts or feeds already. Give an empty database.")
        for table in reversed(_tables()):  # such as its first settings
            new.run(delete(table))
        for table in _tables():
            sent = _Checksum()
            for rows in _batches(old, table, fetch_sizes[table]):
                sent.add(rows)
                new.insert_many(table, [row._asdict() for row in rows])
                if table is articles:
                    _index(old, new, [row.id for row in rows])
            stored = _Checksum()
            for rows in _batches(new, table, fetch_sizes[table]):
                stored.add(rows)
                old.value(select(1))  # PostgreSQL ends a transaction that is idle for long
            if vars(stored) != vars(sent):
                raise SetupError(f"The copy of {table.name} differs, so nothing was kept.")
            report(table.name, sent.rows)
        for table in (table for table in _tables() if table.autoincrement_column is not None):
            # An ID whose row is gone must not be given out again.
            if last := max(old.last_id(table), old.value(select(func.max(table.c.id))) or 0):
                new.set_last_id(table, last)
        new.analyse()


def _index(old: Transaction, new: Transaction, article_ids: Sequence[int]) -> None:
    for start in range(0, len(article_ids), INDEXED_AT_ONCE):
        new.index_words(indexing.as_indexed(old, article_ids[start : start + INDEXED_AT_ONCE]))


def _rows_that_fit(tx: Transaction, table: Table) -> int:
    """How many rows can be fetched at once, even if each is as large as the table's largest."""
    lengths = [
        func.coalesce(func.length(column), 0)
        for column in table.c
        if isinstance(getattr(column.type, "impl", column.type), String | LargeBinary)
    ]
    largest = tx.value(select(func.max(reduce(add, lengths)))) if lengths else None
    return max(1, min(ROWS_AT_ONCE, BYTES_AT_ONCE // (largest or 1)))


def _batches(tx: Transaction, table: Table, fetch_size: int) -> Iterator[Sequence[AnyRow]]:
    """The table's rows, in batches that end at a number of rows or of bytes."""
    batch, size = [], 0
    for row in tx.run(select(table).execution_options(yield_per=fetch_size)):
        batch.append(row)
        size += sum(len(value) for value in row if isinstance(value, str | bytes))
        if len(batch) >= ROWS_AT_ONCE or size >= BYTES_AT_ONCE:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


class _Checksum:
    """The same for the same rows, in any order and from either database."""

    def __init__(self) -> None:
        self.rows = self.total = 0

    def add(self, rows: Sequence[AnyRow]) -> None:
        self.rows += len(rows)
        for row in rows:
            plain = [microseconds(value) if isinstance(value, datetime) else value for value in row]
            self.total += int.from_bytes(hashlib.blake2b(repr(plain).encode()).digest())
