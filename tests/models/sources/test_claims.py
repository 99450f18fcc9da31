"""Nothing here is fetched: these tests take leases and look at which they got."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from fetcher.worker.lease_providers import TableLeases
from models.jobs import hosts
from models.sources.queue import claims
from models.workflows.attempts import recording
from models.workflows.attempts.outcomes import Attempt, Success
from tests.support.workers import claim, import_urls


def on_own_hosts(name, count):
    return [f"https://{name}{n}.test/" for n in range(count)]


def on_one_host(name, count):
    return [f"https://{name}.test/{n}" for n in range(count)]


def urls(leases):
    return [lease.url for lease in leases]


def finish(db, leases, rest=0):
    unchanged = [Attempt(one, Success(304, one.url, None, None, None, 0, None)) for one in leases]
    recording.record(db, unchanged)
    with db.write() as tx:
        tx.lock_name(hosts.QUEUE_LOCK)
        free_at = tx.now + timedelta(seconds=rest)
        hosts.release(tx, [hosts.Release(one.host, one.lease_token, free_at) for one in leases])


def test_stalest_goes_first_and_only_what_is_due(loom, clock, reader):
    wanted = on_own_hosts("site", 4)
    for url, minutes in zip(wanted, [40, 10, 500, 20], strict=True):
        reader.add(url, intervalMinutes=minutes)
    finish(loom.db, claim(loom.db, 4))
    assert claim(loom.db, 4) == []
    clock.advance(hours=1)
    assert [urls(claim(loom.db)) for _ in range(4)] == [[wanted[1]], [wanted[3]], [wanted[0]], []]


def test_new_sources_go_first_but_take_half_the_claims(loom, clock, reader):
    import_urls(loom.db, reader.id, on_own_hosts("old", 5))
    finish(loom.db, claim(loom.db, 5))
    clock.advance(hours=1)
    import_urls(loom.db, reader.id, on_own_hosts("new", 10))
    lanes = claims.Lanes()
    order = [one.host[:3] for room in (1, 1, 4, 9) for one in claim(loom.db, room, lanes)]
    assert order == ["new", "old"] * 5 + ["new"] * 5


def test_large_import_does_not_hold_up_another_user(loom, clock, reader, other):
    import_urls(loom.db, reader.id, on_own_hosts("bulk", 300))
    clock.advance(minutes=1)
    import_urls(loom.db, other.id, on_own_hosts("few", 2))
    other.add("https://single.test/")
    assert urls(claim(loom.db)) == ["https://single.test/"]
    assert {*on_own_hosts("few", 2)} < {*urls(claim(loom.db, 4))}


def test_500_feeds_on_one_host_do_not_hold_up_another(loom, reader):
    loom.configure(host_spacing_seconds=3)
    import_urls(loom.db, reader.id, [*on_one_host("big", 500), "https://small.test/"])
    assert urls(claim(loom.db, 4)) == ["https://big.test/0", "https://small.test/"]
    assert claim(loom.db, 4) == []


def test_catching_up_after_downtime_is_no_burst_on_any_host(loom, clock, reader):
    wanted = on_one_host("a", 4) + on_one_host("b", 4)
    import_urls(loom.db, reader.id, wanted)
    finish(loom.db, claim(loom.db, 8))
    loom.configure(host_spacing_seconds=3)
    clock.advance(days=30)
    fetched = []
    for _ in range(4):
        leases = claim(loom.db, 8)
        assert sorted(one.host for one in leases) == ["a.test", "b.test"]
        finish(loom.db, leases, rest=3)
        clock.advance(seconds=2)
        assert claim(loom.db, 8) == []
        clock.advance(seconds=1)
        fetched += urls(leases)
    assert (sorted(fetched), claim(loom.db, 8)) == (wanted, [])


def test_lock_on_a_host_ends_with_its_holders_timeout(loom, clock, reader):
    loom.configure(host_spacing_seconds=3, fetch_timeout_seconds=30)
    import_urls(loom.db, reader.id, on_one_host("a", 3))
    late = claim(loom.db, 3)
    clock.advance(seconds=32)
    assert claim(loom.db, 3) == []
    clock.advance(seconds=1)
    assert urls(claim(loom.db, 3)) == ["https://a.test/1"]
    finish(loom.db, late)
    assert claim(loom.db, 3) == []


def test_feed_paused_while_it_waits_for_its_host_is_not_claimed(loom, reader):
    loom.configure(host_spacing_seconds=3)
    _, waiting = map(reader.add, on_one_host("a", 2))
    first = claim(loom.db, 2)
    reader.update(waiting, paused=True)
    finish(loom.db, first)
    assert claim(loom.db, 2) == []


def test_racing_claims_never_share_a_source(loom, reader):
    wanted = on_own_hosts("site", 60)
    import_urls(loom.db, reader.id, wanted)
    with ThreadPoolExecutor(4) as threads:
        claimed = threads.map(lambda _: urls(claim(loom.db, 5)), range(14))
    assert Counter(url for batch in claimed for url in batch) == Counter(wanted)


def test_a_source_due_after_the_cut_off_keeps_no_host_from_its_turn(loom, clock, reader):
    """`feedloom fetch` takes only what was due when it began."""
    loom.configure(host_spacing_seconds=3)
    import_urls(loom.db, reader.id, on_one_host("a", 2) + on_one_host("b", 3))
    cut_off, fetched = clock.now, []
    clock.advance(seconds=1)
    reader.add("https://a.test/late")
    for seconds in (0, 0, 0, 3, 0, 3, 3, 3):
        clock.advance(seconds=seconds)
        with loom.db.write() as tx:
            tx.lock_name(hosts.QUEUE_LOCK)
            granted = TableLeases().claim(tx, 1, cut_off, 7)
        finish(loom.db, granted, rest=3)
        fetched += urls(granted)
    assert sorted(fetched) == on_one_host("a", 2) + on_one_host("b", 3)


def test_a_long_backlog_is_parked_over_several_claims(loom, clock, reader, monkeypatch):
    monkeypatch.setattr(claims, "PARKED_AT_ONCE", 2)
    loom.configure(host_spacing_seconds=3)
    import_urls(loom.db, reader.id, [*on_one_host("big", 15), "https://small.test/"])
    first = claim(loom.db, 2)
    assert (urls(first), urls(claim(loom.db, 2))) == (
        ["https://big.test/0"],
        ["https://small.test/"],
    )
    finish(loom.db, first)
    assert urls(claim(loom.db, 2)) == ["https://big.test/1"]
