"""Webhooks' triggers, and their receivers other than programs. Apprise runs in its real child."""

import json
import ssl
from email import message_from_bytes, policy
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from selectolax.lexbor import LexborHTMLParser

from fetcher import children
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from models.features.digests import schedules
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.processes import free_port
from tests.support.reports import REPORTS

ADD = """mutation($url: String!, $on: [Trigger!], $feeds: [ID!], $view: ID) {
    addWebhook(url: $url, triggers: $on, feedIds: $feeds, viewId: $view) { webhook { id url } } }"""
UPDATE = "mutation($id: ID!, $i: UpdateWebhookInput!) { updateWebhook(id: $id, input: $i) { url } }"
TEST = "mutation($id: ID!) { testWebhook(id: $id) { id } }"
SEND = "mutation($article: ID!, $hook: ID!) { sendArticle(articleId: $article, webhookId: $hook) }"
DIGEST = (
    "mutation($view: ID, $send: Boolean) { generateSummary(viewId: $view, send: $send) { id } }"
)
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


def add(user, url, **more):
    return user(ADD, url=url, **more)["webhook"]["id"]


def errors(user):
    return [hook["lastError"] for hook in user("{ webhooks { lastError } }")]


def bodies(server):
    found = [json.loads(one.body) for one in server.seen]
    server.seen.clear()
    return found


def events(server):
    return [(n["type"], *(one["title"] for one in n["data"]["articles"])) for n in bodies(server)]


@pytest.fixture
def feed(loom, reader, origin):
    """The reader follows a feed that has been fetched once."""
    link = "https://example.com/tide"
    feed_id = reader.add(
        origin.put("/feed", rss(item("Tide", link=link, text="High water"), "Fog"))
    )
    loom.work()

    def publish(*items):
        origin.put("/feed", rss(*items))
        reader.refresh()
        loom.work()

    return SimpleNamespace(id=feed_id, publish=publish, ids=reader.ids("Tide", "Fog"))


@pytest.fixture
def gotify(elsewhere):
    elsewhere.put("/message", b"{}")
    elsewhere.address = f"gotify://127.0.0.2:{elsewhere.port}/SECRET"
    return elsewhere


@pytest.fixture
def smtp():
    """A mail server that wants STARTTLS and a password."""

    class Inbox(list):
        async def handle_RCPT(self, server, session, envelope, address, options):
            envelope.rcpt_tos.append(address)
            return "550 Unknown" if address.startswith("nobody") else "250 OK"

        async def handle_DATA(self, server, session, envelope):
            self.append(message_from_bytes(envelope.content, policy=policy.default))
            return "250 OK"

    def check(server, session, envelope, mechanism, login):
        return AuthResult(success=login.password == b"p@ss SECRET", handled=False)

    inbox, port, tls = Inbox(), free_port(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    options = {"tls_context": tls, "authenticator": check, "auth_required": True}
    server = Controller(inbox, "127.0.0.1", port, server_hostname="localhost", **options)
    inbox.address = (
        f"mailtos://me:p%40ss%20SECRET@127.0.0.1:{port}?from=a@example.com&to=b@example.com"
    )
    server.start()
    yield inbox
    server.stop()


def test_each_trigger_sends_only_its_own_events(loom, reader, other, origin, elsewhere, feed):
    url, (tide, fog) = elsewhere.put("/hook"), feed.ids
    other.add(origin.url + "/feed")
    add(other, url, on=["STARRED", "TAGGED", "DIGEST"])
    hook = add(reader, url, on=["STARRED", "TAGGED"])
    feed.publish("New")
    reader.mark([tide, fog], starred=True)
    reader.mark([fog], starred=False)
    reader.tag([fog], add=["Later"])
    loom.work()
    assert bodies(SimpleNamespace(seen=elsewhere.seen[1:]))[0]["data"]["tags"] == ["Later"]
    assert events(elsewhere) == [("articles.starred", "Tide"), ("articles.tagged", "Fog")]

    reader.mark([tide], starred=True)
    reader.tag([fog], add=["later"])
    reader('mutation { renameTag(name: "Later", to: "Soon") { name } }')
    reader(DIGEST)
    reader(UPDATE, id=hook, i={"triggers": []})
    reader.remove(feed.id)
    assert reader(SEND, article=tide, hook=hook)
    loom.work()
    assert events(elsewhere) == [("articles.sent", "Tide")]


def test_a_rules_marks_are_sent_for_new_articles_alone(loom, reader, origin, elsewhere, feed):
    add(reader, elsewhere.put("/hook"), on=["STARRED", "TAGGED"])
    view = reader.view("tide", star=True, addTags=["sea"])
    reader("mutation($id: ID!) { applyView(id: $id) }", id=view)
    reader.add(origin.put("/second", rss("Old tide")))
    feed.publish("New tide", "Rain")
    assert len(reader.titles(starred=True)) == 3
    assert events(elsewhere) == [("articles.starred", "New tide"), ("articles.tagged", "New tide")]


def test_feeds_and_views_narrow_stars_and_tags(loom, reader, origin, elsewhere, feed):
    url, (tide, fog) = elsewhere.put("/hook"), feed.ids
    add(reader, url, on=["STARRED"], feeds=[reader.add(origin.put("/second", rss()))])
    add(reader, url, on=["STARRED"], view=reader.view("fog"))
    add(reader, url, on=["TAGGED"], view=reader.view("tag:later", name="Later"))
    reader.mark([tide, fog], starred=True)
    reader.tag([tide], add=["later"])
    reader.tag([tide, fog], add=["sea"])
    loom.work()
    assert sorted(events(elsewhere)) == [("articles.starred", "Fog"), ("articles.tagged", "Tide")]


def test_sending_by_hand_needs_ones_own_article_and_a_webhook_that_is_on(reader, other, feed):
    mine, theirs = (add(user, "readecks://token@example.com") for user in (reader, other))
    tide, fog = feed.ids
    assert other.error(SEND, article=tide, hook=theirs).code == "NOT_FOUND"
    assert reader.error(SEND, article=tide, hook=theirs).code == "NOT_FOUND"
    assert "no link" in reader.error(SEND, article=fog, hook=mine).message
    assert reader.error(UPDATE, id=mine, i={"triggers": ["DIGEST"]}).field == "triggers"
    reader(UPDATE, id=mine, i={"enabled": False})
    assert "turned off" in reader.error(SEND, article=tide, hook=mine).message


def test_a_burst_is_one_message_even_after_a_failure(loom, reader, gotify, feed):
    add(reader, gotify.address)
    feed.publish(item("Neap", link="https://example.com/neap", text="<p>Low water</p>"))
    loom.work(seconds=5)
    [one] = bodies(gotify)
    assert one["title"] == "Neap"
    assert one["message"] == "Harbour Notes\nLow water\nhttps://example.com/neap"

    gotify.put("/message", status=429, headers={"Retry-After": "100"})
    for start in (0, 25, 50):
        feed.publish(*(f"Wave {n}" for n in range(start, start + 25)))
        loom.work(seconds=4)
    assert not gotify.seen
    loom.work(seconds=1)
    assert errors(reader) == ["127.0.0.2 answered HTTP 429."]
    gotify.put("/message", b"{}")
    loom.work(seconds=99)
    assert len(bodies(gotify)) == 1
    loom.work(seconds=1)
    loom.work(hours=3)
    [burst] = bodies(gotify)
    assert burst["title"] == "75 new articles"
    assert burst["message"].endswith("And 65 more.")
    assert errors(reader) == [None]


def test_a_digest_by_mail_is_the_today_screen(loom, reader, origin, elsewhere, smtp):
    loom.configure(base_url="https://feeds.example.com/")
    (storm, ferry, library, bread), feed_ids = REPORTS["English"], []
    for n, reports in enumerate(
        [[storm, library], [ferry], [("<b>Bread</b>\r\nBcc: x", bread[1])]]
    ):
        items = [
            item(t, text=x, date=START, link=f"https://example.com/{len(t)}") for t, x in reports
        ]
        url = origin.put(f"/{n}", rss(*items, title=f"Paper {n}"))
        feed_ids.append(reader.add(url, folders=["Town"] * (n == 0)))
    loom.work()
    add(reader, smtp.address + "&verify=no", on=["DIGEST"])
    add(reader, elsewhere.put("/hook"), on=["DIGEST"], feeds=feed_ids[1:2])
    add(reader, elsewhere.put("/hook"), on=["DIGEST"], view=reader.view("bread"))
    reader(DIGEST, send=False)  # as on opening Today
    loom.work()
    assert not smtp
    reader.schedule(time="13:00")
    loom.clock.advance(hours=1)
    schedules.start_due(loom.db)
    loom.work()

    [mail] = smtp
    assert (mail["Subject"], mail["To"]) == ("Your digest: 4 articles", "b@example.com")
    page = LexborHTMLParser(mail.get_body(["html"]).get_content())
    *links, home = [(a.text(), a.attributes["href"]) for a in page.css("a")]
    assert {links[0][0], links[1][0]} == {storm[0], ferry[0]}
    assert [h2.text() for h2 in page.css("h2")] == ["Town", "Other feeds"]
    assert home == ("Open in Feedloom", "https://feeds.example.com/#/today")
    assert not page.css("b, img")
    plain = mail.get_body(["plain"]).get_content()
    assert len(links) == 4
    assert all(title in plain and link in plain for title, link in links)

    [narrowed] = bodies(elsewhere)
    [topic] = narrowed["data"]["digest"]["topics"]
    assert [one["title"] for one in topic["articles"]] == [ferry[0]]


@on_sqlite
def test_a_failure_names_its_cause_and_no_secret(
    loom, admin, reader, gotify, smtp, tmp_path, caplog
):
    (template := tmp_path / "mine.json").write_text('{"content": "SECRET"}')
    gotify.redirect("/moved/message", 307, "/message")
    server, unsafe = f"127.0.0.2:{gotify.port}", smtp.address + "&verify=no"
    cases = {
        gotify.address: None,
        unsafe.replace("me:p%40ss", "me@example.com:p@ss"): None,
        unsafe.replace("to=b", "to=nobody"): "127.0.0.1 refused the recipient.",
        unsafe.replace("p%40ss", "wrong"): "127.0.0.1 refused the name or password (SMTP 535).",
        smtp.address: "127.0.0.1 has no valid certificate",
        f"gotify://{server}/lost/SECRET": "127.0.0.2 answered HTTP 404.",
        f"gotify://{server}/moved/SECRET?redirect=yes": "Redirects are not followed",
        f"gotify://127.0.0.2:{free_port()}/SECRET": "127.0.0.2 could not be reached.",
        "tgram://SECRET": "a part of the address is missing or wrong. Its form is at https://",
        f"workflows://{server}/flow/SECRET?template={template}": "a file or program of the server",
    }
    for url in cases:
        reader(TEST, id=add(reader, url))
    loom.work()
    for error, expected in zip(errors(reader), cases.values(), strict=True):
        assert expected in error if expected else error is None
    assert [mail["Subject"] for mail in smtp] == ["A test from Feedloom"]
    assert gotify.paths.count("/message") == 1
    assert "SECRET" not in str(reader("{ webhooks { url lastError } }")) + caplog.text


@on_sqlite
@pytest.mark.parametrize("guard", ["network", "blocklist", "proxy"])
def test_every_connection_meets_the_guards(loom, admin, reader, origin, gotify, smtp, guard):
    local = (url.replace("127.0.0.1", "localhost") for url in (smtp.address, gotify.address))
    ids = [add(reader, url.replace("127.0.0.2", "localhost")) for url in local]
    if guard == "blocklist":
        admin('mutation { blockDomain(domain: "localhost") { domain } }')
        assert "blocked" in reader.error(ADD, url=f"ntfy://localhost:{gotify.port}/a").message
    else:
        proxy_url = origin.url if guard == "proxy" else None
        loom.configure(allowed_networks="127.0.0.2/32", proxy_url=proxy_url)
    for id_ in [*ids, add(reader, gotify.address)]:
        reader(TEST, id=id_)
    origin.put(f"{gotify.url}/message", b"{}")
    loom.work()
    *refused, allowed = errors(reader)
    cause = "has blocked localhost" if guard == "blocklist" else "not a public address"
    assert [cause in error for error in refused] == [True, True]
    assert (allowed, smtp) == (None, [])
    assert (len(origin.seen), len(gotify.seen)) == ((1, 0) if guard == "proxy" else (0, 1))


@on_sqlite
def test_a_slow_receiver_has_as_long_as_a_program(loom, reader, gotify):
    gotify.put("/message", lambda _: gotify.closing.wait(4.2) or (200, {}, b"{}"))
    reader(TEST, id=add(reader, gotify.address))
    loom.work()
    assert errors(reader) == [None]


@on_sqlite
def test_a_receiver_that_never_answers_is_given_up(loom, reader, gotify):
    loom.configure(fetch_timeout_seconds=1)
    gotify.put("/message", lambda _: gotify.closing.wait(60) and None)
    reader(TEST, id=add(reader, gotify.address + "?rto=60&retry=9"))
    loom.work()
    assert errors(reader) == ["127.0.0.2 did not answer in time."]
    children.close(children.MESSAGES)


@on_sqlite
def test_addresses_are_checked_and_their_secrets_masked(loom, reader):
    shown = {
        " NTFY://SECRET\n": "ntfy://***",
        "ntfys://me:SECRET@ntfy.example.com/SECRET?token=SECRET": "ntfys://ntfy.example.com/***",
        "pbul://o.SECRET": "pbul://***",
        "mailtos://me:a.SECRET/b@c@example.com:587?to=x@y.org": "mailtos://example.com:587/***",
        "https://hooks.slack.com/services/T/B/SECRET": "https://hooks.slack.com/***",
        "discord.com/api/webhooks/1/SECRET": "https://discord.com/***",
        "linkdings://SECRET@example.com/links": "linkdings://example.com/***",
    }
    for typed, masked in shown.items():
        hook = reader(ADD, url=typed)["webhook"]
        assert hook["url"] == masked == reader(UPDATE, id=hook["id"], i={"url": masked})["url"]
    assert (
        "again" in reader.error(UPDATE, id=hook["id"], i={"url": "linkdings://***@x.org"}).message
    )
    for typed in ("syslog://a", "dbus://", "file:///a", "slack://", "mailto:a@b.org", "ntfy://a\0"):
        assert reader.error(ADD, url=typed).field == "url"
    assert "TOKEN@HOST" in reader.error(ADD, url="readecks://example.com").message
    assert "client_id" in reader.error(ADD, url="wallabags://me:pw@example.com").message
    reading = loom.client(tokens.create(loom.db, reader.id, "App", TokenScope.READ)[0])
    assert reading.error(SEND, article=1, hook=hook["id"]).code == "FORBIDDEN"


@on_sqlite
@pytest.mark.parametrize(
    ("service", "path", "login", "more"),
    [
        ("karakeep", "/api/v1/bookmarks", "Bearer key", {"type": "link"}),
        ("linkding", "/api/bookmarks/", "Token key", {"unread": True}),
        ("readeck", "/api/bookmarks", "Bearer key", {}),
        ("wallabag", "/api/entries.json", "Bearer granted", {}),
    ],
)
def test_a_star_saves_a_link_to_read_later(
    loom, reader, elsewhere, feed, service, path, login, more
):
    elsewhere.put(f"/at{path}", b"{}")
    elsewhere.put(f"/at{path}check/", b'{"bookmark": null}')
    elsewhere.put("/at/oauth/v2/token", b'{"access_token": "granted"}')
    pasted = "/at/" if service == "wallabag" else f"/at{path}"
    url = f"{service}://key:p%40ss@127.0.0.2:{elsewhere.port}{pasted}?client_id=1&client_secret=2"
    reader(TEST, id=add(reader, url, on=["STARRED"]))
    reader.mark(feed.ids, starred=True)
    loom.work()
    assert errors(reader) == [None]
    [saved] = [one for one in elsewhere.seen if one.body and one.path == f"/at{path}"]
    assert json.loads(saved.body) == {"url": "https://example.com/tide", "title": "Tide", **more}
    assert saved.headers["Authorization"] == login
    if service == "wallabag":
        form = parse_qs(elsewhere.seen[0].body.decode())
        assert (form["password"], form["client_secret"]) == (["p@ss"], ["2"])
    if service == "linkding":
        elsewhere.put(f"/at{path}check/", b'{"bookmark": {"notes": "Mine"}}')
        reader(SEND, article=feed.ids[0], hook=add(reader, url))
        loom.work()
        assert "/check/" in elsewhere.paths[-1]


def test_a_test_keeps_the_warning_that_the_view_is_gone(loom, reader, elsewhere):
    hook = add(reader, elsewhere.put("/hook"), view=(view := reader.view("tide")))
    reader("mutation($id: ID!) { removeView(id: $id) }", id=view)
    reader(TEST, id=hook)
    loom.work()
    assert len(elsewhere.seen) == 1
    assert "view was removed" in errors(reader)[0]
    reader(UPDATE, id=hook, i={"enabled": True})
    assert errors(reader) == [None]
