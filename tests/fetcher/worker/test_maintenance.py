from fetcher.worker.maintenance import Maintenance
from tests.support.loom import START, until
from tests.support.origin import rss
from tests.support.workers import running


def last_pruned(admin):
    return admin("{ globalSettings { lastPruneAt } }")["lastPruneAt"]


def test_worker_prunes_at_its_start_and_then_daily(loom, clock, admin, reader, origin):
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    clock.advance(days=-40)
    reader.add(origin.put("/feed", rss("Old")))
    loom.work()
    origin.put("/feed", rss("New", "Old"))
    loom.work(days=40)
    with running(loom.db, prune_first=False):
        until(lambda: last_pruned(admin))
    assert reader.titles() == ["New"]

    clock.advance(hours=13, minutes=59)
    Maintenance(loom.db).prune_if_due()
    assert last_pruned(admin) == START.isoformat()
    clock.advance(minutes=1)
    Maintenance(loom.db).prune_if_due()
    assert last_pruned(admin) == "2026-03-11T02:00:00+00:00"
