"""Running the soak's processes, killing them, and watching those that live for leaks."""

import random
import time
from collections import Counter
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from datetime import timedelta
from subprocess import Popen

from sqlalchemy import update

from benchmarks.rig import greed, processes
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import is_listening, kill, until
from benchmarks.rig.product import Product
from benchmarks.rig.unruly import Timetable
from models.database.tables import jobs, sources

GROWTH_ALLOWED, PROCESSES_ALLOWED = 1.1, 3
FILES_ALLOWED = 32  # since each of a worker's threads may have a socket open just then
Usage = dict[int, tuple[float, int]]  # megabytes and open files, by process


class Chaos:
    """Runs `feedloom serve` and a second worker, the victim, which is killed again and again.

    The server is killed only in the first third, so that its leaks show afterwards.
    """

    def __init__(self, ours: Product, server: Postgres | None, stack: ExitStack) -> None:
        self._ours, self._server = ours, server
        self.running: dict[str, Popen] = {}
        stack.callback(lambda: [kill(process) for process in self.running.values()])
        self._start("serve")
        self._start("victim")
        self.blows: Counter[str] = Counter()
        self._last_blow_at = ours.db.now()
        self.samples: dict[str, list[Usage]] = {"web": [], "worker": []}  # as `serve` forks them

    def _start(self, name: str) -> None:
        words = ("serve", f"--port={self._ours.port}") if name == "serve" else ("worker",)
        self.running[name] = self._ours.start(*words)
        until(lambda: is_listening(self._ours.port))

    def rage(self, timetable: Timetable, doings: list[Future]) -> None:
        """Strike until the last third, which is calm. A doing's exception ends the run at once."""
        seconds = timetable.seconds
        for tick in range(1, int(seconds)):
            time.sleep(max(0, tick - timetable.elapsed))
            for ended in filter(Future.done, doings):
                ended.result()
            if tick % 40 == 7 and tick < seconds * 2 / 3:
                self._replace("victim")
            if tick % 90 == 15 and tick < seconds / 3:
                self._replace("serve")
            if tick % 180 == 35 and tick < seconds * 2 / 3 and self._server:
                self._server.crash()
                time.sleep(2)
                self._server.start()
                self._note("PostgreSQL")
            if tick > seconds / 3 and greed.has_rested(timetable):
                with suppress(FileNotFoundError, ProcessLookupError):  # one ended just then
                    self._sample()

    def _sample(self) -> None:
        forks = processes.children(self.running["serve"].pid)
        for samples, pid in zip(self.samples.values(), forks, strict=True):
            samples.append(usage_of_family(pid))

    def _replace(self, name: str) -> None:
        assert self.running[name].poll() is None, f"the {name} died by itself"
        time.sleep(random.random())
        kill(self.running[name])
        self._note(name)
        self._start(name)

    def _note(self, name: str) -> None:
        self.blows[name] += 1
        self._last_blow_at = self._ours.db.now()

    def end_old_leases(self) -> None:
        """Those from before the last blow, which may last an hour. Later ones are not excused."""
        db = self._ours.db
        with db.write() as tx:
            old = (jobs.c.lease_token.is_not(None), jobs.c.created_at < self._last_blow_at)
            tx.run(update(jobs).where(*old).values(due_at=tx.now))
        with db.write() as tx:
            ends_by = self._last_blow_at + timedelta(seconds=db.settings.lease_seconds)
            held = update(sources).where(sources.c.lease_expires_at < ends_by)
            tx.run(held.values(lease_expires_at=tx.now))

    def faults(self) -> dict[str, int]:
        found = {"processes dead": sum(one.poll() is not None for one in self.running.values())}
        return found | {f"{name} leaks": leaks(name, one) for name, one in self.samples.items()}


def usage_of_family(pid: int) -> Usage:
    usage = dict.fromkeys(processes.family(pid), (0.0, 0))
    for one in usage:
        with suppress(StopIteration):  # it has ended, and was not yet waited for
            usage[one] = (processes.megabytes(one), processes.open_files(one))
    return usage


def leaks(name: str, samples: list[Usage]) -> int:
    """Compare the lowest use of the first third and the last, since only a leak raises that.

    Processes that come and go are only counted.
    """
    lasting, third = samples[0].keys() & samples[-1].keys(), len(samples) // 3

    def lowest(part: list[Usage]) -> list[float]:
        megabytes, files = ([sum(one[pid][n] for pid in lasting) for one in part] for n in (0, 1))
        return [min(megabytes), min(files), min(map(len, part))]

    early, late = lowest(samples[:third]), lowest(samples[-third:])
    units = zip(early, late, ("MB", "files", "processes"), strict=True)
    print(f"{name}:", ", ".join(f"{old:.0f} to {new:.0f} {unit}" for old, new, unit in units))
    allowed = (early[0] * GROWTH_ALLOWED, early[1] + FILES_ALLOWED, early[2] + PROCESSES_ALLOWED)
    return sum(now > most for now, most in zip(late, allowed, strict=True))
