import json
from base64 import b64decode
from datetime import UTC, datetime

import pytest
import standardwebhooks

from fetcher.worker import loop
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from models.features.webhooks import webhooks
from models.sources import sync_logs
from tests.support.loom import until
from tests.support.origin import item, rss
from tests.support.workers import Held, claim_jobs, running

ADD = """mutation($url: String!, $feedIds: [ID!]) {
    addWebhook(url: $url, feedIds: $feedIds) { secret webhook { id url feedIds } } }"""
LIST = "{ webhooks { id url feedIds lastDeliveredAt lastError } }"
STATE = "{ url feedIds enabled isTesting lastError }"
UPDATE = (
    f"mutation($id: ID!, $i: UpdateWebhookInput!) {{ updateWebhook(id: $id, input: $i) {STATE} }}"
)
TEST = f"mutation($id: ID!) {{ testWebhook(id: $id) {STATE} }}"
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
    assert "last feed was removed" in reader(LIST)[0]["lastError"]
    assert reader(UPDATE, id=reader(LIST)[0]["id"], i={"feedIds": None})["lastError"] is None
    publish("now wanted")
    assert titles(receiver)[-1] == ["now wanted"]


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


def test_a_hanging_receiver_slows_no_fetch_and_loses_nothing(
    loom, reader, origin, publish, monkeypatch
):
    monkeypatch.setattr(loop, "GRACE_SECONDS", 0.5)
    loom.configure(threads=1)
    reader(ADD, url=origin.put("/hook", lambda _: origin.closing.wait() and None))
    with running(loom.db):
        for title in ("one", "two"):
            origin.put("/feed", rss(title))
            reader.refresh()
            until(lambda title=title: title in reader.titles() and "/hook" in origin.paths)
    assert (origin.paths.count("/hook"), reader(LIST)[0]["lastError"]) == (1, None)
    origin.put("/hook")
    loom.work()
    assert origin.paths.count("/hook") == 3


def test_a_dead_workers_delivery_is_sent_when_its_lease_ends(loom, reader, receiver, publish):
    reader(ADD, url=receiver.put("/hook", status=500))
    publish("new")
    loom.clock.advance(seconds=5)
    assert len(claim_jobs(loom.db)) == 1
    loom.work(seconds=89)
    assert len(receiver.seen) == 1
    loom.work(seconds=1)
    assert len(receiver.seen) == 2


def test_bad_input(reader, other, receiver, publish, monkeypatch):
    assert reader.error(ADD, url="ftp://example.com").field == "url"
    assert reader.error(ADD, url=receiver.hook, feedIds=[]).field == "feedIds"
    assert other.error(ADD, url=receiver.hook, feedIds=[publish.feed_id]).code == "NOT_FOUND"
    hook = reader(ADD, url=receiver.hook)["webhook"]
    assert (other(LIST), other.error(REMOVE, id=hook["id"]).code) == ([], "NOT_FOUND")
    assert other.error(TEST, id=hook["id"]).code == "NOT_FOUND"
    assert other.error(UPDATE, id=hook["id"], i={"enabled": False}).code == "NOT_FOUND"
    for name, value in {"url": "ftp://example.com", "feedIds": []}.items():
        assert reader.error(UPDATE, id=hook["id"], i={name: value}).field == name
    monkeypatch.setattr(webhooks, "MAX_WEBHOOKS", 1)
    assert reader.error(ADD, url=receiver.hook).code == "CONFLICT"


def state(reader):
    return reader(f"{{ webhooks {STATE} }}")[0]


def test_410_turns_it_off_until_it_is_turned_on(loom, reader, receiver, publish):
    hook = reader(ADD, url=receiver.put("/hook", status=410))["webhook"]["id"]
    publish(*map(str, range(30)))
    receiver.put("/hook")
    publish("while off")
    loom.work(hours=1)
    assert (len(receiver.seen), state(reader)["enabled"]) == (1, False)
    assert "410" in state(reader)["lastError"]
    assert reader(UPDATE, id=hook, i={"enabled": True})["lastError"] is None
    publish("on again")
    assert titles(receiver)[1:] == [["on again"]]


def test_what_is_waiting_goes_to_a_new_address_at_once(loom, reader, receiver, publish):
    wrong = receiver.put("/wrong", status=503, headers={"Retry-After": "3600"})
    hook = reader(ADD, url=wrong)["webhook"]["id"]
    publish("new")
    reader(UPDATE, id=hook, i={"url": receiver.hook})
    loom.work()
    assert receiver.paths == ["/wrong", "/hook"]


def test_a_test_is_one_signed_post_that_waits_for_no_backoff(
    loom, clock, reader, receiver, publish
):
    clock.now = datetime.now(UTC)
    added = reader(ADD, url=receiver.put("/hook", status=500))
    hook = added["webhook"]["id"]
    publish("new")
    for status, error in ((404, "127.0.0.2 answered HTTP 404."), (204, None)):
        receiver.put("/hook", status=status)
        assert [reader(TEST, id=hook)["isTesting"] for _ in range(2)] == [True, True]
        loom.work()
        assert (state(reader)["isTesting"], state(reader)["lastError"]) == (False, error)
    _, _, post = receiver.seen
    event = standardwebhooks.Webhook(added["secret"]).verify(post.body, dict(post.headers))
    assert (event["type"], event["data"]["articles"]) == ("webhook.test", [])


@pytest.mark.parametrize(
    ("userinfo", "shown"), [("me:hush", "me:***"), ("hush:", "***"), ("hush", "***")]
)
@pytest.mark.parametrize("kind", ["sqlite"])
def test_its_password_is_hidden_and_survives_an_edit(
    reader, origin, receiver, publish, userinfo, shown
):
    hook = reader(ADD, url=receiver.url.replace("//", f"//{userinfo}@") + "/old")["webhook"]
    assert hook["url"] == state(reader)["url"] == receiver.url.replace("//", f"//{shown}@") + "/old"
    elsewhere = origin.url.replace("//", f"//{shown}@")
    assert reader.error(UPDATE, id=hook["id"], i={"url": elsewhere}).field == "url"
    reader(UPDATE, id=hook["id"], i={"url": hook["url"].replace("/old", "/hook")})
    publish("new")
    [post] = receiver.seen
    assert (post.path, b"hush" in b64decode(post.headers["Authorization"][6:])) == ("/hook", True)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_token_that_only_reads_cannot_learn_where_to_post(loom, reader, origin, publish):
    reader(ADD, url=origin.url.replace("//", "//me:pw@") + "/hooks/hush?key=hush")
    publish("new")
    limited = loom.client(tokens.create(loom.db, reader.id, "Widget", TokenScope.READ)[0])
    [hook] = limited(LIST)
    assert (hook["url"], "404" in hook["lastError"]) == (f"{origin.url}/***", True)
    assert "hush" not in str(hook)


def test_one_users_hanging_receivers_hold_up_nobody_else(
    loom, reader, other, origin, receiver, publish
):
    held = Held(b"")
    for n in range(20):
        reader(ADD, url=origin.put(f"/slow{n}", held))
    other.add(origin.put("/other", rss()))
    loom.work()
    other(ADD, url=receiver.hook)
    origin.put("/feed", rss(*map(str, range(40))))
    reader.refresh()
    with running(loom.db):
        held.wait()
        origin.put("/other", rss("quick"))
        other.refresh()
        until(lambda: receiver.seen)
        hanging = sum(path.startswith("/slow") for path in origin.paths)
        held.release()
    assert (titles(receiver), hanging) == ([["quick"]], 4)
