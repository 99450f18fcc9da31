"""What each database has to provide."""

import json
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, nullcontext
from datetime import datetime
from functools import cache
from inspect import signature
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar, cast

import sqlalchemy as sa
from sqlalchemy import ColumnElement, Connection, Table

from models.base.expressions import Expression
from models.base.paging import AnySelect as AnySelect
from models.base.settings import Settings

T = TypeVar("T")
Values = Mapping[str, Any]
AnyRow = sa.Row[*tuple[Any, ...]]
Condition = ColumnElement[bool]

LOCK_ORDER = ("sources", "users")  # after any named lock, and each by ascending ID
_BUILT: dict[object, sa.Executable] = {}


def columns_for(
    record: Callable[..., object], *tables: Table, **computed: ColumnElement[Any]
) -> list[ColumnElement[Any]]:
    """The columns of a dataclass's fields: as computed, or from the first table with that name."""
    stored = {column.name: column for table in reversed(tables) for column in table.c}
    return [computed[n].label(n) if n in computed else stored[n] for n in field_names(record)]


def same_article(first: Table, second: Table) -> Condition:
    """Pair the rows of two tables that are about the same article of the same user."""
    return (first.c.article_id == second.c.article_id) & (first.c.user_id == second.c.user_id)


def from_row(record: Callable[..., T], row: AnyRow) -> T:
    """A record from those of the row's columns that are named as its fields."""
    return record(*map(row._mapping.__getitem__, field_names(record)))


@cache
def field_names(record: Callable[..., object]) -> list[str]:
    return list(signature(record).parameters)


class Transaction(ABC):
    json_array: str  # the name of the aggregate function

    def __init__(self, connection: Connection, settings: Settings, now: datetime) -> None:
        self.connection = connection
        self.settings = settings
        self.now = now
        self.after_commit: list[Callable[[Transaction, datetime], object]] = []
        self.at_end = ExitStack()  # left before the commit, or before the connection is given back
        # What is gathered for each function, which writes it all just before the commit.
        self.deferred = defaultdict[Callable[[Transaction, list[Any]], None], list[Any]](list)
        self._locked_names: set[str] = set()
        self._locked_rows: set[tuple[int, int]] = set()

    def write_deferred(self) -> None:
        for write, gathered in self.deferred.items():
            write(self, gathered)

    def run(self, statement: sa.Executable, values: Values | None = None) -> sa.CursorResult[Any]:
        return self.connection.execute(statement, values)

    def built_once(self, build: Callable[["Transaction"], sa.Executable]) -> sa.Executable:
        """Keep a statement with named parameters: to build one costs ten times as much as a run."""
        if (key := (type(self), build)) not in _BUILT:
            _BUILT[key] = build(self)
        return _BUILT[key]

    def rows(self, query: sa.Executable, values: Values | None = None) -> Sequence[AnyRow]:
        return self.run(query, values).all()

    def all_as(
        self, record: Callable[..., T], query: sa.Executable, values: Values | None = None
    ) -> list[T]:
        """Each row as a record, whose fields are taken from the columns of the same names.

        A row of a whole table needs no record: it has the fields of the class that declares it.
        """
        result = self.run(query, values)
        if hasattr(record, "__table__"):
            return cast(list[T], result.all())
        pick = itemgetter(*map(list(result.keys()).index, field_names(record)))
        return [record(*pick(row)) for row in result.all()]

    def first_as(self, record: Callable[..., T], query: sa.Executable) -> T | None:
        return next(iter(self.all_as(record, query)), None)

    def column(self, query: sa.Executable) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def integers(self, query: AnySelect) -> list[int]:
        """Read a long column in no order. As one value, it comes far quicker than as rows."""
        array = getattr(sa.func, self.json_array)(query.subquery().c[0])
        found: list[int] = json.loads(self.value(sa.select(sa.cast(array, sa.Text()))) or "[]")
        return found

    def pairs(self, query: sa.Executable, values: Values | None = None) -> dict[Any, Any]:
        return {row[0]: row[1] for row in self.rows(query, values)}

    def value(self, query: sa.Executable) -> Any:
        return self.run(query).scalar()

    def count(self, rows: sa.FromClause, *conditions: Condition) -> int:
        return int(self.value(sa.select(sa.func.count()).select_from(rows).where(*conditions)))

    def of_user(self, table: Table, user_id: int, ids: Collection[int]) -> Condition:
        """Select a user's rows for some articles, by the articles' index and not the user's."""
        return (self.unindexed(table.c.user_id) == user_id) & self.among(table.c.article_id, ids)

    def put(self, table: Table, row: Values, changes: Values) -> Any:
        """Build an INSERT that makes these changes instead, if the row's primary key is taken."""
        new = self.upsert(table).values(row)
        return new.on_conflict_do_update(index_elements=list(table.primary_key), set_=changes)

    def lock_name(self, name: str) -> None:
        """Wait for, then shut out, every transaction that locks the same name."""
        if name not in self._locked_names:
            assert not self._locked_rows, f"{name} is locked after rows, which can deadlock"
            self._locked_names.add(name)
            self._wait_for_name(name)

    def lock_rows(self, table: Table, ids: Collection[int]) -> None:
        """Keep other writers off these rows until the commit."""
        if new := self.note_locks(table, ids) if table.name in LOCK_ORDER else ids:
            self._wait_for_rows(table, new)

    def note_locks(self, table: Table, ids: Collection[int]) -> list[int]:
        """Check the order that rules out deadlocks, and return the rows that are not yet held.

        SQLite needs no locks, but checks too, so that any test finds a wrong order.
        """
        rank = LOCK_ORDER.index(table.name)
        new = {(rank, id_) for id_ in ids} - self._locked_rows
        if new and self._locked_rows:
            assert min(new) > max(self._locked_rows), f"{table.name} are locked out of order"
        self._locked_rows |= new
        return [id_ for _, id_ in new]

    def assert_name_locked(self, name: str) -> None:
        assert name in self._locked_names, f"the caller has to lock {name}"

    def assert_rows_locked(self, table: Table, ids: Iterable[int]) -> None:
        rank = LOCK_ORDER.index(table.name)
        assert all((rank, id_) in self._locked_rows for id_ in ids), f"lock the {table.name} first"

    def _wait_for_name(self, name: str) -> None:
        return

    def _wait_for_rows(self, table: Table, ids: Collection[int]) -> None:
        return

    def analyse(self) -> None:
        """Tell the planner of many new rows. SQLite's plans are meant to do without."""
        return

    def in_index_order(self) -> AbstractContextManager[None]:
        """Within a write: answer ORDER BY from an index, whatever the table's statistics say."""
        return nullcontext()

    @abstractmethod
    def among(self, column: ColumnElement[Any], values: Collection[int | str]) -> Condition:
        """`IN`, as one parameter however many the values."""

    @abstractmethod
    def among_named(self, column: ColumnElement[Any], name: str) -> Condition:
        """Like `among`, for a list that is given when the query is run."""

    @abstractmethod
    def upsert(self, table: Table) -> Any:
        """An INSERT that has `on_conflict_do_update` and `on_conflict_do_nothing`."""

    @abstractmethod
    def new_ids(self, table: Table, count: int) -> Sequence[int]:
        """Take ascending IDs that are never given out again."""

    @abstractmethod
    def last_id(self, table: Table) -> int:
        """The highest that was ever given out, or 0 if the table keeps no count."""

    @abstractmethod
    def set_last_id(self, table: Table, last: int) -> None: ...

    @abstractmethod
    def insert_many(self, table: Table, rows: Sequence[Values]) -> None:
        """All rows have the same keys. Column defaults do not apply."""

    @abstractmethod
    def update_many(self, table: Table, rows: Sequence[Values]) -> None:
        """All rows have the same keys, the table's primary key among them."""

    @abstractmethod
    def for_each(
        self, parents: Collection[int | str], query: Callable[[ColumnElement[Any]], AnySelect]
    ) -> AnySelect:
        """The rows of `query(parent)` for all parents, in no order, as one statement.

        The query has a LIMIT, reads one table, and selects at least its primary key.
        """

    @abstractmethod
    def unindexed(self, column: ColumnElement[T]) -> ColumnElement[T]:
        """The column, kept from a planner that would wrongly choose its index."""

    @abstractmethod
    def contains(self, text: ColumnElement[str], part: str) -> Condition:
        """Whether the text has this very part. Unlike LIKE, it knows no case and no wildcard."""

    @abstractmethod
    def epoch_seconds(self, time: ColumnElement[datetime]) -> ColumnElement[float]: ...

    @abstractmethod
    def index_words(self, words: Mapping[int, str]) -> None:
        """Make articles searchable by their space-separated words."""

    @abstractmethod
    def unindex_words(self, ids: Collection[int], words: Callable[[], Mapping[int, str]]) -> None:
        """`words` gives what the articles were indexed under, should the database need that."""

    @abstractmethod
    def having_words(self, words: Expression) -> AnySelect:
        """The IDs of the articles that match a tree of phrases; see `expressions.spelt`."""

    @abstractmethod
    def first_hits(self, hits: AnySelect, limit: int) -> list[int]:
        """Some of `having_words`, found through the search index."""

    @abstractmethod
    def hits_among(self, words: Expression, among: Sequence[int]) -> AnySelect:
        """Those of `having_words` that are among some documents, and maybe others between them."""

    @abstractmethod
    def is_hit(
        self, document: ColumnElement[int], words: Expression, among: Sequence[int] | None
    ) -> Condition:
        """A test for each row of a walk through another index. `among` has all that are tested."""

    @abstractmethod
    def interrupt(self) -> None:
        """From another thread, make the statement that is running fail."""


class Backend(ABC):
    transaction: type[Transaction]
    begin_snapshot: str  # the statement, for a connection from `reading`

    readers: sa.Engine
    most_readers: int  # connections that it opens

    def reading(self) -> AbstractContextManager[Connection]:
        return self.readers.connect()

    @abstractmethod
    def writing(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def writing_counters(self) -> AbstractContextManager[Connection]: ...

    @abstractmethod
    def migrating(self) -> AbstractContextManager[Connection]:
        """One transaction, which a second process that migrates waits for."""

    @abstractmethod
    def back_up(self, target: Path) -> None: ...

    @abstractmethod
    def close(self) -> None: ...
