"""Runs request flows, one request at a time, and tells the loop how each is getting on."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum, auto

from fetcher.http import failures
from fetcher.http.budget import Budget, Share
from fetcher.http.client import Client, Interrupted, for_operator
from fetcher.http.messages import Reply, Request, RequestFlow
from models.base import telemetry, urls
from models.base.database_errors import OUTAGES
from models.base.threads import Threads
from models.database import Database
from models.sources.blocklist import Blocklist
from models.sources.failures import Blocked, Failure
from models.sources.queue.leases import Lease
from models.workflows.attempts.outcomes import Attempt

LONGEST_WAIT = 0.5  # for a slot
BODY_BUDGET = 16 * 2**20


class Stage(IntEnum):  # counted at every event, and a plain Enum hashes slowly
    WAITING = auto()  # for its next host, on no thread
    REQUESTING = auto()  # or about to, when a slot comes free
    READING = auto()  # the reply; its host and its slot are free again
    RECORDING = auto()


@dataclass(eq=False)
class Task:
    """A request flow that is under way."""

    flow: RequestFlow[Attempt | None]
    host: str  # of the next or current request
    host_token: int
    is_spaced: bool = True  # each request waits for its host's turn
    is_awaited: bool = False  # by a person, so the spacing is the shortest
    stage: Stage = Stage.REQUESTING
    request: Request | None = None  # None until the flow has started
    waits_since: float = 0
    share: Share = field(init=False)


@dataclass(eq=False, kw_only=True)
class Fetch(Task):
    """An attempt at a source."""

    lease: Lease


@dataclass(frozen=True, slots=True)
class Answered:
    task: Task
    at: datetime
    seconds: float | None  # None: nothing was sent
    reply: Reply | None = field(default=None, repr=False)


@dataclass(frozen=True, slots=True)
class NextRequest:
    task: Task
    request: Request


@dataclass(frozen=True, slots=True)
class Ended:
    task: Task
    attempt: Attempt | None


WorkerEvent = Answered | NextRequest | Ended


class Pool:
    def __init__(self, db: Database, size: int, tell: Callable[[WorkerEvent], None]) -> None:
        self.blocklist = Blocklist()
        self._now = db.now
        self._tell = tell
        self._client = Client(db.settings)
        self._model_client = for_operator(db.settings, db.settings.llm_url)
        self._threads = Threads(size, "fetch")
        self._slots = threading.Semaphore(db.settings.threads)  # one for each feed's request
        self._budget = Budget(BODY_BUDGET)
        # A host's lock outlasts a request only by the spacing.
        self._slot_timeout = min(LONGEST_WAIT, db.settings.host_spacing_seconds or LONGEST_WAIT)

    def start(self, task: Task) -> None:
        """The task holds its host."""
        task.stage, task.share = Stage.REQUESTING, Share(self._budget)
        self._threads.submit(self._advance, task)

    def shrink(self) -> None:
        self._threads.shrink()

    def interrupt(self) -> None:
        self._client.close()
        self._model_client.close()
        self._threads.shutdown(wait=False)

    def _advance(self, task: Task) -> None:
        fetch = task if isinstance(task, Fetch) else None
        try:
            request = task.request or self._first_request(task)
            while not task.is_spaced:
                request = self._exchange(task, request)
            if not fetch or self._slots.acquire(timeout=self._slot_timeout):
                request = self._exchange(task, request)
            else:
                self._tell(Answered(task, self._now(), None))
            self._tell(NextRequest(task, request))
        except StopIteration as end:
            self._tell(Ended(task, end.value))
        except Interrupted:
            self._tell(Ended(task, None))
        except OUTAGES as error:  # only jobs meet the database here; they return with their leases
            telemetry.report_outage(error)
            self._tell(Ended(task, None))
        except BaseException as error:  # a panic in a Rust library is no Exception
            telemetry.report(error, "fetching", source=fetch.lease.id if fetch else 0)
            bug = failures.internal("Reading this feed ran into a bug")
            self._tell(Ended(task, Attempt(fetch.lease, bug) if fetch else None))

    def _first_request(self, task: Task) -> Request:
        try:
            return next(task.flow)
        except BaseException:  # such as its end, if it has found nothing left to do
            self._tell(Answered(task, self._now(), None))
            raise

    def _exchange(self, task: Task, request: Request) -> Request:
        """Returns the flow's next request."""
        try:
            reply = self._send(task, request)
        except Failure as failure:
            return task.flow.throw(failure)
        return task.flow.send(reply)

    def _send(self, task: Task, request: Request) -> Reply:
        """Frees the slot and the host, however it ends."""
        client = self._model_client if request.is_for_model else self._client
        started, reply = None, None
        try:
            if domain := self.blocklist.covering(urls.host_of(request.url)):
                raise Blocked(domain)
            started = time.monotonic()
            with telemetry.span("download", origin=urls.origin_of(request.url)):
                reply = client.send(request, task.share)
            return reply
        finally:
            if isinstance(task, Fetch):
                self._slots.release()
            self._tell(Answered(task, self._now(), started and time.monotonic() - started, reply))
