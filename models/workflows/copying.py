"""Copying a whole server into an empty database of either kind, in one transaction."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import reduce
from operator import add

from sqlalchemy import LargeBinary, String, Table, delete, func, select

from models.articles import indexing
from models.base.batches import batched
from models.base.errors import SetupError
from models.base.times import microseconds
from models.database import AnyRow, Database, Transaction
from models.database.migration import migrate
from models.database.tables import articles, metadata, sources, users
from models.feature import features

ROWS_AT_ONCE = 200
BYTES_AT_ONCE = 4 * 2**20
INDEXED_AT_ONCE = 20  # articles, whose words include full texts from another table
UNCOPIED = ("rate_counters", "tallies", "workers")  # they describe running processes


def copy(source: Database, target: Database, report: Callable[[str, int], None]) -> None:
    """Copy a database. `report` gets each table that was read back and found equal."""
    migrate(target)
    features()  # which declare tables too
    tables = [table for table in metadata.sorted_tables if table.name not in UNCOPIED]
    with source.snapshot() as moment, moment.read() as old:
        # Measured first, since PostgreSQL would end the target's transaction while that is idle.
        fetch_sizes = {table: _rows_that_fit(old, table) for table in tables}
        with target.write() as new:
            _copy(old, new, fetch_sizes, report)


def _copy(
    old: Transaction, new: Transaction, sizes: dict[Table, int], report: Callable[[str, int], None]
) -> None:
    """Copy the tables of `sizes`, in which each comes after those that it refers to."""
    new.lock_name("users")
    if new.count(users) or new.count(sources):
        raise SetupError("The target has accounts or feeds already. Give an empty database.")
    for table in reversed(sizes):  # such as its first settings
        new.run(delete(table))
    for table, fetch_size in sizes.items():
        count = sent = stored = 0
        for rows in _batches(old, table, fetch_size):
            count, sent = count + len(rows), sent + _checksum(rows)
            new.insert_many(table, [row._asdict() for row in rows])
            for part in batched(rows, INDEXED_AT_ONCE) if table is articles else ():
                new.index_words(indexing.as_indexed(old, [row.id for row in part]))
        for rows in _batches(new, table, fetch_size):
            stored += _checksum(rows)
            old.value(select(1))  # PostgreSQL ends a transaction that is idle for long
        if stored != sent:
            raise SetupError(f"The copy of {table.name} differs, so nothing was kept.")
        report(table.name, count)
    for table in (table for table in sizes if table.autoincrement_column is not None):
        # An ID whose row is gone must not be given out again.
        if last := max(old.last_id(table), old.value(select(func.max(table.c.id))) or 0):
            new.set_last_id(table, last)
    new.analyse()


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


def _checksum(rows: Sequence[AnyRow]) -> int:
    """Add up the rows' hashes, which gives the same in any order and from either database."""
    plain = ([microseconds(v) if isinstance(v, datetime) else v for v in row] for row in rows)
    return sum(int.from_bytes(hashlib.blake2b(repr(row).encode()).digest()) for row in plain)
