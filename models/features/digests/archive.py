"""The lines of an archive for written digests, for schedules, and for preferences."""

from datetime import datetime
from typing import Any, Literal

from pydantic import AwareDatetime, Field
from sqlalchemy import insert, select

from models.base.errors import Conflict
from models.base.records import AccountRecord, Few, Short
from models.base.text.characters import storable
from models.base.times import clamped
from models.database import Database
from models.database.tables.job import JobStatus
from models.feature import AccountRecords, Importing
from models.features.digests import preferences, schedules
from models.features.digests.summaries import KEEP_READY
from models.features.digests.tables import summaries

digest = summaries.c
IS_WRITTEN = (digest.status == JobStatus.READY) & digest.uses_model


class Digest(AccountRecord):
    type: Literal["digest"] = "digest"
    created_at: AwareDatetime
    content: str = Field(max_length=1_000_000)
    article_count: int = Field(0, ge=0, lt=2**31)
    is_cut_off: bool = False
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    view: int | None = None


class Schedule(AccountRecord):
    type: Literal["schedule"] = "schedule"
    time: Short
    time_zone: Short
    weekdays: Few[int] | None = None
    instructions: Short | None = None
    language: Short | None = None
    view: int | None = None


class Preference(AccountRecord):
    type: Literal["preference"] = "preference"
    wants_more: bool
    title: Short
    text: Short
    created_at: AwareDatetime


def _view_of(into: Importing, key: int | None) -> int | None:
    if key is not None and key not in into.view_ids:
        raise Conflict("Its view was left behind.")
    return None if key is None else into.view_ids[key]


def _past(into: Importing, time: datetime) -> datetime:
    return clamped(time, into.db.now())


def _export_digests(db: Database, user_id: int, _url_of: object) -> list[Digest]:
    columns = digest["created_at", "content", "article_count", "is_cut_off", "since", "until"]
    query = select(*columns, digest.view_id.label("view")).order_by(digest.id)
    return [
        Digest(**row._asdict())
        for row in db.rows(query.where(digest.user_id == user_id, IS_WRITTEN))
    ]


def _restore_digest(into: Importing, record: Digest) -> None:
    content, theirs = storable(record.content), digest.user_id == into.user_id
    row: dict[str, Any] = record.model_dump(exclude={"type", "view"}) | {
        "content": content,
        "uses_model": True,
    }
    row |= {name: row[name] and _past(into, row[name]) for name in ("created_at", "since", "until")}
    row |= {"status": JobStatus.READY, "view_id": _view_of(into, record.view)}
    with into.db.write_for(into.user_id) as tx:
        if tx.count(summaries, theirs, digest.content == content):
            return
        if tx.count(summaries, theirs, IS_WRITTEN) > max(KEEP_READY, tx.settings.summaries_per_day):
            raise Conflict("The account has as many digests as are kept.")
        tx.run(insert(summaries).values(user_id=into.user_id, **row))


def _export_schedules(db: Database, user_id: int, _url_of: object) -> list[Schedule]:
    names = Schedule.model_fields.keys() - {"type", "view", "weekdays"}
    return [
        Schedule(
            **{name: getattr(row, name) for name in names},
            weekdays=[*map(int, row.weekdays)],
            view=row.view_id,
        )
        for row in schedules.listed(db, user_id)
    ]


def _restore_schedule(into: Importing, record: Schedule) -> None:
    plan = schedules.Plan(**record.model_dump(exclude={"type", "view"}))
    schedules.add(into.db, into.user_id, _view_of(into, record.view), plan)


def _export_preferences(db: Database, user_id: int, _url_of: object) -> list[Preference]:
    rows = reversed(preferences.listed(db, user_id))
    return [Preference.model_validate(row, from_attributes=True) for row in rows]


def _restore_preference(into: Importing, record: Preference) -> None:
    created_at = _past(into, record.created_at)
    preferences.add(into.db, into.user_id, record.wants_more, record.title, record.text, created_at)


DIGESTS = AccountRecords(Digest, _export_digests, _restore_digest)
SCHEDULES = AccountRecords(Schedule, _export_schedules, _restore_schedule)
PREFERENCES = AccountRecords(Preference, _export_preferences, _restore_preference)
