from tests.support.loom import until
from tests.support.origin import rss
from tests.support.workers import minutes_to_next, running

FIRST = {
    "fetchIntervalMinutes": 30,
    "pruneDays": 30,
    "keepPerFeed": 10,
    "brokenRetryHours": 24,
    "allowRegistration": False,
    "lastFetchAt": None,
    "lastPruneAt": None,
}
READ = f"{{ globalSettings {{ {' '.join(FIRST)} }} }}"
UPDATE = "mutation($i: GlobalSettingsInput!) { updateGlobalSettings(input: $i) { pruneDays } }"
BOUNDS = {
    "fetchIntervalMinutes": (5, 1440),
    "pruneDays": (0, 365),
    "keepPerFeed": (0, 100_000),
    "brokenRetryHours": (0, 8760),
}


def test_only_admins_change_them_and_only_within_bounds(admin, reader):
    assert reader.error(READ).code == reader.error(UPDATE, i={"pruneDays": 1}).code == "FORBIDDEN"
    for name, (low, high) in BOUNDS.items():
        for value in (low - 1, high + 1):
            error = admin.error(UPDATE, i={name: value, "allowRegistration": True})
            assert (error.code, error.field) == ("BAD_INPUT", name)
    admin.configure(pruneDays=None)
    assert admin(READ) == FIRST
    for end in (0, 1):
        changes = {name: bounds[end] for name, bounds in BOUNDS.items()}
        admin.configure(**changes)
        assert admin(READ) == FIRST | changes


def test_changes_move_due_times(loom, clock, admin, reader, origin):
    usual = reader.add(origin.put("/usual", rss()))
    chosen = reader.add(origin.put("/chosen", rss()), intervalMinutes=10)
    broken = reader.add(origin.put("/broken", status=404))
    loom.work()
    admin.configure(fetchIntervalMinutes=100, brokenRetryHours=2)
    assert 100 <= minutes_to_next(reader.feed(usual), clock) <= 110
    assert 10 <= minutes_to_next(reader.feed(chosen), clock) <= 11
    assert minutes_to_next(reader.feed(broken), clock) == 120
    admin.configure(brokenRetryHours=0)
    assert reader.feed(broken)["nextFetchAt"] is None
    assert admin(READ)["lastFetchAt"] == clock.now.isoformat()


def test_running_worker_needs_no_restart(loom, clock, admin, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss()))
    with running(loom.db):
        until(lambda: reader.feed(feed_id)["status"] == "OK")
        clock.advance(minutes=6)
        admin.configure(fetchIntervalMinutes=5)
        until(lambda: len(reader.feed(feed_id)["syncLogs"]) == 2)
    assert 5 <= minutes_to_next(reader.feed(feed_id), clock) <= 5.5
