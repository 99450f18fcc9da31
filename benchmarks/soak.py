"""Web and two workers, with the shipped settings, against origins that misbehave. Clients read,
mark, stream and import, rules and jobs run, articles are pruned, processes are killed and
PostgreSQL crashes. Exits 1 if anything is lost, doubled or leaked.
"""

import argparse
import random
import sys
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from datetime import timedelta
from statistics import median
from subprocess import CalledProcessError, Popen
from threading import Thread

from sqlalchemy import update

from benchmarks.rig import processes, visitors
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import is_listening, kill, until
from benchmarks.rig.product import EMAIL, SETTINGS, Product, product
from benchmarks.rig.unruly import AT_FIRST, FEEDS, HOSTS, Timetable, UnrulyOrigin
from benchmarks.rig.visitors import Mover, Reader
from models.base.database_errors import OUTAGES
from models.database import tables
from models.database.tables import global_settings, jobs, sources
from models.database.tables.source import QueueState
from models.sources.addresses import IS_FETCHED

SHIPPED = dict.fromkeys(SETTINGS.keys() - {"allowed_networks"}, "")  # empty is unset
STREAMS_EACH = 5
GROWTH_ALLOWED, FILES_ALLOWED, PROCESSES_ALLOWED = 1.1, 15, 3
SECONDS_TO_SETTLE = 300
Usage = dict[int, tuple[float, int]]  # megabytes and open files, by process


class Chaos:
    """One worker is never killed, nor the web process in the second half, so that leaks show."""

    def __init__(self, ours: Product, server: Postgres | None, stack: ExitStack) -> None:
        self._ours, self._server = ours, server
        self.running: dict[str, Popen] = {}
        stack.callback(lambda: [kill(process) for process in self.running.values()])
        self.running["web"] = self._start_web()
        self.blows: Counter[str] = Counter()
        self._last_blow_at = ours.db.now()
        self.samples: dict[str, list[Usage]] = {"web": [], "worker": []}

    def _start_web(self) -> Popen:
        options = [f"--bind=127.0.0.1:{self._ours.port}", "--config=python:cli.web_server"]
        web = self._ours.start("wsgi:app", *options, "--preload", module="gunicorn")
        until(lambda: is_listening(self._ours.port))
        return web

    def start_workers(self) -> None:
        self.running |= {name: self._ours.start("worker") for name in ("worker", "victim")}

    def rage(self, timetable: Timetable) -> None:
        """The last third is calm, for leases to run out."""
        seconds = timetable.seconds
        for tick in range(1, int(seconds)):
            time.sleep(max(0, tick - timetable.elapsed))
            if tick % 40 == 7 and tick < seconds * 2 / 3:
                self._replace("victim", lambda: self._ours.start("worker"))
            if tick % 90 == 15 and tick < seconds / 2 - 30:
                self._replace("web", self._start_web)
            if tick % 180 == 40 and tick < seconds * 2 / 3 and self._server:
                self._server.crash()
                time.sleep(2)
                self._server.start()
                self._note("PostgreSQL")
            for name, samples in self.samples.items() if tick > seconds / 2 else ():
                with suppress(FileNotFoundError, ProcessLookupError):  # one ended just then
                    samples.append(usage_of_family(self.running[name].pid))

    def _replace(self, name: str, start: Callable[[], Popen]) -> None:
        assert self.running[name].poll() is None, f"the {name} died by itself"
        time.sleep(random.random())
        kill(self.running[name])
        self._note(name)
        self.running[name] = start()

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
    """Compares the first third with the last. Processes that come and go are only counted."""
    lasting, third = samples[0].keys() & samples[-1].keys(), len(samples) // 3

    def usual(part: list[Usage]) -> list[float]:
        megabytes, files = ([sum(one[pid][n] for pid in lasting) for one in part] for n in (0, 1))
        return [median(megabytes), median(files), median(map(len, part))]

    early, late = usual(samples[:third]), usual(samples[-third:])
    units = zip(early, late, ("MB", "files", "processes"), strict=True)
    print(f"{name}:", ", ".join(f"{old:.0f} to {new:.0f} {unit}" for old, new, unit in units))
    allowed = (early[0] * GROWTH_ALLOWED, early[1] + FILES_ALLOWED, early[2] + PROCESSES_ALLOWED)
    return sum(now > most for now, most in zip(late, allowed, strict=True))


def in_background(work: Callable[..., object], *arguments: object) -> Future:
    """On a thread that cannot keep a failed run from ending."""
    done = Future()

    def run() -> None:
        try:
            done.set_result(work(*arguments))
        except Exception as error:
            done.set_exception(error)

    Thread(target=run, daemon=True).start()
    return done


def keep_pruning(ours: Product, timetable: Timetable) -> None:
    """The worker does it only daily. One that a crash breaks off keeps its lease for a while."""
    while timetable.is_running:
        with suppress(CalledProcessError, *OUTAGES):
            ours.age_old_articles()
            ours.run("prune")
        resume_at = timetable.elapsed + 60
        until(lambda at=resume_at: timetable.elapsed > at or not timetable.is_running, 90)


def count(ours: Product, table: object, *where: object) -> int:
    with ours.db.read() as tx:
        return tx.count(table, *where)


def unfinished(ours: Product) -> int:
    """Fetches and jobs. An icon whose site was busy is rightly put off for hours."""
    now = ours.db.now()
    is_put_off = (jobs.c.kind == "icon") & jobs.c.lease_token.is_(None) & (jobs.c.due_at > now)
    is_queued = (sources.c.place != QueueState.OPEN) | sources.c.asked_at.is_not(None)
    return count(ours, jobs, ~is_put_off) + count(ours, sources, is_queued)


def settle(ours: Product, reader: Reader) -> None:
    """Until every feed has been fetched since the end, and the jobs that came of it are done."""
    end = ours.db.now()
    is_behind = IS_FETCHED & (sources.c.last_success_at < end)
    with suppress(TimeoutError):
        until(lambda: time.sleep(1) or not unfinished(ours), SECONDS_TO_SETTLE)
    for _ in range(3):
        if count(ours, sources, is_behind):
            reader.refresh()
            with suppress(TimeoutError):
                until(lambda: time.sleep(1) or not unfinished(ours), SECONDS_TO_SETTLE)


def leftovers(ours: Product, readers: list[Reader]) -> dict[str, int]:
    """What the deleted accounts and the pruning have left, which no client can see."""
    seen = readers[0].api("{ articles { totalCount } }")["totalCount"]
    each = {tables.users: 1, tables.feeds: FEEDS, tables.marks: seen, tables.uploads: 0}
    wanted = {table: n * len(readers) for table, n in each.items()}
    wanted |= {tables.articles: seen, sources: FEEDS}
    return {f"stray {table.name}": abs(count(ours, table) - n) for table, n in wanted.items()}


def soak(server: Postgres | None, seconds: float) -> Counter[str]:
    with product(server, **SHIPPED) as ours, ExitStack() as stack:
        tokens = {EMAIL: ours.token, "b@example.com": ours.add_user("b@example.com")}
        timetable = Timetable(seconds)
        origins = [UnrulyOrigin(f"127.2.0.{n + 1}", timetable) for n in range(HOSTS)]
        urls = [f"{origins[n % HOSTS].url}/{n}" for n in range(FEEDS)]
        for email in tokens:
            ours.follow(urls, email)
        chaos = Chaos(ours, server, stack)
        readers = [Reader(ours.port, token) for token in tokens.values()]
        for reader in readers:
            in_background(reader.keep_copy)
        chaos.start_workers()
        until(lambda: time.sleep(1) or not unfinished(ours), SECONDS_TO_SETTLE)
        readers[0].api(f'mutation {{ addWebhook(url: "{origins[0].url}/hook") {{ secret }} }}')
        mover = Mover(ours.port, ours.token, urls)

        timetable.start()
        clients = [
            in_background(mover.move_in_and_out, timetable),
            in_background(keep_pruning, ours, timetable),
            *(in_background(one.browse, timetable) for one in readers),
            *(in_background(one.come_and_go, timetable) for one in readers * STREAMS_EACH),
        ]
        chaos.rage(timetable)
        chaos.end_old_leases()
        for client in clients:
            client.result(SECONDS_TO_SETTLE)
        settle(ours, readers[0])
        with ours.db.write() as tx:
            tx.run(update(global_settings).values(pruning_until=None))
        ours.age_old_articles()
        ours.run("prune")
        time.sleep(3)  # for the streams
        return verdict(ours, timetable, chaos, readers, mover)


def verdict(
    ours: Product, timetable: Timetable, chaos: Chaos, readers: list[Reader], mover: Mover
) -> Counter[str]:
    stories, posts = timetable.stories(), timetable.posts
    work = {
        "articles": len(stories),
        "pruned": count(ours, tables.tombstones),
        "marks": sum(len(reader.marks) for reader in readers),
        "articles posted": len(posts),
        "page images": sum(story.has_page for story in stories),
        "events": sum(reader.arrivals.total() for reader in readers),
        "imports": mover.imports,
    }
    print("done:", work, "\nreplies by fault:", dict(timetable.faults))
    print("killed:", dict(chaos.blows), "\nanswers:", dict(visitors.answers))
    log = (ours.folder / "log").read_text()
    if (bug := log.find("event=bug")) >= 0:
        print(log[bug : bug + 5000])
    to_post = {story.title for story in stories if story.n >= AT_FIRST}
    faults = Counter(
        {
            "kinds of work that never happened": sum(not n for n in work.values()),
            "fetches and jobs left": unfinished(ours),
            "bugs logged": log.count("event=bug"),
            "wrong answers": visitors.wrong_answers(),
            "imports wrong": mover.wrong,
            "posts missing": len(to_post - posts.keys()),
            "posts doubled": sum(len(message_ids) > 1 for message_ids in posts.values()),
        }
    )
    faults.update(chaos.faults() | leftovers(ours, readers))
    keep_per_feed = readers[0].api("{ globalSettings { keepPerFeed } }")["keepPerFeed"]
    for reader in readers:
        faults.update(reader.faults(timetable, keep_per_feed))
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--minutes", type=float, default=10)
    options = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.database != "sqlite" else None
        faults = soak(server, 60 * options.minutes)
    print(", ".join(f"{name}: {count}" for name, count in faults.items()))
    sys.exit(1 if faults.total() else 0)


if __name__ == "__main__":
    main()
