"""The one queue of background jobs. `fetcher.jobs` has what each kind does."""

import json
import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, delete, func, select, update

from models.database import AnySelect, Condition, Transaction, tables
from models.database.tables import global_settings, jobs
from models.database.tables.job import Job as Job
from models.jobs import hosts

PRIORITIES = AWAITED, ROUTINE = 0, 1  # whether a person is waiting for the job
DUE_AT_A_HOST = 20  # of one user; it can take about so many in a minute
KEEP_FOR = timedelta(days=2)
SCATTER = timedelta(minutes=1)
job, host = jobs.c, tables.hosts.c


@dataclass(frozen=True)
class NewJob:
    kind: str
    subject_id: int
    owner_id: int
    key: str  # a publisher's host name, or else a name with a space in it
    details: Mapping[str, Any] = field(default_factory=dict)
    priority: int = ROUTINE
    delay: timedelta = timedelta(0)


def add(tx: Transaction, new: Sequence[NewJob]) -> None:
    rows: list[dict[str, Any]] = [vars(n) | {"details": json.dumps(n.details)} for n in new]
    for row in rows:
        row |= {"tries": 0, "created_at": tx.now, "due_at": tx.now + row.pop("delay")}
    tx.insert_many(jobs, rows)


def put_off(tx: Transaction, keys: Collection[str], delay: timedelta, longest: timedelta) -> None:
    """Start the delay of the delayed jobs with these keys anew, unless they have waited long."""
    young = (tx.among(job.key, keys), job.created_at > tx.now - longest, _is_delayed(tx))
    unlocked = job.id.in_(select(job.id).where(*young).with_for_update(skip_locked=True))
    tx.run(update(jobs).where(unlocked).values(due_at=tx.now + delay))


def _is_delayed(tx: Transaction) -> Condition:
    return (job.tries == 0) & (job.due_at > tx.now) & job.key.contains(" ")


def behind(tx: Transaction, running: Job, most: int) -> list[Job]:
    """Return the first jobs that wait for the key of a running job, whether or not they are due."""
    waiting = select(jobs).where(job.key == running.key, job.lease_token.is_(None))
    return tx.all_as(Job, waiting.order_by(job.id).limit(most))


def cancel(tx: Transaction, key: str, *conditions: Condition) -> None:
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    tx.run(delete(jobs).where(job.key == key, *conditions))


def end_backoff(tx: Transaction, key: str) -> None:
    """Make the waiting jobs with this key due now."""
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    waiting = (job.key == key, job.lease_token.is_(None), job.due_at > tx.now)
    tx.run(update(jobs).where(*waiting).values(due_at=tx.now))
    tx.run(delete(tables.hosts).where(host.name == key, host.holder.is_(None)))


def about(kind: str, subject_id: int | ColumnElement[int], owner_id: int) -> Condition:
    return (job.kind == kind) & (job.owner_id == owner_id) & (job.subject_id == subject_id)


def holds(tx: Transaction, kind: str, subject_id: int, owner_id: int) -> bool:
    return bool(tx.count(jobs, about(kind, subject_id, owner_id)))


def put_first(tx: Transaction, kind: str, subject_id: int, owner_id: int) -> None:
    """A person has come to wait for a job of theirs, which now goes first."""
    waiting = select(job.id).where(about(kind, subject_id, owner_id), job.lease_token.is_(None))
    first = update(jobs).values(priority=AWAITED, due_at=tx.now)
    tx.run(first.where(job.id.in_(waiting.with_for_update(skip_locked=True))))


def due_times(kinds: Collection[str]) -> AnySelect:
    """A query for when the first job of each kind is due."""
    first = select(func.min(job.due_at))
    return select(*(first.where(job.kind == kind).label(kind) for kind in kinds))


def next_worth_a_wait(tx: Transaction) -> datetime | None:
    """When the next job is due that is only delayed, or that has failed while a person waits."""
    retrying = (job.priority == AWAITED) & (job.tries > 0) & job.lease_token.is_(None)
    at: datetime | None = tx.value(select(func.min(job.due_at)).where(retrying | _is_delayed(tx)))
    return at


def _ready(tx: Transaction, kind: str, priority: int, owner_id: ColumnElement[Any]) -> AnySelect:
    """A user's jobs that could start, as one range of an index."""
    is_taken = host.free_at > tx.now
    if priority != AWAITED:  # the others let a host's waiting feeds go first
        is_taken |= host.has_parked
    taken = select(host.name).where(host.name == job.key, is_taken)
    theirs = (job.kind == kind, job.owner_id == owner_id, job.priority == priority)
    is_ready = (job.due_at <= tx.now, taken.scalar_subquery().is_(None))
    return select(jobs).where(*theirs, *is_ready).order_by(job.due_at, job.id)


def ready_owners(tx: Transaction, kind: str) -> dict[int, int]:
    """The users with a job that could start, and its priority. It skips from owner to owner."""
    first = select(func.min(job.owner_id).label("id")).where(job.kind == kind)
    owners = first.cte(recursive=True)
    following = first.where(job.owner_id > owners.c.id).correlate(owners).scalar_subquery()
    owners = owners.union_all(select(following).select_from(owners).where(owners.c.id.is_not(None)))
    heads = (_ready(tx, kind, n, owners.c.id).with_only_columns(job.priority) for n in PRIORITIES)
    best = func.coalesce(*(head.limit(1).scalar_subquery() for head in heads))
    found = tx.pairs(select(owners.c.id, best))
    return {owner_id: priority for owner_id, priority in found.items() if priority is not None}


def ready(tx: Transaction, kind: str, owner_ids: Collection[int], each: int) -> list[Job]:
    """The first jobs of each user and priority that could start, in order."""

    def first(priority: int) -> AnySelect:
        return tx.for_each(owner_ids, lambda owner: _ready(tx, kind, priority, owner).limit(each))

    found = [claimed for priority in PRIORITIES for claimed in tx.all_as(Job, first(priority))]
    return sorted(found, key=lambda claimed: (claimed.priority, claimed.due_at, claimed.id))


def spread_backlogs(tx: Transaction, kinds: Collection[str]) -> None:
    """Put off a user's jobs at one host until it could take them, so claims need not skip them."""
    tx.lock_name(hosts.QUEUE_LOCK)
    place = func.row_number().over(partition_by=(job.key, job.owner_id), order_by=job.id)
    waiting = (job.kind.in_(kinds), job.due_at <= tx.now, job.lease_token.is_(None))
    due = select(job.id, place.label("place")).where(*waiting).subquery()
    spacing = timedelta(seconds=tx.settings.host_spacing_seconds)
    later = tx.rows(select(due).where(due.c.place > DUE_AT_A_HOST))
    tx.update_many(jobs, [{"id": id_, "due_at": tx.now + n * spacing} for id_, n in later])


def lease(tx: Transaction, ids: Collection[int], token: int, until: datetime) -> list[Job]:
    """Take the jobs until that time. The try counts now, in case it kills the worker."""
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    free = select(job.id).where(tx.among(job.id, ids)).with_for_update(skip_locked=True)
    leased = update(jobs).values(lease_token=token, due_at=until, tries=job.tries + 1)
    return tx.all_as(Job, leased.where(job.id.in_(free)).returning(jobs))


def _is_held(claimed: Job) -> Condition:
    return (job.id == claimed.id) & (job.lease_token == claimed.lease_token)


def finish(tx: Transaction, claimed: Job) -> bool:
    """False, here and in the next two, if the job was cancelled or its lease has passed on."""
    return bool(tx.run(delete(jobs).where(_is_held(claimed))).rowcount)


def renew(tx: Transaction, claimed: Job, until: datetime, *, has_progressed: bool) -> bool:
    """Lengthen a lease. Once a try has got further than the earlier ones, those do not count."""
    renewed = update(jobs).values(due_at=until, tries=1 if has_progressed else job.tries)
    return bool(tx.run(renewed.where(_is_held(claimed))).rowcount)


def keep_leases(tx: Transaction, running: Collection[Job], until: datetime) -> None:
    """Make the leases of running jobs, and any locks of their own keys, last until that time."""
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    tokens = {leased.lease_token or 0 for leased in running}
    are_running = tx.among(job.id, [leased.id for leased in running])
    held = select(job.id).where(are_running, tx.among(job.lease_token, tokens))
    unlocked = job.id.in_(held.with_for_update(skip_locked=True))
    tx.run(update(jobs).where(unlocked).values(due_at=until))
    keys = tx.among(host.name, [leased.key for leased in running if " " in leased.key])
    tx.run(update(tables.hosts).where(keys, tx.among(host.holder, tokens)).values(free_at=until))


def held_by(tx: Transaction, tokens: range) -> list[Job]:
    """Lock and return the jobs that were leased with these tokens. It reads the whole queue."""
    held = select(jobs).where(job.lease_token.between(tokens[0], tokens[-1]))
    return tx.all_as(Job, held.with_for_update(skip_locked=True))


def expire(tx: Transaction, tokens: range) -> None:
    """Make the jobs that these tokens hold due again, each in its old place.

    Jobs that had been tried before are scattered in time, so that a job which kills workers does
    not use up the tries of those that ran beside it.
    """
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    rows = []
    for lost in held_by(tx, tokens):
        due_at = lost.created_at if lost.tries == 1 else tx.now + SCATTER * random.random()
        rows.append({"id": lost.id, "due_at": due_at})
    tx.update_many(jobs, rows)


def put_back(tx: Transaction, claimed: Job, due_at: datetime, tries: int) -> bool:
    again = update(jobs).values(lease_token=None, due_at=due_at, tries=tries)
    return bool(tx.run(again.where(_is_held(claimed))).rowcount)


def purge_old(tx: Transaction) -> None:
    """Drop stale jobs. Age counts up to the last pruning, so days of downtime lose none."""
    if last := tx.value(select(global_settings.c.last_prune_at)):
        old = select(job.id).where(job.priority == ROUTINE, job.created_at < last - KEEP_FOR)
        tx.run(delete(jobs).where(job.id.in_(old.with_for_update(skip_locked=True))))
