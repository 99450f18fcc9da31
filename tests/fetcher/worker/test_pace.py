"""A host that answers 429 without `Retry-After`."""

from datetime import timedelta

import pytest
from sqlalchemy import select

from models.database.tables import hosts
from models.jobs import pace
from models.sources import health
from tests.fetcher.jobs.test_discovery import DISCOVER
from tests.support.loom import START
from tests.support.origin import rss
from tests.support.workers import import_urls


class OneAMinute:
    def __init__(self, clock):
        self.clock, self.served = clock, []

    def __call__(self, handler):
        if self.served and self.clock.now < self.served[-1][0] + timedelta(minutes=1):
            return 429, {}, b""
        self.served.append((self.clock.now, handler.path))
        return 200, {}, rss(handler.path)


def work_for(loom, **time):
    """Start a new worker whenever the host comes free."""
    end = loom.clock.now + timedelta(**time)
    while loom.clock.now < end:
        loom.work()
        [free_at] = loom.db.column(select(hosts.c.free_at))
        loom.clock.now = max(free_at, loom.clock.now + timedelta(seconds=3))


@pytest.mark.parametrize("refusals_count", [False, True])
@pytest.mark.parametrize("limit", [5, 20, 60, 100, 240])
def test_pace_settles_near_the_limit(limit, refusals_count):
    known, seconds, allowed_at, served = None, 0, 0, 0
    while seconds < 600 * limit:
        now, is_served = START + timedelta(seconds=seconds), seconds >= allowed_at
        known = (
            known and pace.after_reply(known, now) if is_served else pace.after_refusal(known, now)
        )
        served += is_served
        allowed_at = seconds + limit if is_served or refusals_count else allowed_at
        seconds += max(3, known.pause if known else 0)
    assert served > (0.9 if limit == 60 else 0.8) * 600


def test_pace_ends_after_enough_replies_or_a_day():
    known = slowest = pace.Pace(pace.LONGEST_PAUSE, 0, START)
    for _ in range(19):
        known = pace.after_reply(known, START)
    assert known.pause < 60
    assert pace.after_reply(known, START) is pace.after_reply(slowest, START + pace.MEMORY) is None


def test_feeds_load_at_the_hosts_pace_and_users_take_turns(loom, clock, reader, other, origin):
    loom.configure(host_spacing_seconds=3)
    url = origin.put("/r", host := OneAMinute(clock))
    import_urls(loom.db, reader.id, [f"{url}?many={n}" for n in range(40)])
    other.add(f"{url}?few", intervalMinutes=5)
    work_for(loom, minutes=5)
    loom.prune()
    work_for(loom, minutes=15)
    assert len(host.served) >= 17
    assert len(origin.seen) - len(host.served) <= 6
    assert [path for _, path in host.served].count("/r?few") >= 3
    stats = health.queue_stats(loom.db)
    assert (stats.queued > 20, stats.lag_seconds) == (True, 0)
    loom.work()
    assert other(DISCOVER, url=url)["status"] == "PENDING"
