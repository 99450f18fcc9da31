"""The longest that another user's write waits while each of the big jobs runs."""

import argparse
import itertools
import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from datetime import timedelta
from multiprocessing.connection import Connection
from pathlib import Path
from uuid import uuid4

from sqlalchemy import func, select, update

from benchmarks.rig import corpus, library
from benchmarks.rig.farm import Farm
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import seconds
from benchmarks.rig.product import Product, product
from fetcher.worker.lease_providers import TableLeases
from models.accounts import users
from models.base.settings import Settings
from models.database import Database
from models.database.tables import articles, sources
from models.database.tables import marks as mark_table
from models.database.tables.source import ROUTINE, QueueState
from models.jobs import hosts
from models.library.marks import marks
from models.sources import storage
from models.sources.addresses import Address
from models.system import global_settings
from models.workflows import erasing, pruning
from models.workflows.following import feed_edits, opml
from tests.support.origin import Origin, item, rss

PRUNED_FEEDS, ROWS, ACCOUNT_ARTICLES, BACKLOG, ITEMS = 250, 10_000, 100_000, 100_000, 10_000
PAUSE = 0.02
Bodies = list[tuple[str, str]]
# A case sets the scene, and yields each job by name, with a user who has no part in it.
Jobs = Iterator[tuple[str, int, Callable[[], object]]]


def keep_writing(database_url: str, user_id: int, pipe: Connection) -> None:
    """Until told to stop. Then it sends the longest time that each kind of write took."""
    db = Database(Settings(DATABASE_URL=database_url))
    with db.read() as tx:
        theirs = select(mark_table.c.article_id).where(mark_table.c.user_id == user_id)
        ids = tx.column(theirs.limit(1))
    added, reads = [], itertools.cycle([True, False])

    def add_feed() -> None:
        added.append(feed_edits.add(db, user_id, f"http://127.0.0.1:1/own/{uuid4()}").id)

    def claim() -> None:
        with db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)

    writes = {
        "a mark": lambda: marks.set_marks(db, user_id, ids, next(reads), None),
        "addFeed": add_feed,
        "removeFeed": lambda: feed_edits.remove(db, user_id, added.pop()),
        "a worker's claim": claim,
    }
    for write in writes.values():
        write()
    worst = dict.fromkeys(writes, 0.0)
    pipe.send("ready")
    for name in itertools.cycle(writes):
        worst[name] = max(worst[name], seconds(writes[name]))
        if pipe.poll(PAUSE):
            break
    pipe.send(worst)


def measure(ours: Product, user_id: int, job: Callable[[], object]) -> str:
    context = multiprocessing.get_context("spawn")
    here, there = context.Pipe()
    bystander = context.Process(target=keep_writing, args=(ours.database_url, user_id, there))
    bystander.start()
    there.close()
    try:
        here.recv()
        took = seconds(job)
        here.send("stop")
        worst = here.recv()
    finally:
        bystander.kill()
        bystander.join()
    name = max(worst, key=worst.get)
    return f"{worst[name]:.2f} s | {name} | {took:.1f} s"


def new_user(ours: Product, name: str) -> int:
    return users.create(ours.db, f"{name}@example.com", "benchmark password").id


def follow(ours: Product, user_id: int, urls: list[str]) -> None:
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    done = opml.import_feeds(ours.db, user_id, f"<opml><body>{outlines}</body></opml>")
    assert done.added == len(urls)


def count(ours: Product, *where: object, table: object = articles) -> int:
    with ours.db.read() as tx:
        return tx.count(table, *where)


def old_articles(ours: Product, bodies: Bodies) -> Jobs:
    other = new_user(ours, "other")
    with Farm(bodies).running() as farm:
        follow(ours, 1, farm.urls(PRUNED_FEEDS))
        follow(ours, other, farm.urls(10))
        ours.run("fetch")
    with ours.db.write() as tx:
        global_settings.store(tx, 1, {"keep_unread_days": 0, "keep_per_feed": 0})
        tx.run(update(articles).values(timeline_at=tx.now - timedelta(days=365)))
    ours.age_old_articles()
    yield f"Pruning {count(ours):,} articles", other, lambda: pruning.prune(ours.db)
    assert not count(ours)


def long_list(ours: Product, _: Bodies) -> Jobs:
    urls = [f"http://127.0.0.1:1/{n}" for n in range(ROWS)]
    yield f"An import of {ROWS:,} rows", new_user(ours, "other"), lambda: follow(ours, 1, urls)


def large_account(ours: Product, _: Bodies) -> Jobs:
    new_user(ours, "caught-up")
    library.fill_ours(ours, ACCOUNT_ARTICLES)
    admin = users.create(ours.db, "admin@example.com", "benchmark password", is_admin=True)
    neighbour, urls = 3, library.URLS[: library.FEEDS]
    size = f"{ACCOUNT_ARTICLES:,} articles"
    yield (
        f"Deleting an account of {size}",
        neighbour,
        lambda: erasing.delete_account(ours.db, admin, 1),
    )
    yield f"An import of feeds that hold {size}", neighbour, lambda: follow(ours, admin.id, urls)


def backlog(ours: Product, _: Bodies) -> Jobs:
    with ours.db.write() as tx:
        tx.lock_name(storage.LOCK)
        storage.at(tx, [Address(f"http://127.0.0.2:1/{n}") for n in range(BACKLOG)])
        tx.run(update(sources).values(due_at=tx.now - timedelta(hours=1), turn=ROUTINE))
        tx.analyse()

    def park() -> None:
        is_open = (sources.c.place == QueueState.OPEN, sources.c.turn == ROUTINE)
        while True:
            with ours.db.write() as tx:
                tx.lock_name(hosts.QUEUE_LOCK)
                TableLeases().claim(tx, 32, tx.now - timedelta(minutes=59), 1)
                if not tx.value(select(func.min(sources.c.due_at)).where(*is_open)):
                    return
            time.sleep(PAUSE)  # as a worker does

    yield f"Parking a backlog of {BACKLOG:,}", new_user(ours, "other"), park


def long_feed(ours: Product, bodies: Bodies) -> Jobs:
    texts = zip(range(ITEMS), itertools.cycle(bodies))
    document = rss(*(item(f"{n} {title}", text=f"{n} {html[:1000]}") for n, (title, html) in texts))
    with closing(Origin()) as origin:
        follow(ours, 1, [origin.put("/feed", document)])
        yield f"A feed of {ITEMS:,} items", new_user(ours, "other"), lambda: ours.run("fetch")
    assert count(ours) == ITEMS


CASES = {
    "pruning": old_articles,
    "import": long_list,
    "account": large_account,
    "parking": backlog,
    "feed": long_feed,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", choices=["sqlite", "postgres"])
    parser.add_argument("--only", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--bodies", type=Path, help="a folder of feeds to take articles from")
    options = parser.parse_args()
    bodies = corpus.articles(options.bodies)
    print("| | Longest write | Which was | The job took |")
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.database != "sqlite" else None
        for case in options.only:
            with product(server) as ours:
                for name, user_id, job in CASES[case](ours, bodies):
                    print(f"| {name} | {measure(ours, user_id, job)} |", flush=True)


if __name__ == "__main__":
    main()
