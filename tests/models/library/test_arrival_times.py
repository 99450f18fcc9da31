"""`markAllRead(upTo:)` marks what a list loaded at that time could show, and nothing else."""

from datetime import timedelta

import pytest

from models.database.tables import arrivals
from models.library.marks import arrival_times, marks
from tests.support.origin import rss

MARK = "mutation($time: DateTime!) { markAllRead(upTo: $time) }"


@pytest.fixture
def slow_commits(clock, monkeypatch):
    real = marks.add_unread

    def slow(*arguments):
        clock.advance(seconds=10)
        return real(*arguments)

    monkeypatch.setattr(marks, "add_unread", slow)


def test_articles_count_from_their_commit(loom, clock, reader, origin, slow_commits):
    reader.add(origin.put("/feed", rss("a", "b")))
    started = clock.now
    loom.work()
    assert reader(MARK, time=(started + timedelta(seconds=9)).isoformat()) == 0
    assert reader(MARK, time=reader("{ server { now } }")["now"]) == 2


@pytest.mark.parametrize("noticed_by", ["a digest", "a worker"])
def test_articles_count_though_their_process_died_just_after_the_commit(
    loom, clock, reader, origin, noticed_by
):
    reader.add(origin.put("/feed", rss("a", "b")))
    loom.work()
    with loom.db.write() as tx:
        tx.run(arrivals.update().values(committed_at=None))
    clock.advance(seconds=5)
    if noticed_by == "a digest":
        reader("mutation { generateSummary { id } }")
    loom.work(seconds=5)
    if noticed_by == "a digest":
        assert reader("{ latestSummary { articleCount } }") == {"articleCount": 2}
    assert reader(MARK, time=clock.now.isoformat()) == 2


def test_an_articles_own_time_covers_it(loom, reader, origin, slow_commits):
    reader.add(origin.put("/feed", rss("a")))
    loom.work()
    [seen] = reader.articles("createdAt")
    origin.put("/feed", rss("b", "a"))
    loom.work(hours=1)
    assert reader(MARK, time=seen["createdAt"]) == 1
    assert reader.titles(read=False) == ["b"]


@pytest.mark.parametrize("change", ["resumed", "moved"])
def test_older_articles_that_became_visible_later_stay_unread(
    loom, clock, reader, other, origin, change
):
    other.add(url := origin.put("/feed", rss("a")))
    feed_id = reader.add(url if change == "resumed" else origin.put("/empty", rss()))
    reader.update(feed_id, paused=change == "resumed")
    loom.work()
    clock.advance(hours=1)
    loaded = clock.now.isoformat()
    clock.advance(hours=1)
    reader.update(feed_id, url=url, paused=False)
    assert (reader(MARK, time=loaded), reader.titles(read=False)) == (0, ["a"])


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("time", "count"), [("0001-01-01T00:00:00Z", 0), ("9999-12-31T23:59:59Z", 1)]
)
def test_the_ends_of_time(loom, reader, origin, time, count):
    reader.add(origin.put("/feed", rss("a")))
    loom.work()
    assert reader(MARK, time=time) == count


def test_a_transaction_that_was_overtaken_still_arrives_later(loom, clock):
    with loom.db.write() as tx:
        first = arrival_times.stamp(tx)
    clock.advance(seconds=-5)
    with loom.db.write() as tx:
        assert arrival_times.stamp(tx) > first
