from datetime import UTC, datetime, timedelta

import pytest

from models.errors import Conflict
from models.polling import pruning, sync_logs
from models.tables import hosts, tombstones
from tests.support.loom import START
from tests.support.origin import item, rss


def aged(days, **more):
    return item(f"{days} days", link=f"/{days}", date=START - timedelta(days=days), **more)


def count(loom, table):
    with loom.db.read() as tx:
        return tx.count(table)


def test_old_articles_go_but_not_the_starred_or_the_newest(
    loom, admin, reader, other, origin, monkeypatch
):
    monkeypatch.setattr(pruning, "SOURCES_AT_ONCE", 1)
    monkeypatch.setattr(pruning, "ARTICLES_AT_ONCE", 2)
    admin.configure(keepPerFeed=2)
    url = origin.put("/busy", rss(*map(aged, [1, 2, 29, 31, 32, 33, 34, 35])))
    busy = reader.add(url)
    other.add(url)
    reader.add(origin.put("/quiet", rss(*map(aged, [100, 200, 300]))))
    loom.work()
    other.mark(other.ids("33 days"), starred=True)
    reader.mark(reader.ids("34 days"), read=True)
    assert pruning.prune(loom.db) == 5
    assert reader.titles() == [f"{n} days" for n in (1, 2, 29, 33, 100, 200)]
    assert (reader.feed(busy)["unreadCount"], reader.titles(search="31")) == (4, [])


def test_undated_and_future_articles_age_from_their_arrival(loom, clock, admin, reader, origin):
    admin.configure(keepPerFeed=0)
    reader.add(origin.put("/feed", rss("Undated", aged(-500))))
    loom.work()
    clock.advance(days=29)
    assert pruning.prune(loom.db) == 0
    clock.advance(days=2)
    admin.configure(pruneDays=0)
    assert pruning.prune(loom.db) == 0
    admin.configure(pruneDays=30)
    assert pruning.prune(loom.db) == 2


@pytest.fixture
def pruned(loom, admin, reader, origin):
    """A feed that still lists its one article, which has been pruned."""
    admin.configure(keepPerFeed=0)
    feed_id = reader.add(origin.put("/feed", rss(aged(40))))
    loom.work()
    assert pruning.prune(loom.db) == 1
    return feed_id


def test_pruned_article_does_not_return(pruned, loom, reader, origin):
    origin.put("/feed", status=304)
    loom.work(days=100)
    pruning.prune(loom.db)
    for version in (aged(40), aged(40, text="Edited"), aged(40, guid="new"), aged(40, guid="x")):
        origin.put("/feed", rss(version))
        reader.reset(pruned)
        loom.work()
        assert (reader.feed(pruned)["status"], reader.titles()) == ("OK", [])


def test_tombstone_goes_after_90_days_unlisted(pruned, loom, clock, reader, origin):
    def serve(*items, days):
        origin.put("/feed", rss(*items))
        loom.work(hours=1)
        clock.advance(days=days)
        pruning.prune(loom.db)
        return count(loom, tombstones)

    assert serve(days=89) == 1
    assert serve(aged(40), days=200) == 1
    assert serve(days=89) == 1
    assert serve(days=1) == 0


def test_sync_logs_and_idle_hosts_are_cleared(loom, clock, reader, origin, monkeypatch):
    monkeypatch.setattr(sync_logs, "KEEP_PER_SOURCE", 2)
    loom.configure(host_spacing_seconds=3)
    feed_id = reader.add(origin.put("/feed", rss()))
    for _ in range(4):
        loom.work(hours=1)
    pruning.prune(loom.db)
    assert (len(reader.feed(feed_id)["syncLogs"]), count(loom, hosts)) == (4, 1)
    clock.advance(days=2)
    pruning.prune(loom.db)
    assert (len(reader.feed(feed_id)["syncLogs"]), count(loom, hosts)) == (2, 0)


def test_one_process_prunes_at_a_time_and_a_stopped_run_stays_due(loom, reader, origin):
    reader.add(origin.put("/feed", rss()))

    def meet_a_rival_and_stop():
        with pytest.raises(Conflict):
            pruning.prune(loom.db)
        return False

    assert pruning.prune(loom.db, keep_going=meet_a_rival_and_stop) is None
    assert pruning.prune(loom.db, only_if_due=True) == 0
    assert pruning.prune(loom.db, only_if_due=True) is None


def at(day, hour, minute=0):
    return datetime(2026, 3, day, hour, minute, tzinfo=UTC)


@pytest.mark.parametrize(
    ("last", "now", "is_due"),
    [
        (None, at(10, 12), True),
        (at(9, 2), at(10, 1, 59), False),
        (at(9, 2), at(10, 2), True),
        (at(10, 1), at(10, 2), True),
        (at(10, 2), at(10, 23), False),
        (at(9, 0), at(10, 1), True),
    ],
)
def test_due_daily_at_two(last, now, is_due):
    assert pruning.is_due(last, now) is is_due


@pytest.mark.parametrize("kind", ["sqlite"])
def test_command_prunes(loom, admin, reader, origin, commands):
    admin.configure(keepPerFeed=1)
    reader.add(origin.put("/feed", rss(aged(20_000), aged(20_001))))
    loom.work()
    assert "Articles pruned: 1" in commands.run("prune").stdout
    assert reader.titles() == ["20000 days"]
