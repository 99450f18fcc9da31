"""Importing a file that was sent to the API."""

import json
from tempfile import TemporaryFile

from sqlalchemy.exc import IntegrityError

from fetcher.http.messages import RequestFlow
from fetcher.jobs.importing import cleaning, files
from fetcher.jobs.importing.turns import Turns
from fetcher.jobs.kind import Kind
from models.base.errors import UserError
from models.database import Database
from models.jobs.queue import Job
from models.workflows.archive import uploads
from models.workflows.archive.writer import Writer

_turns = Turns()


class _Withdrawn(Exception):
    """The worker is stopping, or the account is gone."""


def run(db: Database, job: Job) -> RequestFlow[None]:
    """It makes no request. A try that is cut short starts again, and adds what is missing."""
    yield from ()
    try:
        if uploads.is_waiting(db, job.subject_id):
            _import(db, job)
    except _Withdrawn:
        return
    except IntegrityError:
        if uploads.is_waiting(db, job.subject_id):  # else the account was deleted meanwhile
            raise
    uploads.discard_file(db, job.subject_id)


def _import(db: Database, job: Job) -> None:
    def note_progress() -> None:
        if not uploads.note_progress(db, job, writer.report):
            raise _Withdrawn

    keeps_all, problem = json.loads(job.details)["keeps_all"], None
    writer = Writer(db, job.owner_id, keeps_all, lambda _: pause())
    with TemporaryFile() as file:
        file.writelines(uploads.parts(db, job.subject_id))
        with _turns.taking(note_progress) as pause:
            try:
                writer.write(cleaning.cleaned(files.records_in(file, pause)))
            except UserError as error:
                problem = str(error)
    uploads.finish(db, job.subject_id, writer.report, problem)


KIND = Kind(
    run,
    max_tries=3,
    backoff=lambda *_: 60,
    lease=lambda _: uploads.LEASE.total_seconds(),
    on_failure=lambda tx, job, reason, _: uploads.give_up(tx, job.subject_id, reason),
    asks_publishers=False,
    at_once=16,
    per_user=1,
)
