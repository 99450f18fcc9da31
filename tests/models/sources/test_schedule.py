from datetime import timedelta

import pytest

from tests.support.origin import rss
from tests.support.workers import import_urls, minutes_to_next


def test_shortest_interval_among_active_subscribers_rules(loom, clock, reader, other, origin):
    url = origin.put("/feed", rss("One"))
    slow, fast = reader.add(url, intervalMinutes=600), other.add(url, intervalMinutes=5)
    loom.work()

    def is_next_in(minutes):
        return minutes <= minutes_to_next(reader.feed(slow), clock) <= 1.1 * minutes

    assert is_next_in(5)
    other.update(fast, intervalMinutes=None)
    assert is_next_in(30)
    other.update(fast, paused=True)
    assert is_next_in(600)
    other.update(fast, paused=False, intervalMinutes=1)
    assert is_next_in(1)
    other.remove(fast)
    assert is_next_in(600)


def test_paused_feed_rests_until_it_is_resumed(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    reader.update(feed_id, paused=True)
    loom.work(days=3)
    feed = reader.feed(feed_id)
    assert (feed["activity"], feed["stale"], reader.refresh()) == ("IDLE", False, 0)
    assert origin.seen == []
    reader.update(feed_id, paused=False)
    loom.work()
    assert reader.titles() == ["One"]


def test_jitter_spreads_feeds_that_arrived_together(loom, clock, reader, origin):
    import_urls(loom.db, reader.id, [origin.put(f"/{n}", rss()) for n in range(8)])
    loom.work()
    waits = {minutes_to_next(feed, clock) for feed in reader.feeds()}
    assert len(waits) > 4
    assert 30 <= min(waits) <= max(waits) <= 33


def test_failing_feed_goes_stale_breaks_and_heals_by_its_probe(loom, clock, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    worked_at = reader.feed(feed_id)["lastSuccessAt"]

    def after(**time):
        loom.work(**time)
        feed = reader.feed(feed_id)
        return feed["status"], feed["attempts"], feed["stale"]

    origin.put("/feed", status=404)
    assert after(minutes=50) == ("FAILING", 1, False)
    assert after(minutes=4) == ("FAILING", 1, False)
    assert after(minutes=1) == ("FAILING", 2, False)
    assert after(minutes=10) == ("BROKEN", 3, True)
    assert reader.refresh() == 0
    assert after(hours=23) == ("BROKEN", 3, True)
    assert after(hours=1) == ("BROKEN", 4, True)
    feed = reader.feed(feed_id)
    assert (feed["lastSuccessAt"], feed["lastFetchedAt"]) == (worked_at, clock.now.isoformat())

    origin.put("/feed", rss("Two"))
    assert after(hours=24) == ("OK", 0, False)
    feed = reader.feed(feed_id)
    assert feed["error"] is None
    assert [log["attempt"] for log in feed["syncLogs"]] == [5, 4, 3, 2, 1, 1]


def test_gone_feed_is_left_alone_until_it_is_reset(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One"), headers={"ETag": '"1"'}))
    loom.work()
    origin.put("/feed", status=410)
    loom.work(hours=1)
    loom.work(days=400)
    assert len(origin.seen) == 2

    feed = reader.reset(feed_id)
    assert (feed["status"], feed["activity"]) == ("PENDING", "QUEUED")
    assert (feed["attempts"], feed["error"]) == (0, None)
    origin.put("/feed", rss("One"))
    loom.work()
    assert "If-None-Match" not in origin.seen[2].headers
    assert (reader.feed(feed_id)["syncLogs"][0]["status"], reader.titles()) == ("SUCCESS", ["One"])


@pytest.mark.parametrize(
    ("status", "headers", "wait"), [(200, {}, 30), (429, {"Retry-After": "900"}, 900)]
)
def test_refresh_and_reset_are_deferred_not_dropped(loom, reader, origin, status, headers, wait):
    loom.configure(refresh_gap_seconds=30)
    feed_id = reader.add(origin.put("/feed", rss("One"), status, headers))
    loom.work()
    for fetches, ask in enumerate([reader.refresh, reader.reset], 1):
        ask(feed_id)
        loom.work(seconds=wait - 1)
        assert (len(origin.seen), reader.feed(feed_id)["activity"]) == (fetches, "QUEUED")
        loom.work(seconds=1)
        assert len(origin.seen) == fetches + 1


def test_retry_after_may_be_a_date(loom, clock, reader, origin):
    then = f"{clock.now + timedelta(hours=2):%a, %d %b %Y %T} GMT"
    feed_id = reader.add(origin.put("/feed", status=503, headers={"Retry-After": then}))
    loom.work()
    assert minutes_to_next(reader.feed(feed_id), clock) == 120
