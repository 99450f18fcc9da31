"""Lists page by key, so that rows which come and go shift nothing."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Generic, TypeVar

from sqlalchemy import ColumnElement, Select, literal, tuple_

from models.base import inputs
from models.base.errors import BadInput
from models.base.packing import pack_text, unpack_text
from models.base.text.characters import storable
from models.base.times import EPOCH, MICROSECOND, microseconds

T = TypeVar("T")
AnySelect = Select[*tuple[Any, ...]]
Key = tuple[int | str | datetime, ...]

MAX_FIRST = 200


@dataclass(frozen=True)
class Stop:
    """How far a list has looked, when it gave up before its page was full."""

    at: datetime
    cursor: str
    is_start: bool  # of the page, which was filled from its end


@dataclass(frozen=True)
class Page(Generic[T]):
    rows: Sequence[T]
    has_next: bool
    cursor_of: Callable[[T], str]
    has_previous: bool = False
    count: Callable[[], int] | None = None  # of the entries on all pages; see `Database.page`
    stop: Stop | None = None


@dataclass(frozen=True)
class Window:
    """The first entries between two cursors, or the last."""

    size: int
    after: str | None = None
    in_usual_order: bool = True
    before: str | None = None
    from_end: bool = False


@dataclass(frozen=True)
class Keyset(Generic[T]):
    """The cursors of one kind of list. A cursor is refused by any other kind."""

    name: str
    types: tuple[type, ...]
    key_of: Callable[[T], Key]
    descends: bool = False  # in its usual order

    def cut(self, query: AnySelect, window: Window, *columns: ColumnElement[Any]) -> AnySelect:
        """The window's rows, and one beyond it. The columns are those of the key."""
        descends, key = self.descends == window.in_usual_order, tuple_(*columns)
        for name, cursor in (("after", window.after), ("before", window.before)):
            if cursor is not None:
                edge = position(self.read(cursor, name), columns)
                query = query.where(key < edge if descends == (name == "after") else key > edge)
        size = inputs.within("last" if window.from_end else "first", window.size, 1, MAX_FIRST)
        order = [column.desc() if descends != window.from_end else column for column in columns]
        return query.order_by(*order).limit(size + 1)

    def within(self, window: Window, rows: Sequence[T]) -> Page[T]:
        """From the rows of `cut`, in any order. A cursor is taken to have entries beyond it."""
        rows = sorted(rows, key=self.key_of, reverse=self.descends == window.in_usual_order)
        has_more = len(rows) > window.size
        if window.from_end:
            return Page(rows[-window.size :], window.before is not None, self.cursor_of, has_more)
        return Page(rows[: window.size], has_more, self.cursor_of, window.after is not None)

    def cursor_of(self, row: T) -> str:
        return self.cursor_at(self.key_of(row))

    def cursor_at(self, key: Key) -> str:
        parts = [microseconds(part) if isinstance(part, datetime) else part for part in key]
        return pack_text(json.dumps([self.name, *parts], separators=(",", ":")))

    def read(self, cursor: str, field: str = "after") -> Key:
        try:
            name, *key = json.loads(unpack_text(cursor))
            if name == self.name:
                return tuple(_part(kind, part) for kind, part in zip(self.types, key, strict=True))
        except (ValueError, TypeError, OverflowError, RecursionError):
            pass
        raise BadInput(field, "is not a cursor of this list. Pass one of its cursors unchanged.")


def position(values: Sequence[Any], columns: Sequence[ColumnElement[Any]]) -> ColumnElement[Any]:
    """Turn a row's key into a tuple that the key's columns can be compared with."""
    return tuple_(*map(literal, values, (column.type for column in columns)))


def _part(kind: type, part: Any) -> int | str | datetime:
    if kind is str and isinstance(part, str) and storable(part) == part:
        return part
    if kind is not str and type(part) is int and abs(part) <= inputs.MAX_ID:
        return EPOCH + part * MICROSECOND if kind is datetime else part
    raise ValueError(part)
