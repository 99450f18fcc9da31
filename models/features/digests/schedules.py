"""Digests that are made at a time of day, each from where the last one ended."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import delete, insert, select, update

from models.base import inputs, times
from models.base.errors import BadInput, Conflict, NotFound
from models.database import Database, Transaction
from models.database.tables import users
from models.features.digests import summaries
from models.features.digests.summaries import DAY, Wishes
from models.features.digests.tables import SummarySchedule as SummarySchedule
from models.features.digests.tables import summary_schedules as schedules
from models.features.views.views import query_of_view

MAX_SCHEDULES, LONGEST_INSTRUCTIONS, LONGEST_LANGUAGE = 20, 1000, 50
EVERY_DAY = range(1, 8)
_TIME = re.compile(r"([01]?\d|2[0-3])[:.]([0-5]\d)", re.ASCII)
schedule = schedules.c


@dataclass(frozen=True)
class Plan:
    """A schedule as its user gives it, unchecked."""

    time: str
    time_zone: str
    weekdays: Collection[int] | None = None
    instructions: str | None = None
    language: str | None = None


def next_after(moment: datetime, at: str, zone: str, weekdays: str) -> datetime:
    """Return a schedule's next time. Pure.

    A time that a change of clocks skips comes that much later, and one that it repeats comes once.
    """
    place = ZoneInfo(zone)
    days = (moment.astimezone(place).date() + timedelta(days=n) for n in range(-1, 9))
    chosen = (day for day in days if str(day.isoweekday()) in weekdays)
    moments = (
        datetime.combine(day, time.fromisoformat(at), place).astimezone(UTC) for day in chosen
    )
    return next(later for later in moments if later > moment)


def _checked(plan: Plan) -> dict[str, str | None]:
    if not (clock := _TIME.fullmatch(plan.time.strip())):
        raise BadInput("time", "must be hours and minutes, from 00:00 to 23:59.")
    if not (zone := times.zones().get(plan.time_zone.strip().lower())):
        raise BadInput("timeZone", "must be the name of a zone, such as Europe/Paris.")
    days = {*(EVERY_DAY if plan.weekdays is None else plan.weekdays)}
    if not days or not days.issubset(EVERY_DAY):
        raise BadInput("weekdays", "must be one or more of 1, for Monday, to 7.")
    return {
        "time": f"{clock[1]:0>2}:{clock[2]}",
        "time_zone": zone,
        "weekdays": "".join(map(str, sorted(days))),
        "instructions": inputs.line("instructions", plan.instructions, LONGEST_INSTRUCTIONS),
        "language": inputs.line("language", plan.language, LONGEST_LANGUAGE),
    }


def listed(db: Database, user_id: int) -> list[SummarySchedule]:
    theirs = select(schedules).where(schedule.user_id == user_id)
    return db.all_as(SummarySchedule, theirs.order_by(schedule.id))


def add(db: Database, user_id: int, view_id: int | None, plan: Plan) -> SummarySchedule:
    """Add a schedule, or return the very same one if the user has it."""
    row = _checked(plan) | {"user_id": user_id, "view_id": view_id}
    with db.write_for(user_id) as tx:
        if view_id is not None:
            query_of_view(tx, user_id, view_id)
        same = select(schedules).where(*(schedule[name] == value for name, value in row.items()))
        if known := tx.first_as(SummarySchedule, same):
            return known
        if tx.count(schedules, schedule.user_id == user_id) >= MAX_SCHEDULES:
            raise Conflict(f"An account can have {MAX_SCHEDULES} schedules. Remove one first.")
        next_at = next_after(
            tx.now, *(str(row[name]) for name in ("time", "time_zone", "weekdays"))
        )
        new = insert(schedules).values(**row, next_at=next_at)
        return tx.all_as(SummarySchedule, new.returning(schedules))[0]


def remove(db: Database, user_id: int, schedule_id: int) -> None:
    theirs = delete(schedules).where(schedule.id == schedule_id, schedule.user_id == user_id)
    with db.write_for(user_id) as tx:
        if not tx.run(theirs).rowcount:
            raise NotFound("You have no schedule with this id.")


def start_due(db: Database) -> None:
    """Queue a digest for each schedule that is due, however many of its times have passed."""
    due = select(schedules).where(schedule.next_at <= db.now(), schedule.user_id == users.c.id)
    for plan in db.all_as(SummarySchedule, due.where(~users.c.is_deleted)):
        with db.write_for(plan.user_id) as tx:
            next_at = next_after(tx.now, plan.time, plan.time_zone, plan.weekdays)
            untaken = update(schedules).where(
                schedule.id == plan.id, schedule.next_at == plan.next_at
            )
            if tx.run(untaken.values(next_at=next_at, covered_until=tx.now)).rowcount:
                _start(tx, plan)


def _start(tx: Transaction, plan: SummarySchedule) -> None:
    """Past the model's daily limit, the digest has its topics and no text."""
    since = plan.covered_until or plan.next_at - DAY
    span = summaries.span_of(tx, plan.user_id, plan.view_id, since, tx.now)
    may_write = tx.settings.has_model and not summaries.wait_for_model(tx, plan.user_id)
    wishes = Wishes(plan.instructions, plan.language) if may_write else None
    summaries.add(tx, span, plan.view_id, 0, wishes)
