"""What a kind of job consists of, and how one try at a job is run and recorded."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from fetcher.http.messages import RequestFlow
from models.base.settings import Settings
from models.database import Database, Transaction
from models.jobs import hosts, queue
from models.jobs.queue import Job
from models.sources.failures import Failure, FailureKind

Save = Callable[[Transaction], object]  # writes a job's result, in the commit that ends the job
LONGEST_PAUSE = 60  # of a key after a failure, unless the other end asks for longer
STOPPED = "The worker stopped each time that it tried."


@dataclass
class JobFailed(Exception):
    reason: str
    is_transient: bool = True
    retry_after: float | None = None


@dataclass(frozen=True)
class Kind:
    """`run` yields requests, and returns what to save or raises `JobFailed`. Times are seconds."""

    run: Callable[[Database, Job], RequestFlow[Save | None]]
    max_tries: int
    backoff: Callable[[Settings, int], float]  # given the tries so far
    # A worker renews it. It is the wait after a try that met a bug or an outage of the database.
    lease: Callable[[Settings], float] = lambda _: 3600
    give_up_after: timedelta = queue.KEEP_FOR
    # Is given the reason, and whether the job has ended with it.
    on_failure: Callable[[Transaction, Job, str, bool], object] = lambda *_: None
    is_on: Callable[[Settings], bool] = lambda _: True
    asks_publishers: bool = True  # its key is then a host name, and its requests are spaced
    at_once: int = 16  # in one worker
    per_user: int = 8


def try_once(db: Database, kind: Kind, job: Job) -> RequestFlow[bool]:
    """Returns whether it worked."""
    try:
        if job.tries > kind.max_tries:
            raise JobFailed(STOPPED)
        outcome: Save | JobFailed | None = yield from kind.run(db, job)
    except JobFailed as failure:
        outcome = failure
    except Failure as failure:  # of a request
        outcome = JobFailed(failure.message, failure.kind is FailureKind.TRANSIENT)
    with db.write() as tx:
        if not kind.asks_publishers:
            tx.lock_name(hosts.QUEUE_LOCK)
        free_at = tx.now
        if isinstance(outcome, JobFailed):
            free_at = _record_failure(tx, kind, job, outcome)
        elif queue.finish(tx, job) and outcome:
            outcome(tx)
        if not kind.asks_publishers:
            hosts.release(tx, [hosts.Release(job.key, job.lease_token or 0, free_at)])
    return not isinstance(outcome, JobFailed)


def _record_failure(tx: Transaction, kind: Kind, job: Job, failure: JobFailed) -> datetime:
    """Returns when the next job with the same key may start."""
    asked, backoff = failure.retry_after or 0, kind.backoff(tx.settings, job.tries)
    expired_by = tx.now - kind.give_up_after
    is_spent = job.tries >= kind.max_tries or job.created_at <= expired_by
    is_last = is_spent or not failure.is_transient
    due_at = tx.now + timedelta(seconds=max(asked, backoff))
    if queue.finish(tx, job) if is_last else queue.put_back(tx, job, due_at, job.tries):
        kind.on_failure(tx, job, failure.reason, is_last)
    if not kind.asks_publishers:  # what waits behind it would only fail in the same way
        queue.cancel(tx, job.key, queue.job.created_at <= expired_by)
    pause = max(asked, min(backoff, LONGEST_PAUSE)) if failure.is_transient else 0
    return tx.now + timedelta(seconds=pause)
