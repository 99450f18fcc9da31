import json
import threading
from datetime import UTC, datetime

import pytest
import standardwebhooks

from fetcher.worker.loop import Worker
from models.polling import sync_logs
from models.sync import deliveries, webhooks
from tests.support.loom import until
from tests.support.origin import item, rss

ADD = """mutation($url: String!, $feedIds: [ID!]) {
    addWebhook(url: $url, feedIds: $feedIds) { secret webhook { id url feedIds } } }"""
LIST = "{ webhooks { id url feedIds lastDeliveredAt lastError } }"
REMOVE = "mutation($id: ID!) { removeWebhook(id: $id) }"


@pytest.fixture
def receiver(elsewhere):
    elsewhere.hook = elsewhere.put("/hook", status=204)
    return elsewhere


@pytest.fixture
def publish(loom, reader, origin):
    """The reader follows a feed that has been fetched once."""
    feed_id = reader.add(origin.put("/feed", rss("backlog")))
    loom.work()

    def publish(*items):
        origin.put("/feed", rss(*items))
        reader.refresh()
        loom.work()

    publish.feed_id = feed_id
    return publish


def titles(receiver):
    posts = [json.loads(one.body)["data"]["articles"] for one in receiver.seen]
    return [[article["title"] for article in post] for post in posts]


def test_new_articles_arrive_signed(loom, clock, reader, receiver, publish):
    clock.now = datetime.now(UTC)  # the library refuses a timestamp that is far from its own
    secret = reader(ADD, url=receiver.hook)["secret"]
    publish(item("Ünï <b>", guid="n", link="/new", text="<p>Hello</p>"), "backlog")
    [post] = receiver.seen
    event = standardwebhooks.Webhook(secret).verify(post.body, dict(post.headers))
    assert (event["type"], event["data"]["feed"]["id"]) == ("articles.created", publish.feed_id)
    [article] = event["data"]["articles"]
    assert reader.articles(" ".join(article), ids=[article["id"]]) == [article]
    with pytest.raises(standardwebhooks.WebhookVerificationError):
        standardwebhooks.Webhook(secret).verify(post.body + b" ", dict(post.headers))
    [listed] = reader(LIST)
    assert (listed["lastDeliveredAt"], listed["lastError"]) == (clock.now.isoformat(), None)


def test_backlogs_and_edits_are_not_sent(loom, reader, other, origin, receiver, publish):
    reader(ADD, url=receiver.hook)
    other(ADD, url=receiver.hook)
    reader.add(origin.put("/second", rss("one", "two")))
    other.add(origin.url + "/feed")
    publish(item("edited", guid="backlog"))
    assert len(reader.titles()) == 3
    assert receiver.seen == []


def test_only_the_chosen_feeds_of_its_owner_are_sent(
    loom, reader, other, origin, receiver, publish
):
    second = reader.add(origin.put("/second", rss()))
    loom.work()
    reader(ADD, url=receiver.hook, feedIds=[second])
    other(ADD, url=receiver.hook)
    origin.put("/second", rss("wanted"))
    publish("unwanted")
    assert titles(receiver) == [["wanted"]]
    reader.remove(second)
    assert reader(LIST)[0]["feedIds"] == []


def test_a_large_batch_is_split_and_sent_oldest_first(reader, receiver, publish):
    reader(ADD, url=receiver.hook)
    publish(*map(str, range(44, -1, -1)))
    assert [len(post) for post in titles(receiver)] == [20, 20, 5]
    assert [title for post in titles(receiver) for title in post] == [str(n) for n in range(45)]


def test_nothing_is_queued_unless_the_articles_commit(reader, receiver, publish, monkeypatch):
    reader(ADD, url=receiver.hook)
    add = sync_logs.add

    def fail_on_news(tx, logs):
        assert not any(log.articles_added for log in logs)
        add(tx, logs)

    with monkeypatch.context() as patch:
        patch.setattr(sync_logs, "add", fail_on_news)
        publish("new")
    assert (reader.titles(), receiver.seen) == (["backlog"], [])
    publish("new")
    assert titles(receiver) == [["new"]]


def test_a_failure_is_retried_with_backoff_under_the_same_id(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", status=500))
    publish("new")
    assert reader(LIST)[0]["lastError"] == "127.0.0.2 answered HTTP 500."
    for tries, wait in enumerate([5, 20, 80], start=1):
        loom.work(seconds=wait - 1)
        assert len(receiver.seen) == tries
        loom.work(seconds=1)
    receiver.put("/hook")
    loom.work(hours=1)
    loom.work(hours=3)
    assert len(receiver.seen) == 5
    assert len({(one.headers["webhook-id"], one.body) for one in receiver.seen}) == 1
    assert reader(LIST)[0]["lastError"] is None


def test_a_delivery_is_given_up_after_a_day(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", status=500))
    publish("new")
    for hours in (22, 2, 24):
        loom.work(hours=hours)
    assert len(receiver.seen) == 3


def test_retry_after_holds_back_every_delivery(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", status=429, headers={"Retry-After": "600"}))
    publish("one")
    receiver.put("/hook")
    publish("two")
    loom.work(seconds=599)
    assert titles(receiver) == [["one"]]
    loom.work(seconds=1)
    assert sorted(titles(receiver)) == [["one"], ["one"], ["two"]]


def test_a_refused_delivery_does_not_block_later_ones(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", lambda h: (400 if b"bad" in h.body else 200, {}, b"")))
    publish("bad")
    publish("good")
    loom.work(seconds=5)
    assert ["good"] in titles(receiver)


@pytest.mark.parametrize("obstacle", ["address guard", "blocked domain", "redirect"])
def test_obstacles_are_named(loom, admin, reader, origin, receiver, publish, obstacle):
    url = origin.redirect("/hook", 307, receiver.hook) if obstacle == "redirect" else receiver.hook
    reader(ADD, url=url)
    if obstacle == "address guard":
        loom.configure(allowed_networks="127.0.0.1/32")
    elif obstacle == "blocked domain":
        admin('mutation { blockDomain(domain: "127.0.0.2") { domain } }')
        assert reader.error(ADD, url=url).field == "url"
    publish("new")
    words = {"address guard": "not a public", "blocked domain": "blocked", "redirect": "Redirects"}
    assert words[obstacle] in reader(LIST)[0]["lastError"]
    assert receiver.seen == []


@pytest.mark.parametrize("removed", ["webhook", "feed"])
def test_removing_drops_what_is_waiting(loom, reader, receiver, publish, removed):
    hook = reader(ADD, url=receiver.put("/hook", status=500))["webhook"]
    publish("new")
    assert reader(REMOVE, id=hook["id"]) if removed == "webhook" else reader.remove(publish.feed_id)
    loom.work(hours=1)
    assert len(receiver.seen) == 1


def test_a_hanging_receiver_slows_no_fetch_and_loses_nothing(loom, reader, origin, publish):
    loom.configure(threads=1)
    reader(ADD, url=origin.put("/hook", lambda _: origin.closing.wait() and None))
    worker = Worker(loom.db)
    running = threading.Thread(target=worker.run)
    running.start()
    try:
        for title in ("one", "two"):
            origin.put("/feed", rss(title))
            reader.refresh()
            until(lambda title=title: title in reader.titles() and "/hook" in origin.paths)
    finally:
        worker.stop()
        running.join()
    assert (origin.paths.count("/hook"), reader(LIST)[0]["lastError"]) == (1, None)
    origin.put("/hook")
    loom.work()
    assert origin.paths.count("/hook") == 3


def test_a_dead_workers_delivery_is_sent_when_its_lease_ends(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", status=500))
    publish("new")
    loom.clock.advance(seconds=5)
    assert len(deliveries.claim(loom.db, 5)) == 1
    loom.work(seconds=59)
    assert len(receiver.seen) == 1
    loom.work(seconds=1)
    assert len(receiver.seen) == 2


def test_bad_input(reader, other, receiver, publish, monkeypatch):
    assert reader.error(ADD, url="ftp://example.com").field == "url"
    assert reader.error(ADD, url=receiver.hook, feedIds=[]).field == "feedIds"
    assert other.error(ADD, url=receiver.hook, feedIds=[publish.feed_id]).code == "NOT_FOUND"
    hook = reader(ADD, url=receiver.hook)["webhook"]
    assert (other(LIST), other.error(REMOVE, id=hook["id"]).code) == ([], "NOT_FOUND")
    monkeypatch.setattr(webhooks, "MAX_WEBHOOKS", 1)
    assert reader.error(ADD, url=receiver.hook).code == "CONFLICT"
