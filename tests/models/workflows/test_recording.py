"""What happens to a source during its fetch, and what a failed commit leaves behind."""

import pytest

from models.sources import sync_logs
from models.sources.failures import Blocked
from models.workflows.attempts import recording
from models.workflows.attempts.outcomes import Attempt
from tests.support.origin import rss
from tests.support.workers import claim, minutes_to_next


@pytest.fixture
def meanwhile(loom, reader, origin):
    """Fetches a new feed, and calls `action(feed_id)` before the first reply is sent."""

    def fetch(action):
        def route(_):
            origin.put("/feed", rss("Second"))
            action(feed_id)
            return 200, {"ETag": '"first"'}, rss("First")

        feed_id = reader.add(origin.put("/feed", route))
        loom.work()
        return feed_id

    return fetch


def test_removed(meanwhile, admin, reader, caplog):
    meanwhile(reader.remove)
    assert (reader.titles(), admin("{ sources { totalCount } }")["totalCount"]) == ([], 0)
    assert caplog.messages == []


def test_removed_and_added_again(meanwhile, reader, origin):
    meanwhile(lambda feed_id: reader.remove(feed_id) and reader.add(f"{origin.url}/feed"))
    assert reader.titles() == ["Second"]


def test_repointed_by_one_of_two_subscribers(meanwhile, reader, other, origin):
    other.add(f"{origin.url}/feed")
    new = origin.put("/new", rss("New"))
    feed_id = meanwhile(lambda feed_id: reader.update(feed_id, url=new))
    assert (reader.feed(feed_id)["url"], reader.feed(feed_id)["unreadCount"]) == (new, 1)
    assert (reader.titles(), other.titles()) == (["New"], ["First"])


def test_retimed(meanwhile, reader, clock):
    feed_id = meanwhile(lambda feed_id: reader.update(feed_id, intervalMinutes=2))
    assert 2 <= minutes_to_next(reader.feed(feed_id), clock) <= 2.2


def test_paused(meanwhile, loom, reader):
    feed_id = meanwhile(lambda feed_id: reader.update(feed_id, paused=True))
    loom.work(days=1)
    assert (reader.titles(), reader.feed(feed_id)["nextFetchAt"]) == ([], None)
    reader.update(feed_id, paused=False)
    assert reader.titles() == ["First"]


@pytest.mark.parametrize("request_name", ["refresh", "reset"])
def test_asked_for_again(meanwhile, loom, reader, origin, request_name):
    loom.configure(refresh_gap_seconds=30)
    feed_id = meanwhile(getattr(reader, request_name))
    assert (reader.titles(), reader.feed(feed_id)["activity"]) == (["First"], "QUEUED")
    loom.work(seconds=30)
    loom.work(seconds=30)
    assert (reader.titles(), len(origin.seen)) == (["Second", "First"], 2)


def test_activity_is_fetching(meanwhile, reader):
    seen = []
    meanwhile(lambda feed_id: seen.append(reader.feed(feed_id)["activity"]))
    assert seen == ["FETCHING"]


def test_block_that_was_lifted_meanwhile_is_not_recorded(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    [lease] = claim(loom.db)
    assert recording.record(loom.db, [Attempt(lease, Blocked(origin.host))]) == []
    loom.work()
    assert reader.feed(feed_id)["status"] == "OK"


def test_failed_commit_keeps_neither_articles_nor_validators(loom, reader, origin, monkeypatch):
    real = sync_logs.add

    def add(tx, logs):
        assert all(log.articles_added != 2 for log in logs)
        real(tx, logs)

    unlucky = reader.add(origin.put("/a", rss("A1", "A2"), headers={"ETag": '"a"'}))
    reader.add(origin.put("/b", rss("B")))
    with monkeypatch.context() as patch:
        patch.setattr(sync_logs, "add", add)
        loom.work()
    assert (reader.titles(), reader.feed(unlucky)["error"]["code"]) == (["B"], "INTERNAL")
    loom.work(minutes=5)
    assert "If-None-Match" not in origin.seen[-1].headers
    assert sorted(reader.titles()) == ["A1", "A2", "B"]


def test_each_attempt_logs_one_line(loom, reader, origin, caplog):
    caplog.set_level("INFO", "feedloom")
    reader.add(origin.put("/hush", rss("One")))
    loom.work()
    origin.put("/hush", status=404)
    loom.work(hours=1)
    worked, failed = caplog.messages
    start = f"event=attempt source=1 origin={origin.url}"
    assert worked.startswith(f"{start} status=SUCCESS attempt=1 http=200 added=1 known=0 ms=")
    assert failed.startswith(f"{start} status=FAILED attempt=1 http=404 added=0 known=0 ms=")
    assert ' error=NOT_FOUND message="The site answered HTTP 404' in failed
