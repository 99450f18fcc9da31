"""SQLite: many readers, one writer at a time, FTS5."""

import fcntl
import json
import os
import sqlite3
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO, Any, cast

import sqlalchemy as sa
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.exc import TimeoutError
from sqlalchemy.schema import CreateTable
from sqlalchemy.sql import operators
from sqlalchemy.sql.elements import UnaryExpression

from models.base.batches import batched
from models.base.errors import SetupError
from models.base.expressions import Expression, Phrase, has_prefix, has_words_in_a_row, spelt
from models.database.backend import AnySelect, Backend, Condition, T, Transaction, Values
from models.database.tables import rate_counters, tallies

OLDEST_VERSION = (3, 35)  # RETURNING
WAIT_SECONDS = 30
MIGRATION_WAIT_SECONDS = 3600
MAX_PARAMETERS = 32_000
FEW_LOOK_UPS = 2000
WRITING = (
    "journal_mode = WAL",
    "foreign_keys = ON",
    "synchronous = FULL",
    "cache_size = -8000",
    "temp_store = MEMORY",
    "journal_size_limit = 67108864",
)
COUNTING = ("journal_mode = WAL", "synchronous = NORMAL")
sequences = sa.table("sqlite_sequence", sa.column("name"), sa.column("seq"))
search_index = sa.table("article_search", sa.column("rowid"), sa.column("words"))


class SqliteTransaction(Transaction):
    json_array = "json_group_array"

    def among(self, column: sa.ColumnElement[Any], values: Collection[int | str]) -> Condition:
        return column.in_(sa.select(_each(values)))

    def among_named(self, column: sa.ColumnElement[Any], name: str) -> Condition:
        each = sa.func.json_each(sa.bindparam(name, type_=sa.JSON)).table_valued("value")
        return column.in_(sa.select(each.c.value))

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def new_ids(self, table: sa.Table, count: int) -> Sequence[int]:
        first = self.last_id(table) + 1
        if count:
            self.set_last_id(table, first + count - 1)
        return range(first, first + count)

    def last_id(self, table: sa.Table) -> int:
        return self.value(sa.select(sequences.c.seq).where(sequences.c.name == table.name)) or 0

    def set_last_id(self, table: sa.Table, last: int) -> None:
        raised = sa.update(sequences).where(sequences.c.name == table.name).values(seq=last)
        if not self.run(raised).rowcount:
            self.run(insert(sequences).values(name=table.name, seq=last))

    def insert_many(self, table: sa.Table, rows: Sequence[Values]) -> None:
        if rows:
            names = ", ".join(rows[0])
            self._with_values(f"INSERT INTO {table.name} ({names}) {{}}", self._stored(table, rows))

    def update_many(self, table: sa.Table, rows: Sequence[Values]) -> None:
        if rows:
            keys = table.primary_key.columns.keys()
            new = {name: f"v.column{n}" for n, name in enumerate(rows[0], start=1)}
            changes = ", ".join(f"{name} = {new[name]}" for name in new if name not in keys)
            same = " AND ".join(f"{table.name}.{key} = {new[key]}" for key in keys)
            statement = f"UPDATE {table.name} SET {changes} FROM ({{}}) AS v WHERE {same}"
            self._with_values(statement, self._stored(table, rows))

    def _stored(self, table: sa.Table, rows: Sequence[Values]) -> list[Sequence[Any]]:
        dialect = self.connection.dialect
        columns = []
        for name in rows[0]:
            convert = table.c[name].type.dialect_impl(dialect).bind_processor(dialect)
            values = [row[name] for row in rows]
            if convert:  # a column of times or flags mostly repeats a few values
                stored = {value: convert(value) for value in set(values)}
                values = [stored[value] for value in values]
            columns.append(values)
        return list(zip(*columns, strict=True))

    def _with_values(self, statement: str, rows: Sequence[Sequence[Any]]) -> None:
        """Not executemany, which gives up the GIL at each row and then queues for it."""
        if not rows:
            return
        placeholders = f"({', '.join('?' * len(rows[0]))})"
        step = MAX_PARAMETERS // len(rows[0])
        for part in batched(rows, step):
            self.connection.exec_driver_sql(
                statement.format("VALUES " + ", ".join([placeholders] * len(part))),
                tuple(value for row in part for value in row),
            )

    def for_each(
        self, parents: Collection[int | str], query: Callable[[sa.ColumnElement[Any]], AnySelect]
    ) -> AnySelect:
        # There is no LATERAL, but a subquery behind IN may refer to the parent.
        parent = _each(parents)
        wanted = query(parent)
        source = cast(sa.Table, wanted.columns_clause_froms[0])
        rowid: sa.ColumnElement[int] = sa.literal_column(f"{source.name}.rowid")
        rowids = wanted.with_only_columns(rowid).select_from(source)
        found = source.alias("found")
        chosen: Condition = sa.literal_column("found.rowid").in_(rowids.correlate(parent.table))
        columns = [found.c[name] for name in wanted.selected_columns.keys()]  # noqa: SIM118
        return sa.select(*columns).select_from(parent.table).join(found, chosen)

    def unindexed(self, column: sa.ColumnElement[T]) -> sa.ColumnElement[T]:
        return UnaryExpression(column, operator=operators.custom_op("+"), type_=column.type)

    def contains(self, text: sa.ColumnElement[str], part: str) -> Condition:
        return sa.func.instr(text, part) > 0

    def epoch_seconds(self, time: sa.ColumnElement[datetime]) -> sa.ColumnElement[float]:
        return (sa.func.julianday(time) - sa.func.julianday("1970-01-01")) * 86_400

    def index_words(self, words: Mapping[int, str]) -> None:
        self._with_values("INSERT INTO article_search (rowid, words) {}", sorted(words.items()))

    def unindex_words(self, ids: Collection[int], words: Callable[[], Mapping[int, str]]) -> None:
        # The index keeps no copy of the text, so it has to be told which words to forget.
        rows = [("delete", *row) for row in sorted(words().items())]
        self._with_values("INSERT INTO article_search (article_search, rowid, words) {}", rows)

    def having_words(self, words: Expression) -> AnySelect:
        query = spelt(words, _phrase, " AND ", " OR ", " NOT ")
        return sa.select(search_index.c.rowid).where(search_index.c.words.match(query))

    def first_hits(self, hits: AnySelect, limit: int) -> list[int]:
        return self.integers(hits.limit(limit))

    def hits_among(self, words: Expression, among: Sequence[int]) -> AnySelect:
        hits, rowid = self.having_words(words), search_index.c.rowid
        if isinstance(among, range):
            return hits.where(rowid.between(among.start, among.stop - 1))
        if len(among) <= FEW_LOOK_UPS and _suits_look_ups(words):
            return hits.where(self.among(rowid, among))
        return hits.where(rowid.between(min(among), max(among)))

    def is_hit(
        self, document: sa.ColumnElement[int], words: Expression, among: Sequence[int] | None
    ) -> Condition:
        # All hits are listed before the first test, and a common word has many.
        hits = self.hits_among(words, among) if among else self.having_words(words)
        return self.unindexed(document).in_(hits)

    def interrupt(self) -> None:
        cast(sqlite3.Connection, self.connection.connection.driver_connection).interrupt()


def _suits_look_ups(words: Expression) -> bool:
    """Asking about single documents spares comparing positions, but expands prefixes each time."""
    return has_words_in_a_row(words) and not has_prefix(words)


def _phrase(phrase: Phrase) -> str:
    return f'"{phrase.words}"' + "*" * phrase.is_prefix


def _each(values: Collection[int | str]) -> Any:
    return sa.func.json_each(json.dumps(list(values))).table_valued("value").c.value


class SqliteBackend(Backend):
    transaction = SqliteTransaction
    begin_snapshot = "BEGIN"
    most_readers = 16

    def __init__(self, url: str) -> None:
        if sqlite3.sqlite_version_info < OLDEST_VERSION:
            raise SetupError(f"Feedloom needs SQLite 3.35 or later, not {sqlite3.sqlite_version}.")
        self.path = Path(sa.make_url(url).database or "").resolve()
        if not os.access(self.path.parent, os.W_OK):
            raise SetupError(f"DATABASE_URL: {self.path.parent} is missing or not writable.")
        self.counters_path = Path(f"{self.path}-counters")
        self.readers = _engine(self.path, "query_only = ON", connections=self.most_readers)
        # A cached statement would keep its last parameters, which are whole articles.
        self.writer = _engine(self.path, *WRITING, statements=0)
        tables = (CreateTable(kept, if_not_exists=True) for kept in (rate_counters, tallies))
        setup = ";".join(str(creation.compile(self.writer)) for creation in tables)
        self.counters = _engine(self.counters_path, *COUNTING, setup=setup)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return _sole_writer(self.writer, self.path, WAIT_SECONDS)

    def writing_counters(self) -> AbstractContextManager[sa.Connection]:
        return _sole_writer(self.counters, self.counters_path, WAIT_SECONDS)

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        # Foreign keys stay off: rebuilding a table would otherwise delete its children.
        engine = _engine(self.path, "journal_mode = WAL")
        try:
            with _sole_writer(engine, self.path, MIGRATION_WAIT_SECONDS) as connection:
                yield connection
        finally:
            engine.dispose()

    def back_up(self, target: Path) -> None:
        if not self.path.is_file() or not self.path.stat().st_size:
            raise SetupError(f"There is no database at {self.path}. Check DATABASE_URL.")
        if target.exists() and target.samefile(self.path):
            raise SetupError(f"{target} is the database itself. Name another file.")
        unfinished = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            unfinished.touch(mode=0o600)
            with closing(sqlite3.connect(self.path, timeout=WAIT_SECONDS)) as connection:
                connection.execute("VACUUM INTO ?", [str(unfinished)])
            with unfinished.open("rb") as copy:
                os.fsync(copy.fileno())
            unfinished.rename(target)
        except (OSError, sqlite3.Error) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            raise SetupError(f"Could not copy {self.path} to {target}: {reason}.") from None
        finally:
            with suppress(OSError):
                unfinished.unlink()

    def close(self) -> None:
        for engine in (self.readers, self.writer, self.counters):
            engine.dispose()


def _engine(
    path: Path, *pragmas: str, connections: int = 1, statements: int = 128, setup: str = ""
) -> sa.Engine:
    def connect() -> sqlite3.Connection:
        with suppress(OSError):  # it exists, or SQLite is about to complain
            path.touch(0o600, exist_ok=False)  # it will hold password hashes and feeds' credentials
        connection = sqlite3.connect(
            path,
            timeout=WAIT_SECONDS,
            isolation_level=None,
            check_same_thread=False,
            cached_statements=statements,
        )
        connection.executescript("".join(f"PRAGMA {pragma};" for pragma in pragmas) + setup)
        return connection

    return sa.create_engine(
        "sqlite:///" + path.name,
        creator=connect,
        pool_size=connections,
        max_overflow=0,
        pool_use_lifo=True,
        hide_parameters=True,
    )


@contextmanager
def _sole_writer(engine: sa.Engine, path: Path, timeout: float) -> Iterator[sa.Connection]:
    """Writers of all processes take turns by a lock file.

    SQLite's own lock is polled too slowly for the web process to get in between a busy worker's
    commits. It is also released before the checkpoint, which in versions up to 3.51.2 can race
    with the next writer and corrupt the database.
    """
    deadline = time.monotonic() + timeout
    with open(f"{path}-lock", "a") as lock:
        # Whoever is next holds this, so a writer that has just committed cannot go again first.
        with open(f"{path}-next", "a") as next_in_line:
            _wait_for(next_in_line, deadline)
            _wait_for(lock, deadline)
        with engine.begin() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection


def _wait_for(lock: IO[str], deadline: float) -> None:
    while True:
        try:
            return fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() > deadline:
                raise TimeoutError("another process has been writing for too long") from None
            time.sleep(0.001)
