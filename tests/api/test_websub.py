"""Against a hub on loopback, which calls the app back as a real one would."""

import hmac
import json
from urllib.parse import parse_qsl, urlsplit

import pytest

from fetcher.worker.maintenance import Maintenance
from models.features.websub.tables import hub_subscriptions
from tests.support.origin import rss

BASE = "https://reader.test/feeds/"
TOPIC = "https://news.test/feed"
TOKEN = "k7Qm2xV9pL4nR8sT1wZ6"
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def links(hub, topic=TOPIC):
    atom = 'xmlns="http://www.w3.org/2005/Atom"'
    return f'<link {atom} rel="hub" href="{hub}"/><link {atom} rel="self" href="{topic}"/>'


class Hub:
    """It verifies before it answers, which is the harder order for a subscriber."""

    def __init__(self, loom, origin):
        self.loom, self.url = loom, origin.put("/hub", self._subscribe)
        self.forms, self.lease = [], "3600"

    def _subscribe(self, handler):
        self.forms.append(dict(parse_qsl(handler.body.decode())))
        if self.lease:
            self.echo = self.ask("subscribe", challenge="<b>7", lease_seconds=self.lease)
        return 202, {}, b""

    def _call(self, method, form=-1, **options):
        path = urlsplit(self.forms[form]["hub.callback"]).path
        return self.loom.app.test_client().open(path, method=method, **options)

    def ask(self, mode, topic=TOPIC, **more):
        query = {"mode": mode, "topic": topic, **more}
        return self._call("GET", query_string={f"hub.{k}": v for k, v in query.items()})

    def push(self, body=b"", algorithm="sha256", secret=None, form=-1):
        key = (secret or self.forms[form]["hub.secret"]).encode()
        signature = f"{algorithm}={hmac.new(key, body, algorithm).hexdigest()}"
        headers = {"X-Hub-Signature": signature}
        return self._call("POST", form, data=body, headers=headers).status_code


@pytest.fixture
def hub(loom, elsewhere):
    loom.configure(base_url=BASE, auth_header="Remote-Email", auth_proxies="127.0.0.1")
    return Hub(loom, elsewhere)


@pytest.fixture
def feed_id(loom, reader, origin, hub):
    feed_id = reader.add(
        origin.put("/feed", rss("One", extra=links(hub.url))), intervalMinutes=1440
    )
    later(loom)
    return feed_id


def later(loom, **time):
    loom.clock.advance(**time)
    Maintenance(loom.db).tend_hubs()
    loom.work()
    loom.work()


def test_only_a_signed_push_fetches_and_its_body_is_not_believed(
    loom, reader, origin, hub, feed_id
):
    [form] = hub.forms
    assert (form["hub.mode"], form["hub.topic"]) == ("subscribe", TOPIC)
    assert form["hub.callback"].startswith(f"{BASE}websub/")
    assert (hub.echo.text, hub.echo.mimetype) == ("<b>7", "application/octet-stream")
    unwanted = [("unsubscribe", TOPIC), ("subscribe", f"{TOPIC}2"), ("denied", "")]
    assert {hub.ask(*one, challenge="7").status_code for one in unwanted} == {404}
    origin.put("/feed", rss("Two", "One", extra=links(hub.url)))
    assert {hub.push(secret="guess"), hub.push(algorithm="md5")} == {202}
    later(loom, seconds=1)
    assert reader.titles() == ["One"]
    assert hub.push(rss("Forged", extra=" " * 6 * 2**20), "sha1") == 202
    later(loom, seconds=1)
    assert (reader.titles(), len(hub.forms)) == (["Two", "One"], 1)
    reader.mark(reader.ids("One"), starred=True)  # which keeps the source's row
    reader.remove(feed_id)
    assert (hub.push(), hub.ask("subscribe", challenge="7").status_code) == (410, 404)


def test_a_flood_costs_two_fetches_and_no_push_is_lost(loom, origin, hub, feed_id):
    def pushed_meanwhile(_):
        loom.clock.advance(minutes=5)
        hub.push()
        origin.routes["/feed"] = usual
        return usual

    usual = origin.routes["/feed"]
    for _ in range(3):
        assert {hub.push() for _ in range(3)} == {202}
        later(loom, minutes=1)
    assert len(origin.seen) == 2
    origin.put("/feed", pushed_meanwhile)
    later(loom, minutes=2)
    assert len(origin.seen) == 4
    loom.configure(retry_base_seconds=3600)
    origin.put("/feed", status=500)
    for _ in range(2):  # the second meets the backoff
        loom.clock.advance(minutes=5)
        hub.push()
        later(loom)
    assert len(origin.seen) == 5


def test_it_renews_in_time_and_backs_off_from_silence_and_denial(
    loom, reader, origin, hub, feed_id
):
    def requests_after(**time):
        before = len(hub.forms)
        later(loom, **time)
        return len(hub.forms) - before

    hub.lease = "1"
    assert [requests_after(minutes=n) for n in (47, 1, 9)] == [0, 1, 0]
    hub.lease = None
    assert [requests_after(minutes=n) for n in (1, 15, 59, 1)] == [1, 1, 0, 1]
    assert (hub.ask("denied").status_code, hub.push()) == (204, 410)
    assert requests_after(days=29) == 0
    reader.update(feed_id, paused=True)
    assert requests_after(days=1) == 0
    reader.update(feed_id, paused=False)
    assert (requests_after(hours=6), hub.push()) == (1, 202)
    origin.put("/feed", status=410)
    later(loom)
    assert requests_after(days=1) == 0


@sqlite_only
def test_a_hub_that_fails_is_logged(loom, reader, origin, elsewhere, hub, caplog):
    caplog.set_level("INFO")
    elsewhere.put("/hub", status=500)
    reader.add(origin.put("/feed", rss("One", extra=links(hub.url))))
    later(loom)
    [line] = [line for line in caplog.messages if "event=hub_failed" in line]
    assert "HTTP 500" in line


@sqlite_only
def test_a_redirect_to_another_origin_does_not_take_the_secret(loom, reader, origin, hub):
    moved = origin.redirect("/hub", 307, hub.url)
    reader.add(origin.put("/feed", rss("One", extra=links(moved))))
    later(loom)
    assert (origin.paths, hub.forms) == (["/feed", "/hub"], [])


@sqlite_only
def test_the_subscription_follows_what_the_feed_names(loom, origin, hub, feed_id):
    listed = [{"type": "rssCloud", "url": origin.url}, {"type": "WebSub", "url": hub.url}]
    as_json = {"version": "https://jsonfeed.org/version/1.1", "items": [], "hubs": listed}
    header = {"Link": f'<{hub.url}>; rel="hub", <{TOPIC}/header>; Rel=self'}
    for body, headers in [
        (rss(extra=links(origin.url)), header),
        (json.dumps(as_json | {"feed_url": f"{TOPIC}?alt=json"}).encode(), {}),
        (rss(), {}),
    ]:
        origin.put("/feed", body, headers=headers)
        loom.work(days=2)
        loom.work()
    assert [one["hub.topic"] for one in hub.forms] == [
        TOPIC,
        f"{TOPIC}/header",
        f"{TOPIC}?alt=json",
    ]
    assert {hub.push(form=n) for n in range(3)} == {410}


@sqlite_only
def test_no_hub_hears_of_a_private_feed(loom, reader, origin, hub):
    def feed(path, topic=TOPIC):
        return origin.put(path, rss(path, extra=links(hub.url, topic)))

    reader.add(feed("/headers"), headers=[{"name": "Cookie", "value": "a=b"}])
    reader.add(feed("/password").replace("//", "//name:secret@"))
    reader.add(feed("/query") + "?key=secret")
    reader.add(origin.redirect("/redirect", 302, feed("/onward") + "?secret"))
    reader.add(feed("/repeated", f"{TOPIC}?token=secret"))
    reader.add(feed("/secret/relative", "relative"))
    reader.add(feed(f"/private/{TOKEN}/feed"))
    reader.add(feed("/plain", f"{TOPIC}/{TOKEN}"))
    later(loom)
    assert (len(reader.titles()), hub.forms) == (8, [])


def test_a_stored_subscription_with_a_token_is_ended_and_not_renewed(loom, hub, feed_id):
    with loom.db.write() as tx:
        tx.run(hub_subscriptions.update().values(topic=f"{TOPIC}/{TOKEN}"))
    later(loom, hours=1)
    assert (len(hub.forms), hub.push()) == (1, 410)


@sqlite_only
@pytest.mark.parametrize("obstacle", ["no base URL", "blocked", "private address"])
def test_a_hub_is_out_of_reach(loom, admin, origin, hub, obstacle):
    if obstacle == "blocked":
        admin('mutation { blockDomain(domain: "127.0.0.2") { domain } }')
    elif obstacle == "private address":
        loom.configure(allowed_networks="127.0.0.1/32")
    else:
        loom.configure(base_url=None)
    admin.add(origin.put("/feed", rss("One", extra=links(hub.url))))
    later(loom)
    with loom.db.read() as tx:
        tried = tx.count(hub_subscriptions, hub_subscriptions.c.requests == 1)
    assert (admin.titles(), hub.forms, tried) == (["One"], [], obstacle != "no base URL")


def test_a_held_push_that_no_worker_took_up_does_not_swallow_later_ones(loom, origin, hub, feed_id):
    for _ in range(2):
        hub.push()
        loom.work(minutes=1)  # as `feedloom fetch` does, with no maintenance
    loom.clock.advance(minutes=5)
    hub.push()
    loom.work()
    assert len(origin.seen) == 3


def test_a_push_does_not_cost_an_overdue_feed_its_place(loom, reader, hub, feed_id):
    due_at = reader.feed(feed_id)["nextFetchAt"]
    loom.clock.advance(days=2)
    hub.push()
    assert reader.feed(feed_id)["nextFetchAt"] == due_at
