"""The worker's main thread: it claims what is due, and tops the pool up as requests finish."""

import queue
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from fetcher import page_images
from fetcher.http import failures
from fetcher.http.budget import Budget, Share
from fetcher.http.messages import Outlook
from fetcher.outbox.couriers import couriers
from fetcher.polling import recording
from fetcher.polling.attempt import attempt
from fetcher.polling.outcomes import Attempt
from fetcher.polling.recording import Recorded
from fetcher.worker import hops
from fetcher.worker.chores import Chores
from fetcher.worker.politeness import Politeness
from fetcher.worker.pool import Answered, Ended, GoesOn, Job, News, Pool, Stage
from fetcher.worker.recorder import Committed, Recorder
from fetcher.worker.supply import FromTable, Supply
from models import telemetry, urls
from models.database import Database, Transaction
from models.database.backend import OUTAGES
from models.polling import chances, claims, hosts, leases, page_lookups
from models.polling.leases import Lease
from models.service import blocklist, health

POLL_SECONDS = 0.5
SHORTEST_SLEEP = 0.02
LOOK_AHEAD_SECONDS = 0.5
OUTAGE_PAUSE = 1.0
BUG_PAUSE = 10.0  # longer, since each one is sent to Sentry
GRACE_SECONDS = 10  # for requests to finish after a stop; then half as long again to record them
BODY_BUDGET = 16 * 2**20
DIED = failures.internal("The worker died while it was fetching this feed alone", Outlook.DEADLY)


class Worker:
    def __init__(
        self,
        db: Database,
        on_recorded: Callable[[Recorded], None] = lambda _: None,
        supply: Supply | None = None,
    ) -> None:
        self._db = db
        self._threads = db.settings.threads
        self._on_recorded = on_recorded
        self._id = leases.new_token()
        self._news: queue.SimpleQueue[News | Committed | None] = queue.SimpleQueue()
        # Twice the requests, so that a full set can be under way while the last is being read.
        self._pool = Pool(db, 2 * self._threads, self._news.put)
        self._recorder = Recorder(db, self._news.put)
        self._couriers = couriers(db)
        self._politeness = Politeness(db.settings)
        self._budget = Budget(BODY_BUDGET)
        self._supply = supply or FromTable()
        self._jobs: set[Job] = set()
        self._last_answers: deque[float] = deque(maxlen=self._threads // 4)
        self._trial: Job | None = None  # a suspect, beside which nothing else runs
        self._held_up_since: datetime | None = None  # when other work stopped for a suspect
        self._respite_ends = db.now()
        self._hops = hops.Hops()
        self._next_upkeep = db.now()
        self._is_stopping = False

    def wake(self) -> None:
        self._news.put(None)

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._is_stopping = True
        self.wake()
        for courier in self._couriers:
            courier.stop()

    def run(self) -> None:
        """Until stopped."""
        chores = Chores(self._db)
        chores.start()
        for courier in self._couriers:
            courier.start()
        with self._winding_down():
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
            chores.stop()
        for courier in self._couriers:
            courier.join(2)

    def drain(self, patience: float | None = None) -> None:
        """Do all that is due now, waiting up to `patience` seconds at a time for a host."""
        if patience is None:
            patience = self._db.settings.host_spacing_seconds + 1
        due_by = self._db.now()
        with self._winding_down():
            while not self._is_stopping:
                pause = self._turn(due_by)
                if not self._busy() and not self._is_worth_waiting(due_by, patience):
                    break
                self._listen(pause)
        for courier in self._couriers:
            courier.drain()

    def _is_worth_waiting(self, due_by: datetime, patience: float) -> bool:
        with self._db.read() as tx:
            times = filter(None, [chances.earliest_for(tx, due_by), self._hops.next_chance])
            return any(at <= tx.now + timedelta(seconds=patience) for at in times)

    def _at(self, stage: Stage) -> list[Job]:
        return [job for job in self._jobs if job.stage is stage]

    def _busy(self) -> int:
        return sum(job.stage is not Stage.WAITING for job in self._jobs)

    def _room(self) -> int:
        if self._is_stopping:
            return 0
        # While slots turn over quickly, a few jobs stand ready, so that none waits for a claim.
        ahead = sum(at > time.monotonic() - LOOK_AHEAD_SECONDS for at in self._last_answers)
        requesting = len(self._at(Stage.REQUESTING))
        return min(self._threads + ahead - requesting, 2 * self._threads - self._busy())

    def _turn(self, due_by: datetime | None) -> float:
        """Start what can be started. Returns how long to listen before the next turn."""
        self._keep_up()
        if len(self._at(Stage.REQUESTING)) > self._threads + self._threads // 8:
            return POLL_SECONDS  # enough stand ready, and a later claim takes more at once
        if not self._politeness.has_news and (pause := self._time_to_next_chance()) > 0:
            return pause
        with self._db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            self._politeness.write(tx, hops.visitors(self._at(Stage.WAITING)))
            died = leases.reap(tx)
            jobs, trial = self._claim(tx, due_by or tx.now)
            if jobs:
                self._pool.blocklist = blocklist.load(tx)
        self._politeness.committed()
        self._trial = trial
        self._jobs.update(jobs)
        for job in jobs:
            self._pool.start(job)
        if died:
            self._pass_on(recording.record(self._db, [Attempt(lease, DIED) for lease in died]))
            self.wake()
        return SHORTEST_SLEEP

    def _time_to_next_chance(self) -> float:
        if self._room() <= 0:
            return POLL_SECONDS
        with self._db.read() as tx:
            times = [at for at in (self._supply.next_chance(tx), self._hops.next_chance) if at]
            # Another worker's lock on a host ends before its time, as a rule.
            wanted = {job.host for job in self._at(Stage.WAITING)}
            if len(hosts.busy(tx, wanted)) < len(wanted):
                return 0
            if self._room_for_pages() and page_lookups.any_ready(tx):
                return 0
        return min([POLL_SECONDS, *((at - tx.now).total_seconds() for at in times)])

    def _claim(self, tx: Transaction, due_by: datetime) -> tuple[list[Job], Job | None]:
        """The jobs to start, and the one on trial."""
        room, token = self._room(), leases.new_token()
        if room <= 0:
            return [], self._trial
        if self._trial:
            waiting = [self._trial] if self._trial.stage is Stage.WAITING else []
            return self._hops.resume(tx, waiting, room, token), self._trial
        suspect = claims.next_suspect(tx, due_by)
        if not suspect or tx.now < self._respite_ends:
            self._held_up_since = None
            jobs = self._claim_ordinary(tx, room, due_by, token)
            if jobs or not suspect or self._busy():
                return jobs, None
        self._held_up_since = self._held_up_since or tx.now
        granted = [] if self._busy() else leases.grant(tx, [suspect], token, alone=True)
        hosts.take(tx, [lease.host for lease in granted], token)
        jobs = [self._attempt(lease) for lease in granted]
        return jobs, next(iter(jobs), None)

    def _claim_ordinary(
        self, tx: Transaction, room: int, due_by: datetime, token: int
    ) -> list[Job]:
        jobs = self._hops.resume(tx, self._at(Stage.WAITING), room, token)
        if room > len(jobs):
            claimed = self._supply.claim(tx, room - len(jobs), due_by, token)
            jobs += map(self._attempt, claimed)
        if (spare := min(room - len(jobs), self._room_for_pages())) > 0:
            for lookup in page_lookups.claim(tx, spare, token):
                jobs.append(
                    Job(page_images.look_up(lookup), Share(self._budget), lookup.host, token)
                )
        return jobs

    def _attempt(self, lease: Lease) -> Job:
        errand = attempt(lease, self._db.settings, self._db.now)
        return Job(errand, Share(self._budget), lease.host, lease.lease_token, lease)

    def _room_for_pages(self) -> int:
        if not self._db.settings.og_images:
            return 0
        return max(0, max(1, self._threads // 4) - sum(job.lease is None for job in self._jobs))

    def _keep_up(self) -> None:
        """Say that we are alive, and keep the leases of long attempts from running out."""
        if self._db.now() >= self._next_upkeep:
            with self._db.write() as tx:
                health.beat(tx, self._id)
                leases.renew(tx, [job.lease for job in self._jobs if job.lease])
            renewal = timedelta(seconds=tx.settings.lease_seconds / 3)
            self._next_upkeep = tx.now + min(health.HEARTBEAT, renewal)

    def _listen(self, seconds: float) -> None:
        """Wait for news, then take all that there is."""
        seconds = min(seconds, max(SHORTEST_SLEEP, self._db.settings.lease_seconds / 4))
        with suppress(queue.Empty):
            self._hear(self._news.get(timeout=seconds))
            while True:
                self._hear(self._news.get_nowait())

    def _hear(self, news: News | Committed | None) -> None:
        match news:
            case Answered(job):
                job.stage = Stage.READING
                self._politeness.note(news)
                if news.reply:
                    self._last_answers.append(time.monotonic())
            case GoesOn(job, request):
                job.stage, job.request, job.host = Stage.WAITING, request, urls.host_of(request.url)
                job.waits_since, self._hops.next_chance = time.monotonic(), self._db.now()
                job.share.release()
            case Ended(job):
                job.stage = Stage.RECORDING
                gathered = len(self._at(Stage.RECORDING))
                more_will_come = self._busy() > gathered
                self._recorder.put(news, may_linger=more_will_come and 2 * gathered < self._threads)
            case Committed(jobs, recorded):
                for job in jobs:
                    job.share.release()
                self._jobs.difference_update(jobs)
                if self._trial in jobs:
                    self._end_trial()
                self._pass_on(recorded)

    def _end_trial(self) -> None:
        """Other work gets as long as it has waited, or slow suspects could stop it for ages."""
        now = self._db.now()
        self._respite_ends = now + (now - (self._held_up_since or now))
        self._trial = self._held_up_since = None
        self._hops.next_chance = now if self._at(Stage.WAITING) else None

    def _pass_on(self, recorded: Sequence[Recorded]) -> None:
        for one in recorded:
            self._on_recorded(one)

    @contextmanager
    def _winding_down(self) -> Iterator[None]:
        """However the loop ends: finish what can be finished soon, and hand back the rest."""
        try:
            yield
        finally:
            self._is_stopping = True
            self._wait_for_jobs(GRACE_SECONDS)
            self._pool.interrupt()
            self._wait_for_jobs(GRACE_SECONDS / 2)
            self._recorder.close()
            with suppress(*OUTAGES):  # the leases and locks would run out by themselves
                with self._db.write() as tx:
                    tx.lock_name(hosts.QUEUE_LOCK)
                    self._politeness.write(tx, hops.visitors(self._at(Stage.WAITING)))
                with self._db.write() as tx:
                    leases.hand_back(tx, [job.lease for job in self._jobs if job.lease])
                    health.sign_off(tx, self._id)

    def _wait_for_jobs(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._busy() and (left := deadline - time.monotonic()) > 0:
            self._listen(left)
            with suppress(*OUTAGES):
                self._keep_up()
