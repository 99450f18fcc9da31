"""Files to import: stored by the API, and read by the worker, which has the sanitiser."""

import json
from collections.abc import Iterator
from dataclasses import asdict, replace
from datetime import timedelta
from itertools import count
from typing import IO, Any

from sqlalchemy import delete, exists, insert, select, update

from models.base.errors import Conflict
from models.database import Database, Transaction
from models.database.tables import jobs, upload_parts, uploads, users
from models.database.tables.job import JobStatus
from models.jobs import queue
from models.jobs.queue import Job, NewJob
from models.workflows.archive.report import Report

MAX_BYTES = 512 * 2**20
PART_BYTES = 2**20
KEEP_FOR = timedelta(days=7)
LEASE = timedelta(minutes=5)
upload, part = uploads.c, upload_parts.c


def refuse_if_busy(tx: Transaction, user_id: int) -> None:
    if tx.count(jobs, jobs.c.kind == "import", jobs.c.owner_id == user_id):
        raise Conflict("Your last file is still being imported. Wait for that to end.")


def add(db: Database, user_id: int, file: IO[bytes], keeps_all: bool) -> None:
    """Start an upload, which takes the place of the user's last upload."""
    with db.write_for(user_id) as tx:
        refuse_if_busy(tx, user_id)
        tx.run(delete(uploads).where(upload.user_id == user_id))
        new = insert(uploads).values(
            user_id=user_id, status=JobStatus.PENDING, report=_stored(Report()), created_at=tx.now
        )
        id_ = tx.value(new.returning(upload.id))
    for number, content in enumerate(iter(lambda: file.read(PART_BYTES), b"")):
        with db.write() as tx:
            _hold(tx, user_id, id_)
            tx.run(insert(upload_parts).values(upload_id=id_, number=number, content=content))
    with db.write() as tx:
        _hold(tx, user_id, id_)
        details = {"keeps_all": keeps_all}
        queue.add(tx, [NewJob("import", id_, user_id, f"import {id_}", details, queue.AWAITED)])


def _hold(tx: Transaction, user_id: int, upload_id: int) -> None:
    tx.lock_rows(users, [user_id])
    if not tx.count(uploads, upload.id == upload_id):
        raise Conflict("You have sent another file meanwhile.")


def latest(db: Database, user_id: int) -> dict[str, Any] | None:
    """Return the user's last upload, unless it broke off. It is pending until another may come."""
    is_queued = exists().where(queue.about("import", upload.id, user_id)).label("is_queued")
    with db.read() as tx:
        for row in tx.rows(select(uploads, is_queued).where(upload.user_id == user_id)):
            if row.is_queued or row.status is not JobStatus.PENDING:
                status, error = (
                    (JobStatus.PENDING, None) if row.is_queued else (row.status, row.error)
                )
                return {"status": status, "error": error, **json.loads(row.report)}
    return None


def parts(db: Database, upload_id: int) -> Iterator[bytes]:
    theirs = select(part.content).where(part.upload_id == upload_id)
    for number in count():
        if not (found := db.column(theirs.where(part.number == number))):
            return
        yield found[0]


def note_progress(db: Database, job: Job, report: Report) -> bool:
    """Store the report and renew the lease. False if the job was given back or its account went."""
    stored = _stored(replace(report, rejected=[]))
    with db.write() as tx:
        noted = update(uploads).where(upload.id == job.subject_id).values(report=stored)
        is_held = queue.renew(tx, job, tx.now + LEASE, has_progressed=report.articles_added > 0)
        return is_held and bool(tx.run(noted).rowcount)


def discard_file(db: Database, upload_id: int) -> None:
    """Delete an upload's file a part at a time, so that other writers do not wait."""
    numbers = db.column(select(part.number).where(part.upload_id == upload_id))
    for number in numbers:
        with db.write() as tx:
            tx.run(delete(upload_parts).where(part.upload_id == upload_id, part.number == number))


def finish(db: Database, upload_id: int, report: Report, error: str | None) -> None:
    status = JobStatus.FAILED if error else JobStatus.READY
    stored = _stored(report)
    with db.write() as tx:
        ended = update(uploads).where(upload.id == upload_id)
        tx.run(ended.values(status=status, error=error, report=stored))


def is_waiting(db: Database, upload_id: int) -> bool:
    return db.column(select(upload.status).where(upload.id == upload_id)) == [JobStatus.PENDING]


def give_up(tx: Transaction, upload_id: int, reason: str) -> None:
    waiting = update(uploads).where(upload.id == upload_id, upload.status == JobStatus.PENDING)
    tx.run(waiting.values(status=JobStatus.FAILED, error=reason))
    tx.run(delete(upload_parts).where(part.upload_id == upload_id))


def _stored(report: Report) -> str:
    return json.dumps(asdict(report))


def purge_old(tx: Transaction) -> None:
    tx.run(delete(uploads).where(upload.created_at < tx.now - KEEP_FOR))
