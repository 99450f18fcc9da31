"""The worker at scale: slow origins, memory, the cost of a claim, idling, and several workers."""

import argparse
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from statistics import median

from sqlalchemy import update

from benchmarks.rig import corpus, processes
from benchmarks.rig.farm import Farm
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import seconds, stopping, until
from benchmarks.rig.product import Product, product
from fetcher.worker.lease_providers import TableLeases
from models.database.tables import sources
from models.database.tables.source import ROUTINE
from models.jobs import hosts
from models.sources.queue import schedule

LATENCY, THREADS = 0.5, 32
FEEDS, MANY_FEEDS, FEEDS_OF_A_USER = 5000, 50_000, 10_000
HOSTS = 499  # a prime, so that the imports of several users do not meet the same hosts in step


def fetched(farm: Farm) -> int:
    return sum(farm.replies.values())


def slow_origins(articles, server: Postgres | None) -> str:
    """With the default spacing. The rate leaves out the first and last twentieth of a round."""
    farm, lines = Farm(articles, LATENCY, HOSTS), []
    with farm.running(), product(server, threads=THREADS, host_spacing_seconds=3) as ours:
        ours.follow(farm.urls(FEEDS))

        def seconds_until(count: float) -> float:
            return seconds(lambda: until(lambda: fetched(farm) >= count, 600))

        for number, name in enumerate(("first fetch", "one new article in each")):
            with stopping(ours.start("fetch", "--all")) as fetch:
                parts = [seconds_until((number + part) * FEEDS) for part in (0.05, 0.95, 1)]
                fetch.wait(60)
            share = 0.9 * FEEDS / parts[1] / (THREADS / LATENCY)
            lines.append(f"{name} {sum(parts):.0f} s, {share:.0%} of threads ÷ latency")
            farm.publish()
    return "; ".join(lines)


def claim_milliseconds(ours: Product) -> float:
    times = []
    for _ in range(50):
        with ours.db.write() as tx:
            started = time.perf_counter()
            tx.lock_name(hosts.QUEUE_LOCK)
            assert len(TableLeases().claim(tx, THREADS, tx.now, 1)) == THREADS
            times.append(time.perf_counter() - started)
            tx.connection.rollback()
    return 1000 * median(times)


def footprint(articles, server: Postgres | None) -> str:
    """With every source due, over the first 5,000 fetches at full speed; then with none due."""
    lines = []
    for size in (FEEDS, MANY_FEEDS):
        farm = Farm(articles, hosts=HOSTS)
        with farm.running(), product(server, threads=THREADS) as ours:
            urls = farm.urls(size)
            for start in range(0, size, FEEDS_OF_A_USER):
                ours.add_user(email := f"user{start}@example.com")
                ours.follow(urls[start : start + FEEDS_OF_A_USER], email)
            claim = claim_milliseconds(ours)
            with stopping(ours.start("worker")) as worker:
                until(lambda farm=farm: fetched(farm) >= FEEDS, 600)
                with ours.db.write() as tx:
                    tx.run(update(sources).values(due_at=tx.now + timedelta(days=1), turn=ROUTINE))
                time.sleep(5)
                everyone = processes.family(worker.pid)
                peak = sum(processes.megabytes(pid, "VmHWM") for pid in everyone)
                before = sum(map(processes.cpu_seconds, everyone))
                time.sleep(20)
                idle = (sum(map(processes.cpu_seconds, everyone)) - before) / 20
        lines.append(f"{size:,} feeds: peak {peak:.0f} MB, claim {claim:.1f} ms, idle {idle:.2%}")
    return "; ".join(lines)


def several_workers(articles, server: Postgres) -> str:
    """Over ten seconds of 304s, so that latency is the limit and not the processor."""
    rates = []
    with Farm(articles, hosts=HOSTS).running() as farm, product(server, threads=THREADS) as ours:
        ours.follow(farm.urls(FEEDS))
        ours.run("fetch")
        farm.latency.value = LATENCY
        for count in (1, 4):
            with ours.db.write() as tx:
                schedule.make_due(tx)
            with ExitStack() as stack:
                for _ in range(count):
                    stack.enter_context(stopping(ours.start("worker")))
                time.sleep(6)
                before = fetched(farm)
                time.sleep(10)
                rates.append((fetched(farm) - before) / 10)
    return f"one {rates[0]:.0f} feeds/s, four {rates[1]:.0f}, ratio {rates[1] / rates[0]:.2f}"


def main() -> None:
    parts = {part.__name__: part for part in (slow_origins, footprint, several_workers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--bodies", type=Path, help="a folder of feeds to take articles from")
    options = parser.parse_args()
    articles = corpus.articles(options.bodies)
    with Postgres().running() as postgres:
        for name, part in parts.items():
            for database, server in (("SQLite", None), ("PostgreSQL", postgres)):
                if options.only in (None, name) and (server or part is not several_workers):
                    print(f"{name}, {database}: {part(articles, server)}", flush=True)


if __name__ == "__main__":
    main()
