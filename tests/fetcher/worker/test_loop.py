"""Stops, deaths and a database in trouble, with the worker on a thread."""

import pytest

from fetcher.worker import capacity, loop, pool, recorder
from models.database import sqlite
from models.sources.queue import claims, leases
from tests.support import databases, outages
from tests.support.loom import until
from tests.support.origin import item, rss
from tests.support.workers import Held, claim, import_urls, running

LARGE = rss(item("Large", text="word " * 50_000))


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    for name in ("POLL_SECONDS", "OUTAGE_PAUSE", "BUG_PAUSE"):
        monkeypatch.setattr(loop, name, 0.02)
    monkeypatch.setattr(recorder, "OUTAGE_PAUSE", 0.02)


def test_stop_finishes_what_is_in_flight_and_claims_no_more(loom, reader, origin):
    loom.configure(threads=1)
    held = Held(rss("One"))
    reader.add(origin.put("/first", held))
    waiting = reader.add(origin.put("/second", rss("Two")))
    with running(loom.db) as worker:
        held.wait()
        worker.stop()
        held.release()
    assert (reader.titles(), reader.feed(waiting)["activity"]) == (["One"], "QUEUED")


def test_stop_hands_back_what_does_not_finish(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(loop, "GRACE_SECONDS", 0.2)
    held = Held(rss("One"))
    feed_id = reader.add(origin.put("/feed", held))
    with running(loom.db):
        held.wait()
    feed = reader.feed(feed_id)
    assert (feed["status"], feed["activity"], feed["syncLogs"]) == ("PENDING", "QUEUED", [])
    assert len(claim(loom.db)) == 1


@pytest.mark.parametrize("patience", [0.01, 60])
def test_sources_claimed_ahead_wait_for_a_slot(loom, admin, origin, monkeypatch, patience):
    monkeypatch.setattr(capacity, "LOOK_AHEAD_SECONDS", 60)
    monkeypatch.setattr(pool, "LONGEST_WAIT", patience)
    held = Held(rss("Slow"))
    routes = [rss("Quick"), *[held] * 9]
    import_urls(loom.db, admin.id, [origin.put(f"/{n}", one) for n, one in enumerate(routes)])
    with running(loom.db):
        until(lambda: admin.titles() and len(origin.seen) >= 5)
        until(lambda: admin("{ fetcherStats { fetching } }")["fetching"] == 5)
        asked = len(origin.seen)
        held.release()
        until(lambda: len(admin.titles()) == 10)
    assert (asked, len(origin.seen)) == (1 + loom.db.settings.threads, 10)


def test_lease_of_a_long_fetch_is_renewed(loom, clock, admin, reader, origin):
    held = Held(rss("One"))
    feed_id = reader.add(origin.put("/feed", held))
    with running(loom.db):
        held.wait()
        for _ in range(2):
            clock.advance(seconds=400)
            until(lambda: admin("{ fetcherStats { workers } }")["workers"])
        activity = reader.feed(feed_id)["activity"]
        held.release()
    assert (activity, reader.titles(), len(origin.seen)) == ("FETCHING", ["One"], 1)


def test_only_deaths_in_quarantine_count_and_the_third_breaks_the_source(
    loom, clock, reader, origin
):
    def outlast_the_lease():
        """A worker starts, notices the death, and gets no further."""
        clock.advance(seconds=600)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(claims, "next_quarantined", lambda *_: None)
            loom.work()
        feed = reader.feed(feed_id)
        return feed["status"], feed["attempts"]

    feed_id = reader.add(origin.put("/feed", rss("One")))
    claim(loom.db)
    seen = [outlast_the_lease()]
    for _ in range(3):
        with loom.db.write() as tx:
            leases.grant(
                tx, [claims.next_quarantined(tx, tx.now)], leases.new_token(), from_quarantine=True
            )
        seen.append(outlast_the_lease())
    assert seen == [("PENDING", 0), ("FAILING", 1), ("FAILING", 2), ("BROKEN", 3)]
    assert "died" in reader.feed(feed_id)["error"]["message"]
    loom.work(hours=23)
    assert origin.seen == []
    loom.work(hours=1)
    assert reader.feed(feed_id)["status"] == "OK"


def test_quarantined_sources_are_tried_one_at_a_time_beside_the_others(loom, clock, reader, origin):
    slow = [Held(rss("Slow")), Held(rss("Slow"))]
    for n, route in enumerate(slow):
        reader.add(origin.put(f"/slow{n}", route))
    claim(loom.db, 2)
    clock.advance(seconds=600)
    with running(loom.db):
        slow[0].wait()
        reader.add(origin.put("/other", rss("Other")))
        until(reader.titles)
        slow[0].release()
        slow[1].wait()
        slow[1].release()
    assert origin.paths == ["/slow0", "/other", "/slow1"]


def test_bodies_larger_than_the_budget_all_arrive(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(pool, "BODY_BUDGET", 1)
    for n in range(4):
        reader.add(origin.put(f"/{n}", rss(str(n), extra=" " * 2**20)))
    loom.work()
    assert sorted(reader.titles()) == list("0123")


def test_database_outage_is_logged_and_loses_nothing(loom, reader, origin, caplog, monkeypatch):
    def complained(thread):
        return any(r.threadName == thread and "database_error" in r.message for r in caplog.records)

    held = Held(rss("During"))
    feed_id = reader.add(origin.put("/during", held))
    with running(loom.db):
        held.wait()
        with outages.unwritable(loom.db), monkeypatch.context() as patch:
            patch.setattr(sqlite, "WAIT_SECONDS", 0.02)
            held.release()
            loom.clock.advance(seconds=20)
            until(lambda: complained("recorder") and complained("worker_0"))
        reader.add(origin.put("/after", rss("After")))
        until(lambda: len(reader.titles()) == 2)
    assert [log["status"] for log in reader.feed(feed_id)["syncLogs"]] == ["SUCCESS"]
    assert "event=bug" not in caplog.text


def test_full_disk_is_logged_and_the_feed_is_fetched_again(loom, reader, origin, caplog):
    feed_id = reader.add(origin.put("/feed", LARGE, headers={"ETag": '"1"'}))
    with outages.full_disk(loom.db):
        loom.work()
    assert "event=database_error" in caplog.text
    assert "full" in caplog.text
    assert (reader.feed(feed_id)["status"], reader.titles()) == ("FAILING", [])
    loom.work(minutes=5)
    assert "If-None-Match" not in origin.seen[1].headers
    assert reader.titles() == ["Large"]


@pytest.mark.parametrize("kind", databases.KINDS[1:])
def test_failover_to_a_read_only_server_is_survived(loom, reader, origin, caplog):
    reader.add(origin.put("/feed", rss("One")))
    with running(loom.db):
        until(reader.titles)
        with outages.failing(loom.db, "workers", "read_only_sql_transaction"):
            loom.clock.advance(seconds=20)
            until(lambda: "read_only_sql_transaction" in caplog.text)
        reader.add(origin.put("/after", rss("Two")))
        until(lambda: reader.titles() == ["Two", "One"])
