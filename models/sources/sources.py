"""Every user's sources, as admins see them."""

from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import func, select

from models.base import urls
from models.base.errors import NotFound
from models.base.paging import Keyset, Page, Window
from models.database import Database, columns_for
from models.database.tables import feeds, sources
from models.database.tables.source import FeedStatus, FetchErrorCode
from models.sources.addresses import IS_FETCHED
from models.sources.queue import schedule
from models.system import events


@dataclass(frozen=True)
class Source:
    id: int
    url: str
    status: FeedStatus
    error_code: FetchErrorCode | None
    error_message: str | None
    error_http_status: int | None
    attempts: int
    last_fetched_at: datetime | None
    subscriber_count: int


BY_ID = Keyset[Source]("sources", (int,), lambda source: (source.id,))
_SUBSCRIBERS = select(func.count()).where(feeds.c.source_id == sources.c.id).scalar_subquery()
QUERY = select(*columns_for(Source, sources, subscriber_count=_SUBSCRIBERS)).where(IS_FETCHED)


def page(db: Database, status: FeedStatus | None, window: Window) -> Page[Source]:
    query = QUERY if status is None else QUERY.where(sources.c.status == status)
    return db.page(Source, query, BY_ID, window, sources.c.id)


def reset(db: Database, admin_id: int, source_id: int) -> Source:
    with db.write() as tx:
        schedule.reset(tx, admin_id, source_id)
        if not (source := tx.first_as(Source, QUERY.where(sources.c.id == source_id))):
            raise NotFound("There is no source with this id.")
        detail = f"source {source_id} {urls.origin_of(source.url)}"
        events.record(tx, "source_reset", admin_id, detail)
        return source
