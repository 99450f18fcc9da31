"""Runs errands, one request to a task, and tells the loop how each is getting on."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

from fetcher.http import failures
from fetcher.http.budget import Share
from fetcher.http.client import Client, Interrupted
from fetcher.http.messages import Errand, Failure, Reply, Request
from fetcher.page_images import PageImage
from fetcher.polling.outcomes import Attempt
from models import telemetry, urls
from models.database import Database
from models.polling.leases import Lease
from models.service.blocklist import Blocklist

Result = Attempt | PageImage
LONGEST_WAIT = 0.5  # for a slot


class Stage(Enum):
    WAITING = auto()  # for its next host, on no thread
    REQUESTING = auto()  # or about to, when a slot comes free
    READING = auto()  # the reply; its host and its slot are free again
    RECORDING = auto()


@dataclass(eq=False)
class Job:
    errand: Errand[Result | None]
    share: Share
    host: str  # of the next or current request
    host_token: int
    lease: Lease | None = None
    stage: Stage = Stage.REQUESTING
    request: Request | None = None  # None until the errand has started
    waits_since: float = 0


@dataclass(frozen=True, slots=True)
class Answered:
    job: Job
    at: datetime
    seconds: float | None  # None: nothing was sent
    reply: Reply | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class GoesOn:
    job: Job
    request: Request


@dataclass(frozen=True, slots=True)
class Ended:
    job: Job
    result: Result | None


News = Answered | GoesOn | Ended


class Pool:
    def __init__(self, db: Database, size: int, tell: Callable[[News], None]) -> None:
        self.blocklist = Blocklist()
        self._now = db.now
        self._tell = tell
        self._client = Client(db.settings)
        self._threads = ThreadPoolExecutor(size, thread_name_prefix="fetch")
        self._slots = threading.Semaphore(db.settings.threads)  # one for each request under way
        # A host's lock outlasts a request only by the spacing.
        self._patience = min(LONGEST_WAIT, db.settings.host_spacing_seconds or LONGEST_WAIT)

    def start(self, job: Job) -> None:
        """The job holds its host."""
        job.stage = Stage.REQUESTING
        self._threads.submit(self._advance, job)

    def interrupt(self) -> None:
        self._client.close()
        self._threads.shutdown(wait=False)

    def _advance(self, job: Job) -> None:
        try:
            request = job.request or next(job.errand)
            if self._slots.acquire(timeout=self._patience):
                request = self._exchange(job, request)
            else:
                self._tell(Answered(job, self._now(), None))
            self._tell(GoesOn(job, request))
        except StopIteration as end:
            self._tell(Ended(job, end.value))
        except Interrupted:
            self._tell(Ended(job, None))
        except BaseException as error:  # a panic in a Rust library is no Exception
            telemetry.report(error, "fetching", source=job.lease.id if job.lease else 0)
            bug = failures.internal("Reading this feed ran into a bug")
            self._tell(Ended(job, Attempt(job.lease, bug) if job.lease else None))

    def _exchange(self, job: Job, request: Request) -> Request:
        """Returns the errand's next request."""
        try:
            reply = self._send(job, request)
        except Failure as failure:
            return job.errand.throw(failure)
        return job.errand.send(reply)

    def _send(self, job: Job, request: Request) -> Reply:
        """Frees the slot and the host, however it ends."""
        started, reply = None, None
        try:
            if domain := self.blocklist.covering(urls.host_of(request.url)):
                raise failures.Blocked(domain)
            started = time.monotonic()
            with telemetry.span("download", origin=urls.origin_of(request.url)):
                reply = self._client.send(request, job.share)
            return reply
        finally:
            self._slots.release()
            self._tell(Answered(job, self._now(), started and time.monotonic() - started, reply))
