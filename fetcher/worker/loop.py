"""The worker's main thread: it claims what is due, and tops the pool up as requests finish."""

import queue
import random
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from fetcher.polling.attempt import attempt
from fetcher.polling.parsers import Parsers
from fetcher.worker import quarantine, redirects
from fetcher.worker.capacity import Capacity
from fetcher.worker.job_runner import JobRunner
from fetcher.worker.lease_providers import LeaseProvider, TableLeases
from fetcher.worker.maintenance import Maintenance
from fetcher.worker.politeness import Politeness
from fetcher.worker.pool import Answered, Ended, Fetch, NextRequest, Pool, Stage, Task, WorkerEvent
from fetcher.worker.recorder import Committed, Recorder
from models.base import telemetry, urls
from models.base.database_errors import OUTAGES
from models.database import Database, Transaction, presence
from models.jobs import hosts
from models.jobs.queue import next_worth_a_wait
from models.sources import blocklist, health
from models.sources.queue import leases, next_due
from models.system.tallies import Tallies
from models.workflows.attempts import recording
from models.workflows.attempts.recording import Recorded
from models.workflows.dead_workers import Lookout

if TYPE_CHECKING:
    from fetcher.mail.collecting import Collector

POLL_SECONDS = 0.5
SHORTEST_SLEEP = 0.02
LOOK_WHILE_FULL = 0.1  # seconds between looks for jobs, however many replies come in
OUTAGE_PAUSE = 1.0
BUG_PAUSE = 10.0  # longer, since each one is sent to Sentry
GRACE_SECONDS = 10  # for requests to finish after a stop; then half as long again to record them
SHORT_BACKOFF = 5  # seconds, which `drain` sits out for a message or a job that a person waits for


class Worker:
    def __init__(
        self,
        db: Database,
        on_recorded: Callable[[Recorded], None] = lambda _: None,
        provider: LeaseProvider | None = None,
    ) -> None:
        self._db = db
        self._on_recorded = on_recorded
        self._id = leases.new_worker_id()
        self._lookout = Lookout(db, self._id)
        self._events: queue.SimpleQueue[WorkerEvent | Committed | None] = queue.SimpleQueue()
        self._provider = provider or TableLeases()
        self._tallies = Tallies(db, saves_itself=True)
        self._capacity, self._jobs = Capacity(db.settings.threads), JobRunner(db, self._tallies)
        self._pool = Pool(db, self._capacity.threads + self._jobs.threads, self._events.put)
        self._parsers = Parsers(db.settings.parsers)
        self._recorder = Recorder(db, self._events.put)
        self._politeness, self._redirects = Politeness(db.settings), redirects.Redirects()
        self._tasks: set[Task] = set()
        self._next_heartbeat = db.now()
        self._next_look, self._has_more = 0.0, False  # whether the last claim filled its room
        self._is_stopping = False
        self._mail = self._collector() if db.settings.mail_url else None

    def _collector(self) -> "Collector":
        from fetcher.mail.collecting import Collector

        token = random.choice(leases.tokens_of(self._id))
        return Collector(self._db, token, lambda done: self._events.put(Committed([], done)))

    def wake(self) -> None:
        self._events.put(None)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._is_stopping = True
        self.wake()

    def run(self) -> None:
        """Until stopped."""
        maintenance = Maintenance(self._db, self._id)
        maintenance.start()
        with presence.holding_lock(self._db, self._id), self._winding_down():
            if self._mail:
                self._mail.start()
            while not self._is_stopping:
                try:
                    pause = self._turn(None)
                except OUTAGES as error:
                    telemetry.report_outage(error)
                    time.sleep(OUTAGE_PAUSE)
                    pause = 0
                except Exception as error:
                    telemetry.report(error, "claiming")
                    pause = BUG_PAUSE
                self._listen(pause)
            maintenance.stop()

    def drain(self, patience: float | None = None) -> None:
        """Do all that is due now, waiting up to `patience` seconds at a time for more."""
        if patience is None:
            patience = max(self._db.settings.host_spacing_seconds + 1, SHORT_BACKOFF)
        due_by = self._db.now()
        with presence.holding_lock(self._db, self._id), self._winding_down():
            if self._mail:
                self._heartbeat()
                self._lookout.release_the_dead()  # one of whom may hold the mailbox
                self._mail.start(once=True)
            while not self._is_stopping:
                awaits_mail = self._mail and (self._mail.is_running or not self._events.empty())
                pause = self._turn(due_by)
                if not (awaits_mail or self._is_busy() or self._is_worth_waiting(due_by, patience)):
                    break
                self._listen(pause)

    def _is_worth_waiting(self, due_by: datetime, patience: float) -> bool:
        with self._db.read() as tx:
            redirect_at = self._redirects.next_due_at
            times = (next_due.earliest_for(tx, due_by), redirect_at, next_worth_a_wait(tx))
            return any(at and at <= tx.now + timedelta(seconds=patience) for at in times)

    def _fetches(self) -> list[Fetch]:
        return [task for task in self._tasks if isinstance(task, Fetch)]

    def _stages(self) -> Counter[Stage]:
        return Counter([task.stage for task in self._tasks if isinstance(task, Fetch)])

    def _waiting(self) -> list[Task]:
        return [task for task in self._tasks if task.stage is Stage.WAITING]

    def _is_busy(self) -> bool:
        return any(task.stage is not Stage.WAITING for task in self._tasks)

    def _turn(self, due_by: datetime | None) -> float:
        """Start what can be started. Returns how long to listen before the next turn."""
        self._heartbeat()
        self._lookout.release_the_dead()
        if self._capacity.has_enough(self._stages()):
            return POLL_SECONDS
        if not self._politeness.has_changes and (pause := self._time_until_work()) > 0:
            return pause
        with self._db.write(lock=hosts.QUEUE_LOCK) as tx:
            self._politeness.write(tx, redirects.cross_host(self._waiting()))
            crashes, token = quarantine.crashes(tx), random.choice(leases.tokens_of(self._id))
            room = self._capacity.room(self._stages())
            tasks = self._redirects.resume(tx, self._waiting(), room, token)
            jobs = self._jobs.claim(tx, token)
            room -= sum(isinstance(task, Fetch) for task in tasks)
            tasks += self._claim_sources(tx, room, due_by or tx.now, token)
            if tasks or jobs:
                self._pool.blocklist = blocklist.load(tx)
        self._politeness.committed()
        self._jobs.started(jobs)
        for task in (*tasks, *jobs):
            self._tasks.add(task)
            self._pool.start(task)
        if crashes:
            self._pass_on(recording.record(self._db, crashes))
            self.wake()
        return SHORTEST_SLEEP

    def _time_until_work(self) -> float:
        is_full = self._capacity.room(self._stages()) <= 0
        if is_full and (left := self._next_look - time.monotonic()) > 0:
            return left
        if self._has_more and not is_full:
            return 0
        self._next_look = time.monotonic() + LOOK_WHILE_FULL
        with self._db.read() as tx:
            if self._jobs.has_work(tx):
                return 0
            if is_full:
                return POLL_SECONDS
            # Another worker's lock on a host ends before its time, as a rule.
            wanted = {task.host for task in self._waiting()}
            if len(hosts.busy(tx, wanted)) < len(wanted):
                return 0
            times = [self._provider.next_due_at(tx), self._redirects.next_due_at]
            if quarantine.has_room(self._fetches()):
                times.append(next_due.earliest(tx, next_due.QUARANTINED))
        return min([POLL_SECONDS, *((at - tx.now).total_seconds() for at in times if at)])

    def _claim_sources(
        self, tx: Transaction, room: int, due_by: datetime, token: int
    ) -> list[Fetch]:
        """One from the quarantine, and then the due ones."""
        granted = []
        if room > 0 and quarantine.has_room(self._fetches()):
            granted = quarantine.claim(tx, due_by, token)
        if room > len(granted):
            granted += self._provider.claim(tx, room - len(granted), due_by, token)
        self._has_more = 0 < room == len(granted)
        flow = partial(attempt, settings=tx.settings, now=self._db.now, parsers=self._parsers)
        return [Fetch(flow(lease), lease.host, token, lease=lease) for lease in granted]

    def _heartbeat(self) -> None:
        """Say that we are alive, and keep the leases of long attempts and jobs from running out."""
        if self._db.now() >= self._next_heartbeat:
            with self._db.write() as tx:
                self._jobs.renew(tx)
                health.beat(tx, self._id)
                leases.renew(tx, [fetch.lease for fetch in self._fetches()])
            renewal = timedelta(seconds=tx.settings.lease_seconds / 3)
            self._next_heartbeat = tx.now + min(health.HEARTBEAT, renewal)
            self._pool.shrink()

    def _listen(self, seconds: float) -> None:
        """Wait for an event, then take all that there are."""
        seconds = min(seconds, max(SHORTEST_SLEEP, self._db.settings.lease_seconds / 4))
        with suppress(queue.Empty):
            self._handle(self._events.get(timeout=seconds))
            while True:
                self._handle(self._events.get_nowait())

    def _handle(self, event: WorkerEvent | Committed | None) -> None:
        match event:
            case Answered(task) if task.is_spaced:
                task.stage = Stage.READING
                self._politeness.note(event)
                if event.reply and isinstance(task, Fetch):
                    self._capacity.note_answer()
            case NextRequest(task, request):
                task.stage, task.request = Stage.WAITING, request
                task.host, task.waits_since = urls.host_of(request.url), time.monotonic()
                self._redirects.next_due_at = self._db.now()
                task.share.release()
            case Ended(Fetch() as fetch, result):
                fetch.stage = Stage.RECORDING
                may_wait = self._capacity.may_wait(self._stages())
                self._recorder.put((fetch, result), may_wait=may_wait)
            case Ended(task):
                self._remove([task])
                if not self._is_stopping:  # or it may have been interrupted, and is released
                    self._jobs.ended(task)
            case Committed(fetches, recorded):
                self._remove(fetches)
                self._pass_on(recorded)

    def _remove(self, tasks: Sequence[Task]) -> None:
        for task in tasks:
            task.share.release()
            self._tasks.discard(task)

    def _pass_on(self, recorded: Sequence[Recorded]) -> None:
        for done in recorded:
            self._tallies.add("attempts", done.log.status.lower())
            self._tallies.add("articles", amount=done.log.articles_added)
            self._tallies.observe("fetch_duration_seconds", seconds=done.log.duration_ms / 1000)
            self._on_recorded(done)

    @contextmanager
    def _winding_down(self) -> Iterator[None]:
        """However the loop ends: finish what can be finished soon, and release the rest."""
        try:
            yield
        finally:
            self._is_stopping = True
            if self._mail:
                self._mail.stop()
            self._wait_for_tasks(GRACE_SECONDS)
            self._pool.interrupt()
            self._wait_for_tasks(GRACE_SECONDS / 2)
            self._recorder.close()
            self._parsers.close()
            self._tallies.save()
            with suppress(*OUTAGES):  # or the next worker frees the leases and locks
                with self._db.write(lock=hosts.QUEUE_LOCK) as tx:
                    self._politeness.write(tx, redirects.cross_host(self._waiting()))
                    self._jobs.release(tx)
                with self._db.write() as tx:
                    leases.release(tx, [fetch.lease for fetch in self._fetches()])
                    health.remove_worker(tx, self._id)
                presence.remove_lock(self._db, self._id)

    def _wait_for_tasks(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._is_busy() and (left := deadline - time.monotonic()) > 0:
            self._listen(left)
            with suppress(*OUTAGES):
                self._heartbeat()
