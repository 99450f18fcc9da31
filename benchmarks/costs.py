"""What each kind of work costs the worker and PostgreSQL, to size an installation by."""

import argparse
import resource
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from statistics import median

from sqlalchemy import text, update

from benchmarks.rig import corpus
from benchmarks.rig.farm import WINDOW, Farm
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import seconds
from benchmarks.rig.product import Product, product
from benchmarks.scale import claim_milliseconds
from fetcher.worker.lease_providers import TableLeases
from models.database.tables import articles, sources
from models.jobs import hosts
from models.sources import health
from models.sources.queue import schedule
from models.system import global_settings

FEEDS, THREADS, MILLION = 5000, 32, 1_000_000
HEADINGS = ("Worker, CPU ms", "PostgreSQL, CPU ms", "Write-ahead log, KB")


def spent(ours: Product, server: Postgres, *command: str) -> list[float]:
    def meters() -> tuple[float, float, float]:
        with ours.db.read() as tx:
            log_bytes = int(tx.value(text("SELECT pg_current_wal_lsn() - '0/0'")))
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        worker = children.ru_utime + children.ru_stime
        return 1000 * worker, 1000 * server.cpu_seconds(), log_bytes / 1000

    server.execute("CHECKPOINT")  # so that each page's first change is logged whole
    before = meters()
    ours.run(*command)
    time.sleep(1)  # for its connections to end
    return [late - early for early, late in zip(before, meters(), strict=True)]


def bytes_per_row(ours: Product, table: str) -> float:
    with ours.db.read() as tx:
        return tx.value(text(f"SELECT pg_total_relation_size('{table}') / count(*) FROM {table}"))


def grow_to_a_million(ours: Product) -> None:
    """Copies of one source, all due, a tenth of them on one host; and an hour's logs of each."""
    own = {
        "key": "int8send(n)",
        "host": "CASE WHEN mod(n, 10) = 0 THEN 'large.example' ELSE n || '.example' END",
        "due_at": f"now() - interval '1 ms' * ({MILLION} - n)",
    }
    names = [column.name for column in sources.c if column.name != "id"]
    with ours.db.write() as tx:
        for statement in (
            f"""INSERT INTO sources ({", ".join(names)})
                SELECT {", ".join(own.get(name, name) for name in names)}
                FROM sources, generate_series({FEEDS} + 1, {MILLION}::bigint) n WHERE id = 1""",
            """INSERT INTO sync_logs (source_id, status, attempt, articles_added, articles_skipped,
                    duration_ms, created_at)
                SELECT id, 'SKIPPED', 1, 0, 0, 0, now() FROM sources, generate_series(1, 2)""",
        ):
            tx.run(text(statement))
    ours.vacuum()


def time_queries(ours: Product) -> None:
    def milliseconds(query: Callable[[], object]) -> float:
        return 1000 * median(seconds(query) for _ in range(5))

    def demand() -> None:
        with ours.db.read() as tx:
            hosts.demand(tx, ["large.example"])

    def claim() -> None:
        with ours.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            TableLeases().claim(tx, THREADS, tx.now, 1)

    print(f"The claim that parks the large host's backlog: {1000 * seconds(claim):,.0f} ms")
    print(f"Any other claim: {claim_milliseconds(ours):.0f} ms")
    print(f"Working out the large host's spacing: {milliseconds(demand):.0f} ms")
    print(f"/healthz, with all due: {milliseconds(lambda: health.queue_stats(ours.db)):.0f} ms")
    with ours.db.write() as tx:
        tx.run(update(sources).values(due_at=tx.now + timedelta(hours=1)))
    ours.vacuum()
    print(f"/healthz, with none due: {milliseconds(lambda: health.queue_stats(ours.db)):.0f} ms")
    print(f"/metrics: {milliseconds(lambda: health.measure(ours.db)):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=Path, help="a folder of feeds to take articles from")
    farm = Farm(corpus.articles(parser.parse_args().bodies))
    with farm.running(), Postgres().running() as server, product(server, threads=THREADS) as ours:
        start_up = spent(ours, server, "fetch")

        def show(name: str, count: int, *command: str) -> None:
            with ours.db.write() as tx:
                schedule.make_due(tx)  # which otherwise time does, at no cost
            costs = zip(spent(ours, server, *command), start_up, strict=True)
            print(f"| {name} |", *(f"{(cost - idle) / count:.2f} |" for cost, idle in costs))

        print("| |", " | ".join(HEADINGS), "|")
        ours.follow(farm.urls(FEEDS))
        show("First fetch", FEEDS, "fetch")
        show("Nothing changed", FEEDS, "fetch")
        farm.publish()
        show("One new article", FEEDS, "fetch")
        with ours.db.write() as tx:
            global_settings.store(tx, 0, {"keep_unread_days": 0})
            kept = global_settings.load(tx).keep_per_feed
            tx.run(update(articles).values(timeline_at=tx.now - timedelta(days=365)))
        ours.age_old_articles()
        show("Pruning an article", FEEDS * (WINDOW + 1 - kept), "prune")
        for table in ("sources", "sync_logs", "tombstones"):
            print(f"A row of {table}: {bytes_per_row(ours, table):,.0f} bytes")
        grow_to_a_million(ours)
        time_queries(ours)


if __name__ == "__main__":
    main()
