"""Newsletters, from a real IMAP server to the API."""

import gzip
import json
import re
import socket
import ssl
from base64 import b64encode
from urllib.parse import quote

import pytest
from sqlalchemy import select

from fetcher.mail import collecting, imap
from models.accounts import tokens
from models.base.errors import SetupError
from models.base.mail import login_in
from models.base.settings import load_settings
from models.database.tables.accounts import TokenScope
from models.features.mail import mailbox as state
from models.features.mail.feature import MAIL
from models.features.mail.tables import mail_pictures
from tests.support import loom as looms
from tests.support.loom import until
from tests.support.mail import ADDRESS, PASSWORD, letter, newsletter
from tests.support.origin import rss
from tests.support.pages import PNG
from tests.support.workers import running

sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])
NOBODY = f"news+{'0' * 24}@example.com"
PICTURED = {"html": '<img src="cid:a%40b">Hello', "pictures": {"a@b": PNG}}


def call(loom, user, path, **options):
    headers = {"Authorization": f"Bearer {user.token}"}
    return loom.app.test_client().open(path, headers=headers, buffered=True, **options)


def imported(loom, user, archive):
    call(loom, user, "/import", method="PUT", data=archive)
    loom.work()
    return call(loom, user, "/import").json["data"]


def addresses(user):
    return [feed["mailAddress"] for feed in user("{ feeds { nodes { mailAddress } } }")["nodes"]]


def picture_path(user):
    [body] = [a["keptHtml"] for a in user.articles("keptHtml") if "<img" in a["keptHtml"]]
    return re.search(r'src="([^"]*)"', body)[1]


def test_mail_reaches_its_feeds_and_the_rest_is_left_alone(
    loom, reader, other, mailbox, monkeypatch
):
    (feed, mine), (_, theirs) = newsletter(reader), newsletter(other)
    reader.view("both", addTags=["ruled"])
    mailbox.put(letter(f"{mine}, {theirs}", "Both"), letter(None, "Blind", Delivered_To=mine))
    mailbox.put(letter(NOBODY, "Nobody's"), letter(ADDRESS, "Personal"))
    mailbox.put(letter(ADDRESS, "Binned"), flags=[b"\\Deleted"])
    loom.work()
    assert (sorted(reader.titles()), other.titles()) == (["Blind", "Both"], ["Both"])
    [found] = reader.articles("author publishedAt tags", search="both")
    assert [*found.values()] == ["The Tide", "2026-03-10T08:00:00+00:00", ["ruled"]]
    assert mailbox.held() == {"Nobody's": set(), "Personal": set(), "Binned": {b"\\Deleted"}}
    assert [reader.feed(feed)[name] for name in ("status", "isPrivate")] == ["OK", True]
    monkeypatch.setattr(imap.Folder, "_fetch", lambda *_: 1 / 0)
    loom.work(minutes=1)
    assert reader.feed(feed)["error"] is None


def test_links_keep_only_their_readers_own_address(loom, reader, other, mailbox):
    (_, mine), (_, theirs) = newsletter(reader), newsletter(other)
    link, senders = f"https://example.org/?to={quote(mine)}", f"mailto:stop+{'a' * 24}@example.org"
    html = f'<a href="{link}">Confirm</a> <a href="{senders}">Stop</a>'
    mailbox.put(letter(f"{mine}, {theirs}", html=html, List_Unsubscribe=f"<{link}>"))
    loom.work()
    for user, wanted in (
        (reader, link),
        (other, "https://example.org/?to=news%2B***%40example.com"),
    ):
        [found] = user.articles("html unsubscribeUrl")
        assert re.findall('href="(.*?)"', found["html"]) == [wanted, senders]
        assert found["unsubscribeUrl"] == wanted


def test_a_server_that_hangs_up_is_not_blamed_on_the_scheme():
    failure = imap._failure(ssl.SSLEOFError(), login_in("imaps://name:word@example.com"))
    assert (failure.code, "closed the connection" in failure.advice) == ("NETWORK", True)


def test_nothing_is_lost_or_doubled(loom, admin, reader, mailbox, monkeypatch):
    feed, to = newsletter(reader)
    sent = [letter(to, text=text, Message_ID="<same@example.org>") for text in "AB"]
    mailbox.put(*sent, letter(to, text="C", Date=None))
    with monkeypatch.context() as patch:  # as a crash between the commit and the removal
        patch.setattr(imap.Folder, "remove", lambda *_: 1 / 0)
        loom.work()
    assert len(reader.titles()) == 1
    mailbox.renumber(letter(NOBODY, "Nobody's"))
    reader.update(feed, paused=True)
    loom.work()
    assert (len(reader.titles()), [*mailbox.held()]) == (1, ["Nobody's"])
    reader.update(feed, paused=False)
    assert sorted(article["content"] for article in reader.articles("content")) == [*"ABC"]

    admin.configure(keepPerFeed=0)
    assert loom.prune(days=400) == 3
    mailbox.put(b"Received: by another way\r\n" + bytes(sent[0]))
    loom.work()
    assert (reader.titles(), [*mailbox.held()]) == ([], ["Nobody's"])


@sqlite_only
def test_a_message_that_cannot_be_stored_leaves_a_notice(loom, reader, mailbox, monkeypatch):
    _, to = newsletter(reader)
    monkeypatch.setattr(collecting, "MAX_BYTES", 20_000)
    tangled = letter(to, "Tangled", html="<div>" * 2000 + "Deep")
    mailbox.put(letter(to, "Large", text="word " * 5000), tangled, letter(to, "Fine"))
    loom.work()
    mailbox.renumber()
    loom.work()
    texts = sorted((a["title"], a["content"][:26]) for a in reader.articles("title content"))
    assert texts == [
        ("Fine", "The text of Fine."),
        ("Large", "This message is larger tha"),
        ("Tangled", "This message could not be "),
    ]
    assert mailbox.held() == {"Large": set(), "Tangled": set()}


def test_a_flood_waits_and_holds_up_nobody_else(loom, reader, other, mailbox, monkeypatch):
    monkeypatch.setattr(state, "HOURLY_PER_ADDRESS", 2)
    (flooded, mine), (calm, theirs) = newsletter(reader), newsletter(other)
    mailbox.put(letter(mine, "Spam 1"), letter(mine, "Spam 2"))
    loom.work()
    mailbox.put(letter(f"{mine}, {theirs}", "Both"))
    for _ in range(2):
        loom.work()
        assert (len(reader.titles()), other.titles(), [*mailbox.held()]) == (2, ["Both"], ["Both"])
    assert reader.feed(flooded)["error"]["code"] == "RATE_LIMITED"
    assert other.feed(calm)["error"] is None
    loom.work(hours=1)
    assert (len(reader.titles()), other.titles(), mailbox.held()) == (3, ["Both"], {})
    assert reader.feed(flooded)["status"] == "OK"


@sqlite_only
def test_the_mailboxs_trouble_shows_until_it_is_mended(loom, admin, reader, mailbox, caplog):
    feed, to = newsletter(reader)
    mailbox.put(letter(to))
    starttls = mailbox.url.replace("imaps", "imap").replace(
        f":{mailbox.port}", f":{mailbox.starttls_port}"
    )
    for wrong, code in (
        ({"mail_ca_file": None}, "TLS"),
        ({"mail_ca_file": None, "mail_url": starttls}, "TLS"),
        ({"mail_url": mailbox.url.replace("127.0.0.1", "localhost")}, "TLS"),
        ({"mail_url": mailbox.url.replace(PASSWORD, "hunter2")}, "UNAUTHORIZED"),
        ({"mail_url": mailbox.url + "-gone"}, "NETWORK"),
    ):
        loom.configure(**mailbox.settings | wrong)
        loom.work()
        error = reader(f"{{ feed(id: {feed}) {{ error {{ code cause advice }} }} }}")["error"]
        assert (error["code"], error["cause"]) == (code, imap.CAUSE)
        assert error["advice"] in admin("{ fetcherStats { problems } }")["problems"][-1]
        assert not re.search(f"hunter2|{PASSWORD}", caplog.text + error["advice"])
    loom.configure(mail_url=starttls)
    loom.work()
    assert (reader.titles(), reader.feed(feed)["status"]) == (["Issue 1"], "OK")
    assert "mailbox" not in str(admin("{ fetcherStats { problems } }"))


def test_one_worker_reads_at_a_time(loom, reader, mailbox):
    mailbox.put(letter(newsletter(reader)[1]))
    assert state.hold(loom.db, 1)
    loom.work()
    assert reader.titles() == []
    loom.work(minutes=11)
    assert reader.titles() == ["Issue 1"]


@sqlite_only
def test_a_silent_mailbox_holds_up_no_fetch(loom, reader, origin):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"imaps://a:b@127.0.0.1:{silent.getsockname()[1]}"
        loom.configure(mail_url=url, mail_address=ADDRESS, fetch_timeout_seconds=600)
        with running(loom.db), silent.accept()[0]:
            reader.add(origin.put("/feed", rss("Fetched")))
            until(reader.titles)


@sqlite_only
def test_the_fetch_command_reads_the_mailbox(loom, reader, mailbox, commands):
    mailbox.put(letter(newsletter(reader)[1]))
    settings = {f"FEEDLOOM_{name.upper()}": str(value) for name, value in mailbox.settings.items()}
    assert json.loads(commands.run("fetch", "--json", **settings).stdout)["articlesAdded"] == 1


def test_pictures_are_the_owners_and_no_link_is_requested(loom, reader, other, mailbox, origin):
    loom.configure(og_images=True)
    feed, to = newsletter(reader)
    reader.update(feed, fullText=True)
    reader.view("hello", star=True)
    html = f'{PICTURED["html"]} <a href="{origin.url}/yes"><img src="{origin.url}/i.png"></a>'
    mailbox.put(letter(to, **PICTURED | {"html": html}, List_Unsubscribe=f"<{origin.url}/no>"))
    loom.work()
    [article] = reader.articles("id unsubscribeUrl", starred=True)
    reader.fetch_full_text(article["id"])
    loom.work(hours=1)
    assert (article["unsubscribeUrl"], origin.seen) == (f"{origin.url}/no", [])
    path = picture_path(reader)
    assert (call(loom, reader, path).data, call(loom, other, path).status_code) == (PNG, 404)
    for_apps = loom.app.test_client().get(
        "/reader/api/0/stream/contents",
        headers={"Authorization": f"GoogleLogin auth={reader.token}"},
    )
    assert b64encode(PNG) in for_apps.data
    reader.mark([article["id"]], starred=False)
    reader.remove(feed)
    loom.prune(days=40)
    assert loom.db.column(select(mail_pictures.c.name)) == []


@sqlite_only
def test_the_address_is_secret(loom, admin, reader, mailbox, caplog):
    caplog.set_level("INFO")
    feed, to = newsletter(reader)
    link = f"https://example.org/?e={to}"
    mailbox.put(
        letter(
            to,
            f"For {to}",
            text=f"{to} {link} https://example.org/u/0paque",
            List_Unsubscribe=f"<{link}>",
        )
    )
    loom.work()
    assert link in reader.articles("html")[0]["html"]
    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { publicUrl } }"
    public = reader(publish, id=reader.view("for"))["publicUrl"]
    public = re.sub(r"(\.atom)?$", ".atom", public, count=1)
    assert b"<entry" not in (reply := loom.app.test_client().get(public)).data
    assert reply.status_code == 200
    reader.update(feed, isPrivate=False)
    limited = loom.client(tokens.create(loom.db, reader.id, "Widget", scope=TokenScope.READ)[0])
    shown = [
        loom.app.test_client().get(public).text,
        limited.articles(
            "title guid html keptHtml content unsubscribeUrl feed { url mailAddress }"
        ),
        reader("{ opml(withSecrets: true) }"),
        admin("{ sources { nodes { url } } }"),
        admin("{ events { nodes { detail } } }"),
        caplog.text,
    ]
    assert "For news" in shown[0]
    assert to[5:29] not in str(shown)
    assert "0paque" not in str(shown[1])
    for query in ("0paq*", "/0paq/", "html:/0paq/", f"html:/{to[5:12]}/"):
        assert limited.articles("id", query=query) == []
    assert len(limited.articles("id", query="news html:/news/ /news/")) == 1


def test_an_archive_brings_the_address_back_and_captures_none(loom, reader, other, mailbox):
    _, to = newsletter(reader)
    first = letter(to, **PICTURED, List_Unsubscribe="<mailto:stop@example.org>")
    mailbox.put(first)
    loom.work()
    archive = gzip.decompress(call(loom, reader, "/archive").data)
    assert imported(loom, reader, archive)["articles_added"] == 0
    reader.remove(reader.feeds()[0]["id"])
    assert "has a new one" in str(imported(loom, other, archive)["left_behind"])
    assert imported(loom, reader, archive)["left_behind"] == {}
    assert addresses(reader) == [to] != addresses(other)

    reader("mutation($p: String!) { deleteAccount(password: $p) }", p=looms.PASSWORD)
    for table in (table for table in MAIL.tables if "user_id" in table.c):
        assert reader.id not in loom.db.column(select(table.c.user_id))
    mailbox.put(first, letter(to, "Meanwhile"))
    sender, moved = loom.user("sender@example.com"), loom.user("moved@example.com")
    imported(loom, sender, re.sub(rb'(?<="mail_key":")\w+', to[5:29].encode(), archive))
    assert addresses(sender) != [to]
    assert imported(loom, moved, archive)["left_behind"] == {}
    loom.work()
    assert (addresses(moved), sorted(moved.titles())) == ([to], ["Issue 1", "Meanwhile"])
    assert other.titles() == sender.titles() == ["Issue 1"]
    assert call(loom, moved, picture_path(moved)).data == PNG
    assert {"unsubscribeUrl": "mailto:stop@example.org"} in moved.articles("unsubscribeUrl")


@sqlite_only
def test_without_a_mailbox_the_error_says_how_to_set_one(reader):
    error = reader.error('mutation { addMailFeed(title: "Tide") { id } }')
    assert (error.code, "FEEDLOOM_MAIL_URL" in error.extensions["advice"]) == ("UNAVAILABLE", True)


@pytest.mark.parametrize(
    ("url", "address", "fault"),
    [
        ("pop3://me:hunter2@example.com", ADDRESS, "FEEDLOOM_MAIL_URL: must look like"),
        ("imaps://me:hunter2@example.com", "a+b@example.com", "FEEDLOOM_MAIL_ADDRESS: must"),
        ("imaps://me:hunter2@example.com", "", "must be set together"),
    ],
)
def test_a_bad_setting_is_named_without_the_password(monkeypatch, url, address, fault):
    monkeypatch.setenv("FEEDLOOM_MAIL_URL", url)
    monkeypatch.setenv("FEEDLOOM_MAIL_ADDRESS", address)
    with pytest.raises(SetupError, match=fault) as raised:
        load_settings()
    assert "hunter2" not in str(raised.value)
