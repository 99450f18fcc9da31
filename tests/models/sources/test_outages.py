from dataclasses import replace
from datetime import timedelta

import pytest

from models.database.tables.source import FeedStatus, FetchErrorCode
from models.sources import health, outages
from models.sources.queue.state import SourceState
from tests.support.loom import START, until
from tests.support.origin import rss
from tests.support.workers import claim, import_urls, running

LONG_AGO, LATER = START - timedelta(days=30), START + timedelta(days=2)
WORKS = SourceState(LONG_AGO, FeedStatus.OK, last_success_at=START, last_fetched_at=START)
DOWN = replace(WORKS, status=FeedStatus.BROKEN, attempts=10, strikes=10, last_fetched_at=LATER)
NEVER_WORKED = replace(DOWN, last_success_at=None)
TYPO = replace(NEVER_WORKED, refusals=1)
REFUSED = replace(DOWN, refusals=3)
DEAD = replace(DOWN, last_success_at=LONG_AGO)
GIVEN_UP = replace(DEAD, last_fetched_at=LONG_AGO)


def detect(states):
    return outages.detect(dict(enumerate(states, 1)))


@pytest.mark.parametrize(
    ("states", "is_outage"),
    [
        ([], False),
        ([DOWN] * 4, False),
        ([DOWN] * 5, True),
        ([DOWN] * 8 + [WORKS], False),
        ([DOWN] * 9 + [WORKS], True),
        ([DOWN] * 9 + [WORKS, *[replace(DOWN, last_success_at=LATER)] * 2], True),
        ([DOWN] * 4 + [GIVEN_UP], False),
        ([DOWN] * 3 + [DEAD] * 50 + [WORKS], False),
        ([NEVER_WORKED] * 5, True),
        ([NEVER_WORKED] * 50 + [WORKS], False),
        ([TYPO] * 50, False),
        ([REFUSED] * 5, True),
    ],
)
def test_what_counts_as_an_outage(states, is_outage):
    assert bool(detect(states)) == is_outage


def test_only_sources_that_stopped_with_the_outage_are_probed():
    rested = replace(DOWN, last_fetched_at=LATER - timedelta(hours=1))
    others = [replace(one, last_fetched_at=START) for one in (DEAD, NEVER_WORKED, REFUSED)]
    outage = detect([rested, *[DOWN] * 4, *others])
    assert outage.next_probe(LATER) == 1
    assert outage.next_probe(LATER - timedelta(seconds=1)) is None
    assert detect([DOWN, *[REFUSED] * 4]).next_probe(LATER) is None


@pytest.mark.parametrize(
    "state",
    [
        WORKS,
        REFUSED,
        replace(DOWN, strikes=4),  # broken by refusals, then a probe timed out
        replace(DOWN, deaths=3),
        replace(DOWN, status=FeedStatus.BLOCKED),
        replace(DOWN, error_code=FetchErrorCode.GONE),
        replace(DOWN, error_code=FetchErrorCode.RATE_LIMITED),
    ],
)
def test_failures_that_are_not_transient(state):
    assert DOWN.fails_transiently
    assert not state.fails_transiently


class Site:
    """Feeds that the reader follows, and that can all stop answering."""

    def __init__(self, loom, reader, origin, count):
        self.loom, self.reader, self.origin, self.is_up = loom, reader, origin, True
        import_urls(loom.db, reader.id, [origin.put(f"/{n}", self.answer) for n in range(count)])
        loom.work()

    def answer(self, _):
        return (200, {}, rss("One")) if self.is_up else None

    def go_down(self):
        """For as long as it takes to break every feed, with nothing watching for an outage."""
        self.is_up = False
        for _ in range(10):
            self.loom.work(hours=22)

    def watch(self, rounds, **step):
        """Returns how many requests came meanwhile."""
        before = len(self.origin.seen)
        for _ in range(rounds):
            self.loom.clock.advance(**step)
            outages.watch(self.loom.db)
            self.loom.work()
        return len(self.origin.seen) - before

    @property
    def statuses(self):
        return {feed["status"] for feed in self.reader.feeds()}


@pytest.fixture
def site(loom, reader, origin):
    return Site(loom, reader, origin, 6)


def is_reported(loom, admin):
    with loom.db.write() as tx:
        health.beat(tx, 1)
    web = loom.app.test_client()
    probe, stats = web.get("/healthz").json, admin("{ fetcherStats { healthy problems } }")
    metrics = web.get("/metrics", headers={"Authorization": f"Bearer {admin.token}"}).text
    reported = any("Nearly every fetch fails" in problem for problem in probe["problems"])
    assert stats == {"healthy": not reported, "problems": probe["problems"]}
    assert f"feedloom_outage {reported:d}.0" in metrics
    return reported


def test_health_reports_it_from_start_to_end(loom, admin, reader, site):
    assert not is_reported(loom, admin)
    site.is_up = False
    loom.work(minutes=40)
    assert is_reported(loom, admin)
    site.go_down()
    loom.clock.advance(hours=23)
    assert is_reported(loom, admin)
    site.is_up = True
    site.watch(1)
    assert not is_reported(loom, admin)


def test_feeds_that_it_broke_answer_to_refresh(loom, reader, site):
    site.go_down()
    assert site.statuses == {"BROKEN"}
    site.is_up = True
    assert reader.refresh() == 6
    loom.work()
    assert site.statuses == {"OK"}


@pytest.mark.parametrize("hours", [24, 0])
def test_feeds_come_back_in_minutes_unasked(loom, admin, reader, origin, hours):
    admin.configure(brokenRetryHours=hours)
    site = Site(loom, reader, origin, 12)
    site.go_down()
    assert site.watch(15, minutes=1) == 3
    assert len(set(origin.paths[-3:])) == 3
    site.is_up = True
    assert site.watch(7, minutes=1) == 12
    assert site.statuses == {"OK"}
    assert [event["type"] for event in admin("{ events { nodes { type } } }")["nodes"][:2]] == [
        "outage_ended",
        "outage_began",
    ]


def test_one_feed_that_is_reset_brings_the_others_back(loom, reader, site):
    site.go_down()
    site.watch(1)
    site.is_up = True
    reader.reset(reader.feeds()[0]["id"])
    loom.work()
    site.watch(1)
    assert site.statuses == {"OK"}


def test_recovery_leaves_dead_refused_and_waiting_sources_alone(
    loom, admin, reader, other, origin, elsewhere
):
    admin.configure(brokenRetryHours=0)
    other.add(elsewhere.put("/dead", status=500))
    for _ in range(10):
        loom.work(days=1)
    loom.clock.advance(hours=1)
    site = Site(loom, reader, origin, 6)
    site.go_down()
    other.add(elsewhere.put("/refused", status=404))
    other.add(elsewhere.put("/waiting", status=429, headers={"Retry-After": "7200"}))
    loom.work()
    before = len(elsewhere.seen)
    site.watch(3, minutes=5)
    site.is_up = True
    site.watch(3, minutes=5)
    assert (site.statuses, len(elsewhere.seen)) == ({"OK"}, before)


def test_large_dead_site_is_not_retried_each_time_another_works(
    loom, reader, other, origin, elsewhere, monkeypatch
):
    monkeypatch.setattr(outages, "RECENT_ATTEMPTS", 6)
    site = Site(loom, reader, origin, 6)
    site.go_down()
    site.watch(1)
    other.add(elsewhere.put("/fine", rss()))
    requests = []
    for _ in range(3):
        other.refresh()
        loom.work(seconds=10)
        requests.append(site.watch(2, seconds=10))
    assert requests == [6, 0, 0]


def test_probe_under_way_is_not_asked_for_again(loom, reader, site):
    site.go_down()
    loom.clock.advance(minutes=5)
    outages.watch(loom.db)
    assert len(claim(loom.db, 6)) == 1
    outages.watch(loom.db)
    with loom.db.read() as tx:
        assert not any(state.asked_at for state in outages.current(tx).failing.values())


def test_worker_probes_at_its_start(loom, site):
    site.go_down()
    site.is_up = True
    loom.clock.advance(minutes=5)
    with running(loom.db):
        until(lambda: "OK" in site.statuses)
