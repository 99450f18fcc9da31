"""Web and two workers against origins that misbehave, while clients read and mark, processes are
killed and PostgreSQL crashes. Exits 1 if an article or a mark is wrong, or anything leaks.
"""

import argparse
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from http.client import HTTPException
from statistics import median

from benchmarks.rig import processes
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import kill, until
from benchmarks.rig.product import EMAIL, Api, ApiError, Product, product
from benchmarks.rig.unruly import Timetable, UnrulyOrigin

FEEDS, HOSTS = 210, 30
SETTINGS = {
    "threads": 16,
    "fetch_timeout_seconds": 2,
    "lease_seconds": 6,
    "host_spacing_seconds": 0.2,
    "retry_base_seconds": 1,
    "refresh_gap_seconds": 2,
}
MARK = """mutation($ids: [ID!]!, $read: Boolean, $starred: Boolean) {
    markArticles(ids: $ids, read: $read, starred: $starred) { id read starred } }"""
GROWTH_ALLOWED, FILES_ALLOWED = 1.1, 15


class Reader:
    def __init__(self, api: Api) -> None:
        self.api = api
        self.marks: dict[str, tuple[bool, bool]] = {}  # those that the server has acknowledged
        self.answers: Counter[str] = Counter()

    def browse(self, timetable: Timetable) -> None:
        while not timetable.is_over:
            time.sleep(0.2)
            try:
                self._read_and_mark()
                if random.random() < 0.1:
                    self.refresh()
                self.answers["ok"] += 1
            except ApiError as error:
                self.answers[str(error)] += 1
            except (OSError, HTTPException):
                self.answers["no answer"] += 1

    def _read_and_mark(self) -> None:
        page = self.api("{ articles(first: 100) { nodes { id description } } }")["nodes"]
        ids = [article["id"] for article in page if random.random() < 0.05]
        for unsure in ids:  # until the answer comes, either state is right
            self.marks.pop(unsure, None)
        done = self.api(MARK, ids=ids, read=random.random() < 0.7, starred=random.random() < 0.2)
        self.marks |= {one["id"]: (one["read"], one["starred"]) for one in done}

    def refresh(self) -> None:
        for feed in self.api("{ feeds(filter: {status: [BROKEN]}) { nodes { id } } }")["nodes"]:
            self.api("mutation($id: ID!) { resetFeed(id: $id) { id } }", id=feed["id"])
        self.api("mutation { refresh { queued } }")

    def faults(self, published: int) -> dict[str, int]:
        articles = self.api.every("articles", "id title read starred")
        stored = Counter(article["title"] for article in articles)
        expected = Counter(f"{feed}.{n}" for feed in range(FEEDS) for n in range(published))
        marks = {one["id"]: (one["read"], one["starred"]) for one in articles}
        unread = sum(not article["read"] for article in articles)
        return {
            "articles missing": (expected - stored).total(),
            "articles doubled": (stored - expected).total(),
            "marks lost": sum(marks.get(id_) != mark for id_, mark in self.marks.items()),
            "unread count off by": abs(self.api("{ me { unreadCount } }")["unreadCount"] - unread),
        }


class Chaos:
    """One worker is never killed, nor the web process in the second half, so that leaks show."""

    def __init__(self, ours: Product, server: Postgres | None, stack: ExitStack) -> None:
        self._ours, self._server = ours, server
        self.running = {"web": ours.start_web()}
        self.running |= {name: ours.start("worker") for name in ("worker", "victim")}
        stack.callback(lambda: [kill(process) for process in self.running.values()])
        self.blows: Counter[str] = Counter()
        self.samples: dict[str, list[tuple[float, int]]] = {"web": [], "worker": []}

    def rage(self, timetable: Timetable, seconds: float) -> None:
        for tick in range(1, int(seconds)):
            time.sleep(max(0, tick - timetable.elapsed))
            if tick % 20 == 7:
                self._replace("victim", lambda: self._ours.start("worker"))
            if tick % 45 == 15 and tick < seconds / 2 - 30:
                self._replace("web", self._ours.start_web)
            if tick % 120 == 40 and self._server:
                self._server.crash()
                time.sleep(2)
                self._server.start()
                self.blows["PostgreSQL"] += 1
            for name, samples in self.samples.items() if tick > seconds / 2 else ():
                pids = processes.family(self.running[name].pid)
                files = sum(map(processes.open_files, pids))
                samples.append((sum(map(processes.megabytes, pids)), files))

    def _replace(self, name: str, start) -> None:
        assert self.running[name].poll() is None, f"the {name} died by itself"
        time.sleep(random.random())
        kill(self.running[name])
        self.running[name] = start()
        self.blows[name] += 1

    def leaks(self) -> dict[str, int]:
        """Compares the first and the last third of the second half."""
        found = {}
        for name, samples in self.samples.items():
            third = len(samples) // 3
            (early_mb, early_files), (late_mb, late_files) = (
                map(median, zip(*part, strict=True)) for part in (samples[:third], samples[-third:])
            )
            print(
                f"{name}: {early_mb:.0f} to {late_mb:.0f} MB, {early_files} to {late_files} files"
            )
            grew = late_mb > early_mb * GROWTH_ALLOWED or late_files > early_files + FILES_ALLOWED
            found[f"{name} leaks"] = int(grew)
        return found


def soak(server: Postgres | None, seconds: float) -> Counter[str]:
    with product(server, **SETTINGS) as ours, ExitStack() as stack:
        tokens = {EMAIL: ours.token, "b@example.com": ours.add_user("b@example.com")}
        timetable = Timetable(seconds)
        origins = [UnrulyOrigin(f"127.2.0.{n + 1}", timetable) for n in range(HOSTS)]
        for email in tokens:
            ours.follow([f"{origins[n % HOSTS].url}/{n}" for n in range(FEEDS)], email)
        chaos = Chaos(ours, server, stack)
        readers = [Reader(Api(ours.port, token)) for token in tokens.values()]
        with ThreadPoolExecutor() as threads:
            browsing = [threads.submit(reader.browse, timetable) for reader in readers]
            chaos.rage(timetable, seconds)
            for one in browsing:
                one.result()

        def is_complete() -> bool:
            readers[0].refresh()
            time.sleep(2)
            count = readers[0].api("{ articles { totalCount } }")["totalCount"]
            return count >= FEEDS * timetable.published

        def leases() -> int:
            return sum(readers[0].api("{ fetcherStats { queued fetching stuck } }").values())

        with suppress(TimeoutError):
            until(is_complete, 120)
            until(lambda: not leases(), 60)
        answers = sum((reader.answers for reader in readers), Counter())
        print(
            f"{FEEDS * timetable.published:,} articles; replies by fault:", dict(timetable.faults)
        )
        print(f"{sum(len(reader.marks) for reader in readers):,} marks; rounds:", dict(answers))
        print("killed:", dict(chaos.blows))
        log = (ours.folder / "log").read_text()
        if (bug := log.find("event=bug")) >= 0:
            print(log[bug : bug + 5000])
        faults = Counter({"leases left": leases(), "bugs logged": log.count("event=bug")})
        faults.update(chaos.leaks())
        for reader in readers:
            faults.update(reader.faults(timetable.published))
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
