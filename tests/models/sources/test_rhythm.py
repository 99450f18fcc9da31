from datetime import timedelta

import pytest
from sqlalchemy import update

from models.database.tables import sources
from models.sources.queue.state import PollingRules, SourceState, interval
from models.workflows.attempts import policy
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.workers import minutes_to_next

MINUTE, HOUR = timedelta(minutes=1), timedelta(hours=1)


@pytest.mark.parametrize(
    ("hours_apart", "default", "more", "minutes"),
    [
        (3, 30, {}, 30),
        (48, 30, {}, 120),
        (0.1, 30, {}, 15),
        (0.1, 5, {}, 5),
        (9000, 30, {}, 360),
        (9000, 1440, {}, 1440),
        (None, 30, {}, 30),
        (-1, 30, {}, 30),
        (0.1, 30, {"cache_seconds": 3600}, 60),
        (48, 30, {"chosen_minutes": 10}, 10),
        (0.1, 30, {"chosen_minutes": 600, "follows_default": False}, 600),
    ],
)
def test_the_interval_follows_the_gaps_within_bounds(hours_apart, default, more, minutes):
    dates = [hours_apart and START - n * hours_apart * HOUR for n in range(1, 9)]
    state = SourceState(START, **{"last_success_at": START, "follows_default": True, **more})
    rules = PollingRules(default * MINUTE, None, MINUTE, MINUTE, is_adaptive=True)
    assert interval(policy.with_rhythm(state, dates, START), rules) == minutes * MINUTE


def test_once_on_it_slows_in_silence_and_quickens_with_news(loom, clock, admin, origin):
    def is_due_in(minutes):
        return minutes <= minutes_to_next(admin.feed(feed_id), clock) <= 1.1 * minutes

    old = [item(f"Old {n}", date=START - n * 12 * HOUR) for n in range(1, 6)]
    feed_id = admin.add(origin.put("/feed", rss(*old)))
    loom.work()
    assert is_due_in(30)
    admin.configure(adaptiveInterval=True)
    assert is_due_in(60)
    loom.work(hours=180)
    assert is_due_in(120)
    origin.put("/feed", rss(*(f"New {n}" for n in range(30))))
    loom.work(hours=3)
    assert is_due_in(15)
    admin.configure(adaptiveInterval=False)
    assert is_due_in(30)


def test_a_feed_from_an_earlier_release_starts_at_the_global_interval(loom, clock, admin, origin):
    admin.configure(adaptiveInterval=True)
    feed_id = admin.add(origin.put("/feed", rss("Old")))
    loom.work()
    with loom.db.write() as tx:
        tx.run(update(sources).values(rhythm_since=None))
    origin.put("/feed", rss(item("Backdated", date=START - 9000 * HOUR), "Old"))
    loom.work(hours=1)
    assert 25 <= minutes_to_next(admin.feed(feed_id), clock) <= 33
