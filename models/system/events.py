"""A short audit trail. No detail holds more of a URL than its origin."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select

from models.base.paging import Keyset, Page, Window
from models.base.text.characters import storable
from models.database import Database, Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import events

KEEP_FOR = timedelta(days=90)
KEEP_AT_MOST = 100_000


@dataclass(frozen=True)
class Event:
    id: int
    type: str
    user_id: int | None
    detail: str | None
    created_at: datetime


NEWEST_FIRST = Keyset[Event]("events", (int,), lambda event: (event.id,), descends=True)


def record(tx: Transaction, kind: str, user_id: int | None, detail: str | None = None) -> None:
    tx.run(insert(events).values(type=kind, user_id=user_id, detail=detail, created_at=tx.now))


def latest(tx: Transaction, kind: str) -> Event | None:
    query = select(*columns_for(Event, events)).where(events.c.type == kind)
    return tx.first_as(Event, query.order_by(events.c.id.desc()).limit(1))


def page(db: Database, kind: str | None, window: Window) -> Page[Event]:
    query = select(*columns_for(Event, events)).where(*_of_kind(kind))
    with db.read() as tx:
        rows = tx.all_as(Event, NEWEST_FIRST.cut(query, window, events.c.id))
    return NEWEST_FIRST.within(window, rows)


def count(db: Database, kind: str | None) -> int:
    with db.read() as tx:
        return tx.count(events, *_of_kind(kind))


def _of_kind(kind: str | None) -> list[Condition]:
    return [] if kind is None else [events.c.type == storable(kind)]


def purge_old(tx: Transaction) -> None:
    newest = tx.value(select(func.max(events.c.id))) or 0
    old = (events.c.created_at < tx.now - KEEP_FOR) | (events.c.id <= newest - KEEP_AT_MOST)
    tx.run(delete(events).where(old))
