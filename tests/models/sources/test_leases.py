from fetcher.http import failures
from models.database.tables import sync_logs
from models.sources.queue import claims, leases
from models.workflows.attempts import recording
from models.workflows.attempts.outcomes import Attempt
from tests.support.origin import rss
from tests.support.workers import claim, import_urls


def lease_from_quarantine(loom):
    with loom.db.write() as tx:
        leases.quarantine_expired(tx)
        return leases.grant(
            tx, [claims.next_quarantined(tx, tx.now)], leases.new_token(), from_quarantine=True
        )


def test_expired_lease_is_claimed_again_and_its_late_result_dropped(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    [lease] = claim(loom.db)
    loom.work(seconds=599)
    assert origin.seen == []
    loom.work(seconds=1)
    assert recording.record(loom.db, [Attempt(lease, failures.timeout("late"))]) == []
    feed = reader.feed(feed_id)
    assert (feed["status"], [log["attempt"] for log in feed["syncLogs"]]) == ("OK", [1])


def test_old_holder_can_neither_renew_nor_end_the_new_lease(loom, clock, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    old = claim(loom.db)
    clock.advance(seconds=600)
    assert lease_from_quarantine(loom)
    clock.advance(seconds=599)
    with loom.db.write() as tx:
        leases.renew(tx, old)
        leases.release(tx, old)
    assert reader.feed(feed_id)["activity"] == "FETCHING"
    clock.advance(seconds=1)
    assert reader.feed(feed_id)["activity"] == "QUEUED"


def test_quarantine_holds_nothing_against_the_innocent(loom, reader, origin):
    import_urls(loom.db, reader.id, [origin.put(f"/{n}", rss()) for n in range(6)])
    claim(loom.db, 3)
    loom.work(seconds=600)
    assert [(feed["status"], len(feed["syncLogs"])) for feed in reader.feeds()] == [("OK", 1)] * 6


def test_quarantined_sources_that_were_slow_go_last(loom, reader, other, origin):
    reader.add(origin.put("/slow", rss()))
    loom.work()
    with loom.db.write() as tx:
        tx.run(sync_logs.update().values(duration_ms=20_000))
    other.add(origin.put("/quick", rss()))
    loom.work(seconds=1)
    with loom.db.write() as tx:
        tx.run(sync_logs.update().where(sync_logs.c.duration_ms != 20_000).values(duration_ms=50))
    loom.clock.advance(days=1)
    reader.add(origin.put("/new", rss()))
    assert len(claim(loom.db, 3)) == 3
    loom.work(seconds=600)
    assert origin.paths[2:] == ["/quick", "/new", "/slow"]
