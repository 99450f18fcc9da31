"""A short audit trail. No detail holds more of a URL than its origin."""

from datetime import timedelta

from sqlalchemy import delete, func, insert, select

from models.base.paging import Keyset, Page, Window
from models.base.text.characters import storable
from models.database import Database, Transaction
from models.database.tables import events
from models.database.tables.system import Event as Event

KEEP_FOR = timedelta(days=90)
KEEP_AT_MOST = 100_000


NEWEST_FIRST = Keyset[Event]("events", (int,), lambda event: (event.id,), descends=True)


def record(tx: Transaction, kind: str, user_id: int | None, detail: str | None = None) -> None:
    tx.run(insert(events).values(type=kind, user_id=user_id, detail=detail, created_at=tx.now))


def latest(tx: Transaction, kind: str) -> Event | None:
    query = select(events).where(events.c.type == kind)
    return tx.first_as(Event, query.order_by(events.c.id.desc()).limit(1))


def page(db: Database, kind: str | None, window: Window) -> Page[Event]:
    of_kind = [] if kind is None else [events.c.type == storable(kind)]
    return db.page(Event, select(events).where(*of_kind), NEWEST_FIRST, window, events.c.id)


def purge_old(tx: Transaction) -> None:
    newest = tx.value(select(func.max(events.c.id))) or 0
    old = (events.c.created_at < tx.now - KEEP_FOR) | (events.c.id <= newest - KEEP_AT_MOST)
    tx.run(delete(events).where(old))
