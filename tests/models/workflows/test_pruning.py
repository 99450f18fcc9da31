from datetime import UTC, datetime, timedelta

import pytest

from models.base.errors import Conflict
from models.database.tables import arrivals, events, hosts, tombstones
from models.sources import sync_logs
from models.workflows import pruning
from tests.support.loom import START, ApiError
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
    monkeypatch.setattr(pruning, "MARKS_AT_ONCE", 2)
    admin.configure(keepPerFeed=2, keepUnreadDays=0)
    url = origin.put("/busy", rss(*map(aged, [1, 2, 29, 31, 32, 33, 34, 35])))
    busy = reader.add(url)
    other.add(url)
    reader.add(origin.put("/quiet", rss(*map(aged, [100, 200, 300]))))
    loom.work()
    other.mark(other.ids("33 days"), starred=True)
    reader.mark(reader.ids("34 days"), read=True)
    assert loom.prune(days=31) == 6
    assert reader.titles() == [f"{n} days" for n in (1, 2, 100, 200)]
    assert other.titles() == [f"{n} days" for n in (1, 2, 33)]
    assert (reader.feed(busy)["unreadCount"], reader.titles(search="33")) == (2, [])


def test_an_old_article_ages_from_its_arrival_for_each_user(loom, admin, reader, other, origin):
    admin.configure(keepPerFeed=0)
    reader.add(url := origin.put("/feed", rss(aged(400))))
    loom.work()
    loom.clock.advance(days=20)
    other.add(url)
    read_all(reader, other)
    seen = []
    for days in (9, 2, 20):
        seen.append((loom.prune(days=days), len(reader.titles()), len(other.titles())))
    assert seen == [(0, 1, 1), (0, 0, 1), (1, 0, 0)]


def test_undated_and_future_articles_age_from_their_arrival(loom, clock, admin, reader, origin):
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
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
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    feed_id = reader.add(origin.put("/feed", rss(aged(40))))
    loom.work()
    assert loom.prune(days=31) == 1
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
    admin.configure(keepPerFeed=1, keepUnreadDays=0)
    reader.add(origin.put("/feed", rss(aged(20_000), aged(20_001))))
    loom.work()
    assert "Articles pruned: 1" in commands.run("prune").stdout
    assert reader.titles() == ["20000 days"]


@pytest.fixture
def podcast(loom, admin, reader, origin):
    """The reader's feed of five old episodes, from a server that answers 304 when it can."""

    def route(handler):
        if handler.headers["If-None-Match"]:
            return 304, {}, b""
        return 200, {"ETag": '"1"'}, rss(*map(aged, range(40, 45)))

    admin.configure(keepPerFeed=1)
    feed_id = reader.add(origin.put("/feed", route))
    loom.work()
    return feed_id


def read_all(*users):
    for user in users:
        user("mutation { markAllRead }")


def test_unread_articles_are_spared_from_each_users_own_arrival(
    podcast, loom, clock, reader, other, origin
):
    clock.advance(days=179)
    assert pruning.prune(loom.db) == 0
    other.add(origin.url + "/feed")
    other.mark(other.ids("44 days"), read=True)
    assert (loom.prune(days=2), len(reader.titles()), len(other.titles())) == (0, 1, 5)
    assert loom.prune(days=30) == 1
    assert loom.prune(days=149) == 3


@pytest.mark.parametrize(("days", "pruned"), [(0, 0), (42, 0), (40, 4), (1, 4), (None, 4)])
def test_a_feed_may_keep_its_articles_longer(podcast, loom, reader, days, pruned):
    reader.update(podcast, keepDays=365)
    reader.update(podcast, keepDays=days)
    assert reader.update(podcast, title="Mine")["keepDays"] == days
    read_all(reader)
    assert loom.prune(days=41) == pruned


@pytest.mark.parametrize("kind", ["sqlite"])
def test_days_out_of_range_are_refused(podcast, admin, reader):
    with pytest.raises(ApiError, match="keepDays must be from 0"):
        reader.update(podcast, keepDays=-1)
    with pytest.raises(ApiError, match="keepUnreadDays must be from 0"):
        admin.configure(keepUnreadDays=-1)


def test_each_later_follower_gets_what_was_pruned_and_no_earlier_one_does(
    podcast, loom, admin, reader, other, origin
):
    earlier = [reader]
    for newcomer in (other, admin):
        read_all(*earlier)
        assert loom.prune(days=31) == 4
        feed_id = newcomer.add(origin.url + "/feed")
        loom.work()
        assert newcomer.feed(feed_id)["unreadCount"] == len(newcomer.titles(search="days")) == 5
        for paused in (True, False):
            reader.update(podcast, paused=paused)
        assert [user.titles() for user in earlier] == [["40 days"]] * len(earlier)
        earlier.append(newcomer)
    loom.work(hours=1)
    assert reader.feed(podcast)["syncLogs"][0]["httpStatus"] == 304


def test_follower_who_comes_during_a_fetch_gets_what_was_pruned(
    podcast, loom, reader, other, origin
):
    def route(handler):
        origin.put("/feed", usual)
        other.add(origin.url + "/feed")
        return usual(handler)

    read_all(reader)
    assert loom.prune(days=31) == 4
    usual = origin.routes["/feed"]
    origin.put("/feed", route)
    loom.work(hours=1)
    loom.work()
    assert len(other.titles()) == 5


def test_paused_feed_gets_what_it_missed_on_resuming(loom, clock, admin, reader, other, origin):
    admin.configure(keepPerFeed=0, keepUnreadDays=35)
    feed_id = reader.add(origin.put("/feed", rss()))
    other.add(origin.url + "/feed")
    loom.work()
    reader.update(feed_id, paused=True)
    reader("mutation($u: String!) { addWebhook(url: $u) { secret } }", u=origin.put("/hook"))
    for days in ([40], [41, 40], [40]):
        origin.put("/feed", rss(*map(aged, days)))
        loom.work(days=6)
    read_all(other)
    assert loom.prune(days=25) == 1  # the other is spared, though nobody has it unread
    assert (reader.titles(), origin.paths.count("/hook")) == ([], 0)
    assert reader.update(feed_id, paused=False)["unreadCount"] == 1
    loom.work()
    assert (reader.titles(), other.titles()) == (["40 days", "41 days"], [])
    assert origin.paths.count("/hook") == 1


def test_article_stays_until_its_webhook_has_it(loom, admin, reader, origin):
    admin.configure(pruneDays=1, keepPerFeed=0, keepUnreadDays=0)
    reader.add(origin.put("/feed", rss(aged(50))))
    loom.work()
    hook = origin.put("/hook", status=500)
    reader("mutation($u: String!) { addWebhook(url: $u) { secret } }", u=hook)
    origin.put("/feed", rss(aged(40)))
    loom.work(hours=1)
    assert (loom.prune(days=1, hours=1), reader.titles()) == (1, ["40 days"])
    origin.put("/hook")
    loom.work(minutes=1)
    assert (origin.paths.count("/hook"), pruning.prune(loom.db)) == (2, 1)


@pytest.mark.parametrize(
    ("table", "life"),
    [(events, timedelta(days=90)), (arrivals, timedelta(days=8))],
    ids=["events", "arrivals"],
)
def test_records_expire(podcast, loom, clock, table, life):
    before, left = count(loom, table), []
    for step in (life, timedelta(seconds=1)):
        clock.now += step
        pruning.prune(loom.db)
        left.append(count(loom, table))
    assert left == [before, 0] != [0, 0]


def test_only_the_newest_events_are_kept(podcast, loom, admin, monkeypatch):
    monkeypatch.setattr("models.system.events.KEEP_AT_MOST", 1)
    pruning.prune(loom.db)
    assert admin("{ events { nodes { type } } }")["nodes"] == [{"type": "feed_added"}]
