from collections import Counter
from itertools import pairwise

import pytest

from fetcher.worker.politeness import Politeness, spacing
from fetcher.worker.pool import Answered, Task
from models.database import system_clock
from models.jobs import hosts
from tests.support.loom import Loom, until
from tests.support.origin import rss
from tests.support.workers import Held, import_urls, running


@pytest.mark.parametrize(
    ("configured", "demand", "request_seconds", "pause"),
    [
        (3, 0, 0.1, 3),
        (3, 10 / 1800, 0.1, 3),
        (3, 1, 0.3, 0.5),
        (3, 100, 0.1, 0.2),
        (0.05, 100, 0.1, 0.05),
    ],
)
def test_spacing_shrinks_only_as_intervals_need(configured, demand, request_seconds, pause):
    assert spacing(configured, demand, request_seconds) == pytest.approx(pause)


def test_each_request_to_a_host_waits_its_turn(loom, reader, origin, elsewhere):
    loom.configure(host_spacing_seconds=3)
    import_urls(loom.db, reader.id, [origin.put(f"/{n}", rss()) for n in range(3)])
    reader.add(elsewhere.put("/feed", rss()))
    counts = []
    for seconds in (0, 2.9, 0.1, 3):
        loom.work(seconds=seconds)
        counts.append((len(origin.seen), len(elsewhere.seen)))
    assert counts == [(1, 1), (1, 1), (2, 1), (3, 1)]


def test_crowded_host_is_asked_more_often(loom, admin, reader, origin):
    loom.configure(host_spacing_seconds=3)
    admin.configure(fetchIntervalMinutes=5)
    import_urls(loom.db, reader.id, [origin.put(f"/{n}", rss()) for n in range(240)])
    loom.work()
    loom.work(seconds=0.1)
    assert len(origin.seen) == 1
    loom.work(seconds=1)
    assert len(origin.seen) == 2


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(("demand", "sums"), [(0.01, 120), (6, 20), (1000, 2)])
def test_a_larger_hosts_demand_is_added_up_less_often(loom, clock, monkeypatch, demand, sums):
    asked = []
    monkeypatch.setattr(hosts, "demand", lambda tx, names: asked.append(names) or {"a": demand})
    loom.configure(host_spacing_seconds=3)
    politeness = Politeness(loom.db.settings)
    for _ in range(240):
        politeness.note(Answered(Task(None, "a", 1), clock.now, 0.1))
        with loom.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            politeness.write(tx, Counter())
        politeness.committed()
        clock.advance(seconds=5)
    assert len(asked) == sums


@pytest.mark.parametrize(
    ("spacing_seconds", "status", "headers", "rest"),
    [
        (3, 429, {"Retry-After": "60"}, 60),
        (0, 503, {"Retry-After": "Tue, 10 Mar 2026 12:02:00 GMT"}, 120),
        (3, 429, {"Retry-After": "7200"}, 300),
    ],
)
def test_retry_after_rests_the_whole_host_for_every_worker(
    loom, reader, origin, elsewhere, spacing_seconds, status, headers, rest
):
    loom.configure(host_spacing_seconds=spacing_seconds)
    reader.add(origin.put("/limited", status=status, headers=headers))
    loom.work()
    reader.add(origin.put("/neighbour", rss("Neighbour")))
    reader.add(elsewhere.put("/feed", rss("Elsewhere")))
    loom.work(seconds=rest - 1)
    assert (origin.paths, reader.titles()) == (["/limited"], ["Elsewhere"])
    loom.work(seconds=1)
    assert origin.paths[1:].count("/neighbour") == 1


def test_hop_that_waits_for_its_host_holds_no_thread(loom, clock, reader, origin, elsewhere):
    loom.configure(host_spacing_seconds=3, threads=1)
    reader.add(origin.redirect("/old", 302, origin.put("/new", rss("Moved"))))
    reader.add(elsewhere.put("/feed", rss("Elsewhere")))
    with running(loom.db):
        until(lambda: reader.titles() == ["Elsewhere"])
        assert origin.paths == ["/old"]
        clock.advance(seconds=3)
        until(lambda: reader.titles() == ["Moved", "Elsewhere"])


def test_redirects_take_turns_with_the_hosts_own_sources(loom, clock, reader, origin, make_origin):
    loom.configure(host_spacing_seconds=3)
    import_urls(loom.db, reader.id, [origin.put(f"/own?{n}", rss(str(n))) for n in range(3)])
    loom.work()
    visitors = [make_origin(f"127.0.0.{n}") for n in (2, 3, 4)]
    for visitor in visitors:
        reader.add(visitor.redirect("/", 302, origin.put("/visit", rss("Visit"))))
    with running(loom.db):
        until(lambda: all(one.seen for one in visitors))
        reader.add(make_origin("127.0.0.5").put("/", rss("Marker")))
        until(lambda: "Marker" in reader.titles())
        for stored in range(3, 8):
            clock.advance(seconds=3)
            until(lambda stored=stored: len(reader.titles()) == stored)
    assert [path[1] for path in origin.paths] == list("ovovov")


def test_slow_host_delays_nobody(loom, reader, origin, elsewhere):
    loom.configure(threads=2)
    slow = Held(rss("Slow"))
    reader.add(origin.put("/slow", slow))
    import_urls(loom.db, reader.id, [elsewhere.put(f"/{n}", rss(str(n))) for n in range(5)])
    with running(loom.db):
        until(lambda: len(reader.titles()) == 5)
        slow.release()
    assert len(reader.titles()) == 6


def test_two_workers_keep_one_spacing(database_url, origin):
    first, second = looms = [Loom(database_url, system_clock) for _ in range(2)]
    for loom in looms:
        loom.configure(host_spacing_seconds=0.1)
    reader = first.user("reader@example.com")
    hops = [origin.redirect(f"/old{n}", 302, origin.put(f"/{n}", rss(str(n)))) for n in range(4)]
    import_urls(first.db, reader.id, hops)
    with running(first.db), running(second.db):
        until(lambda: len(origin.seen) >= 8)
    assert len(reader.titles()) == 4
    assert min(b.at - a.at for a, b in pairwise(origin.seen)) >= 0.099
    for loom in looms:
        loom.db.close()
