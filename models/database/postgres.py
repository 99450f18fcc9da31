"""PostgreSQL: row locks, advisory locks, COPY and tsvector."""

import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, cast

import psycopg
import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, REGCLASS, TSQUERY, insert
from sqlalchemy.dialects.postgresql.base import PGDialect
from sqlalchemy.exc import DBAPIError

from models.base.errors import SetupError
from models.base.expressions import AllOf, AnyOf, Expression, Not, Phrase, has_words_in_a_row, spelt
from models.database.backend import AnySelect, Backend, Condition, T, Transaction, Values

search_index = sa.table(
    "article_search", sa.column("article_id"), sa.column("words"), sa.column("tail")
)
_NUMBERS, _TEXTS = ARRAY(sa.BigInteger()), ARRAY(sa.Text())
OLDEST_VERSION = 12  # MATERIALIZED
WAIT_SECONDS = 60  # for a connection of the pool
# A tsvector has so many positions, and keeps so many of each word. The words from where that ends
# are also stored as plain text, the document's tail, and a symbol among its words says so.
POSITIONS, MOST_USES = [f":{n} " for n in range(1, 2**14 - 2)], 255
NO_POSITION, HAS_TAIL = f":{2**14 - 1} ", "¶"
LONGEST_PHRASE = 1000  # words
# Without these, a server that vanished holds a thread for as long as the kernel retries.
CONNECTION_DEFAULTS = {
    "connect_timeout": "5",
    "keepalives_idle": "30",
    "keepalives_interval": "10",
    "keepalives_count": "3",
    "tcp_user_timeout": "60000",
    "application_name": "feedloom",
}
SESSION_SETTINGS = (
    "SET timezone = 'UTC';"
    "SET jit = off;"  # compiling costs more than any of our queries
    "SET idle_in_transaction_session_timeout = '60s'"  # a frozen process gives up its locks
)


class PostgresTransaction(Transaction):
    json_array = "json_agg"

    def _wait_for_rows(self, table: sa.Table, ids: Collection[int]) -> None:
        rows = sa.select(table.c.id).where(self.among(table.c.id, ids)).order_by(table.c.id)
        self.run(rows.with_for_update(key_share=True))

    def _wait_for_name(self, name: str) -> None:
        _lock_name(self.connection, name)

    def analyse(self) -> None:
        self.connection.exec_driver_sql("ANALYZE")

    @contextmanager
    def in_index_order(self) -> Iterator[None]:
        # Until it has analysed a large import, the planner expects a few rows and sorts them all.
        self.connection.exec_driver_sql("SET LOCAL enable_sort = off")
        yield
        self.connection.exec_driver_sql("SET LOCAL enable_sort = DEFAULT")

    def among(self, column: sa.ColumnElement[Any], values: Collection[int | str]) -> Condition:
        return column == sa.any_(_array(values)) if values else ~sa.true()

    def among_named(self, column: sa.ColumnElement[Any], name: str) -> Condition:
        is_number = isinstance(column.type, sa.Integer)
        return column == sa.any_(sa.bindparam(name, type_=_NUMBERS if is_number else _TEXTS))

    def upsert(self, table: sa.Table) -> Any:
        return insert(table)

    def new_ids(self, table: sa.Table, count: int) -> Sequence[int]:
        if not count:
            return []
        numbers = sa.select(sa.func.nextval(f"{table.name}_id_seq"))
        return sorted(self.column(numbers.select_from(sa.func.generate_series(1, count))))

    def last_id(self, table: sa.Table) -> int:
        return self.value(sa.select(sa.func.pg_sequence_last_value(_sequence(table)))) or 0

    def set_last_id(self, table: sa.Table, last: int) -> None:
        self.run(sa.select(sa.func.setval(_sequence(table), last)))

    def insert_many(self, table: sa.Table, rows: Sequence[Values]) -> None:
        if not rows:
            return
        names = list(rows[0])
        statement = f"COPY {table.name} ({', '.join(names)}) FROM STDIN (FORMAT BINARY)"
        try:
            with self._driver.cursor() as cursor, cursor.copy(statement) as copy:
                copy.set_types([_type_name(table.c[name]) for name in names])
                for row in rows:
                    copy.write_row([row[name] for name in names])
        except psycopg.Error as error:
            raise DBAPIError.instance(statement, None, error, psycopg.Error) from error

    def update_many(self, table: sa.Table, rows: Sequence[Values]) -> None:
        if not rows:
            return
        names, keys = list(rows[0]), table.primary_key.columns.keys()
        changes = ", ".join(f"{name} = v.{name}" for name in names if name not in keys)
        arrays = ", ".join(f"%s::{_type_name(table.c[name])}[]" for name in names)
        same = " AND ".join(f"t.{key} = v.{key}" for key in keys)
        self.connection.exec_driver_sql(
            f"UPDATE {table.name} t SET {changes}"
            f" FROM unnest({arrays}) AS v({', '.join(names)}) WHERE {same}",
            tuple([row[name] for row in rows] for name in names),
        )

    def for_each(
        self, parents: Collection[int | str], query: Callable[[sa.ColumnElement[Any]], AnySelect]
    ) -> AnySelect:
        parent = sa.func.unnest(_array(parents)).table_valued("value").render_derived()
        found = query(parent.c.value).correlate(parent).lateral()
        return sa.select(found).select_from(parent).join(found, sa.true())

    def unindexed(self, column: sa.ColumnElement[T]) -> sa.ColumnElement[T]:
        return sa.func.coalesce(column, column)

    def contains(self, text: sa.ColumnElement[str], part: str) -> Condition:
        return sa.func.strpos(text, part) > 0

    def epoch_seconds(self, time: sa.ColumnElement[datetime]) -> sa.ColumnElement[float]:
        return sa.func.date_part("epoch", time)

    def index_words(self, words: Mapping[int, str]) -> None:
        if words:
            self.connection.exec_driver_sql(
                "INSERT INTO article_search SELECT id, words::tsvector, tail"
                " FROM unnest(%s::bigint[], %b::text[], %b::text[]) AS v(id, words, tail)",
                (list(words), *map(list, zip(*map(_document, words.values()), strict=True))),
            )

    def unindex_words(self, ids: Collection[int], words: Callable[[], Mapping[int, str]]) -> None:
        self.run(sa.delete(search_index).where(self.among(search_index.c.article_id, ids)))

    def having_words(self, words: Expression) -> AnySelect:
        return sa.select(search_index.c.article_id).where(_has(words))

    def first_hits(self, hits: AnySelect, limit: int) -> list[int]:
        # Shown the LIMIT, the planner would scan the table in the hope of finishing early.
        return self.integers(sa.select(hits.cte().prefix_with("MATERIALIZED")).limit(limit))

    def hits_among(self, words: Expression, among: Sequence[int]) -> AnySelect:
        return self.having_words(words).where(self.among(search_index.c.article_id, among))

    def is_hit(
        self, document: sa.ColumnElement[int], words: Expression, among: Sequence[int] | None
    ) -> Condition:
        return self.having_words(words).where(search_index.c.article_id == document).exists()

    def interrupt(self) -> None:
        with suppress(psycopg.Error):  # the statement then fails by itself, or is stopped next time
            self._driver.cancel_safe()

    @property
    def _driver(self) -> psycopg.Connection[Any]:
        return cast(psycopg.Connection[Any], self.connection.connection.driver_connection)


@cache
def _type_name(column: sa.Column[Any]) -> str:
    name = column.type.compile(PGDialect()).lower()  # type: ignore[no-untyped-call]
    if name.startswith(("varchar", "text")):
        return "text"
    return "float8" if name == "float" else name


def _sequence(table: sa.Table) -> sa.ColumnElement[Any]:
    return sa.func.pg_get_serial_sequence(table.name, "id").cast(REGCLASS)


def _document(words: str) -> tuple[str, str | None]:
    """A tsvector as text, and the tail. PostgreSQL's own parser would cut some words again."""
    cut = words.split()
    parts = [NO_POSITION] * (2 * len(cut))
    parts[::2] = cut
    parts[1 : 2 * len(POSITIONS) : 2] = POSITIONS[: len(cut)]
    if (placed := _count_placed(cut)) == len(cut):
        return "".join(parts), None
    return "".join(parts) + HAS_TAIL, f" {' '.join(cut[max(0, placed - LONGEST_PHRASE) :])} "


def _count_placed(words: list[str]) -> int:
    """How many words at the start all keep their positions."""
    count = min(len(words), len(POSITIONS))
    if count <= MOST_USES or len(words) - len(set(words)) < MOST_USES:  # too few words recur
        return count
    for word, uses in Counter(words).items():
        if uses > MOST_USES:
            places = (place for place, other in enumerate(words) if other == word)
            count = min(count, next(islice(places, MOST_USES, None)))
    return count


def _has(words: Expression) -> Condition:
    def matches(query: str) -> Condition:
        return search_index.c.words.bool_op("@@")(sa.literal(query, sa.Text()).cast(TSQUERY))

    match words:
        case Not(part):
            return ~_has(part)
        case _ if not has_words_in_a_row(words):
            return matches(spelt(words, _phrase, " & ", " | ", " & !"))
        case AllOf(parts) | AnyOf(parts):
            return (sa.and_ if isinstance(words, AllOf) else sa.or_)(*map(_has, parts))
    assert isinstance(words, Phrase)
    spaced = f" {words.words}{' ' * (not words.is_prefix)}"
    in_tail = sa.func.strpos(search_index.c.tail, spaced) > 0
    anywhere = f"{HAS_TAIL} & {_phrase(words).replace('<->', '&')}"
    return matches(_phrase(words)) | matches(anywhere) & in_tail


def _phrase(phrase: Phrase) -> str:
    return f"({phrase.words.replace(' ', ' <-> ')}{':*' * phrase.is_prefix})"


def _array(values: Collection[int | str]) -> sa.ColumnElement[Any]:
    is_text = isinstance(next(iter(values), 0), str)
    return sa.literal(list(values), _TEXTS if is_text else _NUMBERS)


def _lock_name(connection: sa.Connection, name: str) -> None:
    key = zlib.crc32(f"feedloom {name}".encode())
    connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({key})")


class PostgresBackend(Backend):
    transaction = PostgresTransaction
    begin_snapshot = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"

    def __init__(self, url: str, connections: int) -> None:
        # Apart, so that writers who wait for a lock cannot take the readers' connections.
        self.most_readers = connections - connections // 2
        self.readers = _engine(url, "AUTOCOMMIT", self.most_readers)
        self.writers = _engine(url, "READ COMMITTED", connections // 2)

    def writing(self) -> AbstractContextManager[sa.Connection]:
        return self.writers.begin()

    def writing_counters(self) -> AbstractContextManager[sa.Connection]:
        return self.readers.connect()  # each write is one statement, on an unlogged table

    @contextmanager
    def migrating(self) -> Iterator[sa.Connection]:
        with self.writing() as connection:
            if (connection.dialect.server_version_info or ()) < (OLDEST_VERSION,):
                raise SetupError(f"Feedloom needs PostgreSQL {OLDEST_VERSION} or later.")
            _lock_name(connection, "migration")
            encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
            if encoding != "UTF8":
                raise SetupError(f"DATABASE_URL: the database must be in UTF8, not {encoding}.")
            yield connection

    def back_up(self, target: Path) -> None:
        raise SetupError(
            "`backup` copies SQLite databases. For PostgreSQL, run:"
            f' pg_dump --format=custom --file={target} "$DATABASE_URL"'
        )

    def close(self) -> None:
        self.readers.dispose()
        self.writers.dispose()


def _engine(url: str, isolation: str, connections: int) -> sa.Engine:
    parsed = sa.make_url(url)
    engine = sa.create_engine(
        parsed.set(query={**CONNECTION_DEFAULTS, **parsed.query}),
        # A prepared statement would keep the plan that suited its tables when they were empty.
        connect_args={"prepare_threshold": None, "client_encoding": "utf8"},
        isolation_level=isolation,
        pool_size=connections,
        max_overflow=0,
        pool_timeout=WAIT_SECONDS,
        pool_use_lifo=True,
        pool_pre_ping=True,
        hide_parameters=True,
    )

    @sa.event.listens_for(engine, "connect")
    def configure(connection: psycopg.Connection[Any], _: object) -> None:
        connection.execute(SESSION_SETTINGS)
        connection.commit()

    return engine
