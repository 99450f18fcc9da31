"""Choosing the jobs to start: each kind has its own room, and users take turns within it."""

from collections import Counter
from datetime import timedelta
from itertools import count

from fetcher.http.messages import RequestFlow
from fetcher.jobs import KINDS
from fetcher.jobs.kind import try_once
from fetcher.worker.pool import Task
from models.database import Database, Transaction
from models.jobs import hosts, queue
from models.jobs.queue import Job
from models.system.tallies import Tallies

CANDIDATES = 100  # of each user, since those that share a key cannot start together


class JobRunner:
    def __init__(self, db: Database, tallies: Tallies) -> None:
        self._db, self._tallies = db, tallies
        self._kinds = {name: kind for name, kind in KINDS.items() if kind.is_on(db.settings)}
        self._due_times = queue.due_times(self._kinds)
        self._running: dict[Task, Job] = {}
        self._turns, self._last_turn = count(1), Counter[int]()
        self.threads = sum(kind.at_once for kind in self._kinds.values())

    def has_work(self, tx: Transaction) -> bool:
        return any(self._owners(tx, name) for name in self._due_kinds(tx))

    def claim(self, tx: Transaction, token: int) -> dict[Task, Job]:
        """Leases jobs and locks their keys. Pass them to `started` after the commit."""
        tasks = {}
        for name in self._due_kinds(tx):
            if picked := self._pick(tx, name):
                kind = self._kinds[name]
                until = tx.now + timedelta(seconds=kind.lease(tx.settings))
                leased = queue.lease(tx, picked, token, until)
                if kind.asks_publishers:
                    hosts.take(tx, {job.key for job in leased}, token)
                else:
                    hosts.set_free_at(tx, {job.key: until for job in leased}, token)
                for job in leased:
                    flow = self._counted(job, try_once(self._db, kind, job))
                    is_awaited = job.priority == queue.AWAITED
                    tasks[Task(flow, job.key, token, kind.asks_publishers, is_awaited)] = job
        return tasks

    def started(self, tasks: dict[Task, Job]) -> None:
        self._running |= tasks

    def ended(self, task: Task) -> None:
        del self._running[task]

    def renew(self, tx: Transaction) -> None:
        """A job stays this worker's however long it takes, or waits for its hosts."""
        for name in {job.kind for job in self._running.values()}:
            tx.lock_name(hosts.QUEUE_LOCK)
            until = tx.now + timedelta(seconds=self._kinds[name].lease(tx.settings))
            running = [job for job in self._running.values() if job.kind == name]
            queue.keep_leases(tx, running, until)

    def release(self, tx: Transaction) -> None:
        """Give back the jobs that have not recorded an outcome, with no try counted."""
        for task, job in self._running.items():
            queue.put_back(tx, job, tx.now, job.tries - 1)
            if not task.is_spaced:
                hosts.release(tx, [hosts.Release(job.key, task.host_token, tx.now)])

    def _counted(self, job: Job, flow: RequestFlow[bool]) -> RequestFlow[None]:
        has_worked = yield from flow
        self._tallies.add("jobs", job.kind, "success" if has_worked else "failed")

    def _due_kinds(self, tx: Transaction) -> list[str]:
        times = tx.run(self._due_times).one()._asdict()
        return [name for name, at in times.items() if at and at <= tx.now]

    def _load(self, name: str) -> Counter[int]:
        return Counter(job.owner_id for job in self._running.values() if job.kind == name)

    def _owners(self, tx: Transaction, name: str) -> list[int]:
        """The users who may start a job of this kind now, the next one first."""
        kind, load = self._kinds[name], self._load(name)
        if (room := kind.at_once - load.total()) <= 0:
            return []
        priority = queue.ready_owners(tx, name)
        free = [owner for owner in priority if load[owner] < kind.per_user]
        free.sort(key=lambda owner: (priority[owner], load[owner], self._last_turn[owner]))
        return free[:room]

    def _pick(self, tx: Transaction, name: str) -> list[int]:
        """Each user's first job, then each one's second, and so on."""
        kind, load, owners = self._kinds[name], self._load(name), self._owners(tx, name)
        room, by_key = kind.at_once - load.total(), dict[object, tuple[int, ...]]()
        may_share = kind.asks_publishers and not tx.settings.host_spacing_seconds
        ready = queue.ready(tx, name, owners, CANDIDATES) if owners else []
        for job in sorted(ready, key=lambda job: owners.index(job.owner_id)):
            key = job.id if may_share else job.key
            if key not in by_key and load[job.owner_id] < kind.per_user:
                load[job.owner_id] += 1
                by_key[key] = (job.priority, load[job.owner_id], job.owner_id, job.id)
        picked = sorted(by_key.values(), key=lambda turn: turn[:2])[:room]
        for *_, owner_id, _ in picked:
            self._last_turn[owner_id] = next(self._turns)
        return [job_id for *_, job_id in picked]
