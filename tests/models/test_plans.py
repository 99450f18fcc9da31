"""Without statistics, a query can quietly take a plan that fits less well.

SQLite never has any, and PostgreSQL's lag behind a large import. These tests count the steps of
SQLite's virtual machine and the rows that PostgreSQL reads, which do not depend on the computer.
"""

from datetime import timedelta

import pytest
from sqlalchemy import event, text

from fetcher.worker.lease_providers import TableLeases
from fetcher.worker.maintenance import Maintenance
from models.jobs import hosts, queue
from models.sources import outages
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.workers import claim_jobs, import_urls

LIST = "query($f: ArticleFilter) { articles(filter: $f, first: 5) { nodes { id html } } }"
COUNT = "query($f: ArticleFilter) { articles(filter: $f, first: 5) { totalCount } }"
FEEDS = "{ feeds { nodes { unreadCount articles(first: 5) { nodes { id } } } } }"


@pytest.fixture
def cost(loom):
    steps = []
    for engine in (loom.db.backend.readers, loom.db.backend.writer):
        count = lambda connection, *_: connection.set_progress_handler(lambda: steps.append(1), 1)  # noqa: E731
        event.listen(engine, "checkout", count)

    def cost(action):
        steps.clear()
        action()
        return len(steps)

    return cost


@pytest.mark.parametrize("kind", ["sqlite"])
def test_healthz_does_not_read_sources_that_are_not_due(loom, reader, origin, cost):
    def probe():
        assert loom.app.test_client().get("/healthz").status_code == 200

    def cost_with(numbers):
        import_urls(loom.db, reader.id, [origin.put(f"/{n}", rss()) for n in numbers])
        loom.work()
        return cost(probe)

    before = cost_with(range(outages.RECENT_ATTEMPTS))
    assert 0 < cost_with(range(1000, 1100)) < before + 100


@pytest.mark.parametrize("kind", ["sqlite"])
def test_work_does_not_grow_with_the_articles_that_were_read(loom, reader, origin, cost):
    old = [item(f"Tide {n}", date=START - timedelta(days=9)) for n in range(10)]
    feed_id = reader.add(origin.put("/feed", rss(*old)), folders=["Sea"])
    loom.work()
    ids = [article["id"] for article in reader.articles("id")]
    reader.mark(ids[:3], starred=True)
    narrow = [{"read": False}, {"starred": True}, {"starred": True, "read": False}]
    narrow += [{**one, "folder": "Sea"} for one in narrow] + [{"search": "tide"}, {"ids": ids}]
    wide = [{}, {"folder": "Sea"}, {"feedIds": [feed_id]}, {"until": START.isoformat()}]
    actions = {
        **{f"list {f}": lambda f=f: reader(LIST, f=f) for f in narrow + wide},
        **{f"count {f}": lambda f=f: reader(COUNT, f=f) for f in narrow},
        "feeds": lambda: reader(FEEDS),
        "star": lambda: [reader.mark(ids[-1:], starred=value) for value in (True, False)],
        "read": lambda: [reader.mark(ids[-1:], read=value) for value in (True, False)],
    }
    before = {name: cost(action) for name, action in actions.items()}
    origin.put("/feed", rss(*(f"Read {n}" for n in range(1000))))
    loom.work(hours=1)
    since = (START - timedelta(days=1)).isoformat()
    reader("mutation($f: ArticleFilter) { markAllRead(filter: $f) }", f={"since": since})
    after = {name: cost(action) for name, action in actions.items()}
    assert min(before.values()) > 0
    assert [name for name in actions if after[name] > before[name] + 500] == []


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_claim_reads_few_rows_straight_after_a_large_import(loom, reader):
    import_urls(loom.db, reader.id, [f"https://{n}.example/feed" for n in range(5000)])
    rows_read = text(
        "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_xact_user_tables"
        " WHERE relid = 'sources'::regclass"
    )
    with loom.db.write() as tx:
        before = tx.value(rows_read)
        tx.lock_name(hosts.QUEUE_LOCK)
        assert len(TableLeases().claim(tx, 8, tx.now, 1)) == 8
        assert 8 <= tx.value(rows_read) - before < 100


@pytest.fixture
def with_page_jobs(loom):
    loom.configure(og_images=True, host_spacing_seconds=3)


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("key", ["busy.example", "free{}.example"])
@pytest.mark.usefixtures("with_page_jobs")
def test_a_claim_does_not_read_the_backlog_of_jobs(loom, cost, key):
    def cost_with(numbers):
        with loom.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            hosts.take(tx, ["busy.example"], 1)
            queue.add(tx, [queue.NewJob("page_image", n, 1, key.format(n)) for n in numbers])
        Maintenance(loom.db).spread_backlogs()
        return cost(lambda: claim_jobs(loom.db))

    before = cost_with(range(200))
    assert 0 < cost_with(range(200, 5000)) < before + 2000


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("own_articles", [0, 2])
def test_a_phrase_is_not_looked_for_in_others_articles(
    loom, reader, other, origin, cost, own_articles
):
    def publish(user, name, count):
        user.add(origin.put(f"/{name}", rss(*(f"{name} {n} high tide" for n in range(count)))))
        loom.work()

    def search(found):
        assert reader(COUNT, f={"query": '"high tide"'})["totalCount"] == found

    publish(reader, "first", own_articles // 2)
    before = cost(lambda: search(own_articles // 2))
    publish(other, "many", 1000)
    publish(reader, "last", own_articles // 2)
    assert cost(lambda: search(own_articles)) < before + 700
