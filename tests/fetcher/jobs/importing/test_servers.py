"""Copying a live account."""

import base64
import threading
from datetime import timedelta

import pytest
from sqlalchemy import select
from werkzeug.serving import make_server

from fetcher.jobs.importing.apis import miniflux as reading
from models.base.errors import UserError
from models.database.tables import articles, jobs, sources
from tests.support import loom as looms
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.other_readers import API_KEY, reader_item, serve_freshrss

DAY, LONG_AGO = START - timedelta(days=1), START - timedelta(days=900)
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def marked(user):
    found = user.articles("title read starred tags")
    return sorted((one["title"], one["read"], one["starred"], *one["tags"]) for one in found)


@pytest.fixture
def harbour(origin, miniflux):
    """A feed with each kind of item, and what Miniflux makes of them."""
    page, hour = f"{origin.url}/p".__add__, timedelta(hours=1)
    items = [
        item("Guid", guid="g-1", link=page("1"), date=DAY, text="The feed's text"),
        item("Address as guid", guid=page("?id=2"), link=page("2"), date=DAY + hour),
        item("Undated", guid=page("?id=3"), link=page("3"), text="Short"),
        item(None, guid=page("?id=4"), link=page("4"), date=DAY + 2 * hour, text="No title"),
        item("Rewritten", guid=page("?id=5"), link=page("5?ref=rss"), date=DAY + 3 * hour),
        item("No link", guid=None, text="Nor guid, nor date"),
        item(None, guid=page("?id=7"), link=page("7"), text="Neither title nor date"),
    ]
    miniflux.feed(origin.put("/feed", rss(*items)))
    miniflux.entry("Left the feed", page("0"), LONG_AGO, status="read")
    miniflux.entry("Guid", page("1"), DAY, "g-1", status="read", starred=True, content="The page")
    miniflux.entry("Address as guid", page("2"), DAY + hour, page("?id=2"), status="read")
    miniflux.entry("Undated", page("3"), DAY, page("?id=3"), status="read", content="The page")
    miniflux.entry("No title", page("4"), DAY + 2 * hour, page("?id=4"), status="removed")
    miniflux.entry("Rewritten", page("5"), DAY + 3 * hour, page("?id=5"), status="read")
    miniflux.entry("No link", origin.url, DAY, "its own", content="Nor guid, nor date")
    text = "Neither title nor date"
    miniflux.entry(text, page("7"), DAY, page("?id=7"), status="read", content=text)
    return items


@pytest.mark.parametrize("fetched_by", ["nobody", "reader", "other"])
def test_nothing_is_doubled_whoever_fetched_first(
    bring, loom, reader, other, origin, miniflux, harbour, fetched_by
):
    if first := {"reader": reader, "other": other}.get(fetched_by):
        first.add(f"{origin.url}/feed")
        loom.work()
    others = marked(other)
    bring(reader, miniflux.url)
    assert marked(other) == others
    origin.put("/feed", rss(item("News", link=f"{origin.url}/news", date=START), *harbour))
    loom.work(days=1)
    assert len(reader.titles()) == 9
    assert sorted(reader.titles(read=False)) == ["News", "No link"]
    assert reader.titles(starred=True) == ["Guid"]
    assert reader.feeds()[0]["unreadCount"] == 2

    cursor = reader("{ changes { cursor } }")["cursor"]
    again = bring(reader, miniflux.url)
    assert (again.feeds_existing, again.articles_added, again.articles_existing) == (1, 0, 8)
    assert reader("{ changes { cursor } }")["cursor"] == cursor


def test_what_is_imported_is_its_users_alone_and_goes_with_them(
    bring, loom, reader, other, origin, miniflux, harbour
):
    bring(reader, miniflux.url)
    other.add(f"{origin.url}/feed")
    loom.work()
    assert other.titles(search="page") == other.titles(read=True) == []
    assert len(other.titles()) == 7
    assert sorted(reader.titles(search="page")) == ["Guid", "Undated"]
    reader("mutation($p: String!) { deleteAccount(password: $p) }", p=looms.PASSWORD)
    with loom.db.read() as tx:
        assert (tx.count(articles), tx.count(sources)) == (7, 1)


def test_settings_and_rules_come_along(bring, loom, reader, origin, miniflux):
    url = origin.put("/feed", rss("Cricket today", "Advert: soap", "Tides"))
    login = {"username": "me", "password": "secret", "user_agent": "Old/1.0"}
    miniflux.me["block_filter_entry_rules"] = "EntryTitle=(?i)\\badvert\nEntryDate=future"
    miniflux.feed(url, folder="Coast", blocklist_rules=r"(?i)\b(cricket|golf)\b", **login)
    miniflux.feed(f"{origin.url}/off", "Off", disabled=True, crawler=True, rewrite_rules="nl2br")
    picture = f"{origin.url}/a.png"
    proxied = (
        f"{miniflux.url}/proxy/{'s' * 43}=/{base64.urlsafe_b64encode(picture.encode()).decode()}"
    )
    episode = {"url": f"{url}.mp3", "mime_type": "audio/mpeg", "size": 9, "media_progression": 75}
    body = f'<img src="{proxied}" onerror="steal()"><script>steal()</script>'
    miniflux.entry("Episode", url, DAY, content=body, enclosures=[episode], tags=["Sea"])

    report = bring(reader, f"{miniflux.url}/unread", password=API_KEY)
    loom.work()
    assert reader("{ feeds { nodes { title folders paused fullText } } }")["nodes"] == [
        {"title": "Harbour Notes", "folders": ["Coast"], "paused": False, "fullText": False},
        {"title": "Off", "folders": ["All"], "paused": True, "fullText": True},
    ]
    [sent] = [one.headers for one in origin.seen]
    assert (sent["User-Agent"], sent["Authorization"]) == ("Old/1.0", reading.basic("me", "secret"))
    assert reader.titles(read=True) == ["Cricket today", "Advert: soap"]
    assert reader.articles("html audioUrl playedSeconds categories", search="episode") == [
        {
            "html": f'<img src="{picture}">',
            "audioUrl": f"{url}.mp3",
            "playedSeconds": 75,
            "categories": ["Sea"],
        }
    ]
    left = [one.examples for one in report.left_behind.values()]
    assert left == [["all feeds: EntryDate=future"], ["Off: nl2br"]]
    assert bring(reader, miniflux.url).notes == []


def test_interrupted_import_is_run_again(bring, reader, origin, miniflux, monkeypatch):
    monkeypatch.setattr(reading, "AT_ONCE", 2)
    miniflux.feed(f"{origin.url}/feed")
    for n in range(5):  # alike in all but their dates
        miniflux.entry("Status", origin.url, DAY + timedelta(hours=n), f"guid {n}")
    miniflux.fails_after = 3
    with pytest.raises(UserError, match=r"HTTP 502.*run the import again"):
        bring(reader, miniflux.url)
    assert len(reader.titles()) == 2
    miniflux.fails_after = 100
    assert bring(reader, miniflux.url).articles_added == 3
    assert len(reader.titles()) == 5


def test_import_starts_no_post_and_downloads_only_for_stars(
    bring, loom, reader, origin, miniflux, harbour
):
    loom.configure(og_images=True)
    miniflux.feeds[0]["crawler"] = True
    reader(f'mutation {{ addWebhook(url: "{origin.url}/hook") {{ secret }} }}')
    cursor = reader("{ changes { cursor } }")["cursor"]
    bring(reader, miniflux.url)
    with loom.db.read() as tx:
        queued = tx.rows(select(jobs.c.kind, jobs.c.subject_id))
    stars = reader.articles("id", starred=True)
    assert sorted(queued) == sorted(("full_text", int(star["id"])) for star in stars) != []
    assert len(reader(f'{{ changes(after: "{cursor}") {{ articles {{ id }} }} }}')["articles"]) == 8


@pytest.mark.parametrize("keeps_all", [False, True])
def test_old_history_is_kept_and_on_request_what_follows_it(
    bring, loom, admin, reader, origin, miniflux, keeps_all
):
    admin.configure(keepPerFeed=0)
    miniflux.feed(origin.put("/feed", rss(item("Read", link=origin.url, date=LONG_AGO))))
    miniflux.entry("Read", origin.url, LONG_AGO, status="read")
    miniflux.entry("Star", f"{origin.url}/1", LONG_AGO, status="read", starred=True)
    miniflux.entry("Unread", f"{origin.url}/2", LONG_AGO)
    bring(reader, miniflux.url, keeps_all=keeps_all)
    origin.put("/feed", rss("Later"))
    loom.work()
    loom.prune(days=365)
    assert sorted(reader.titles()) == ["Later"] * keeps_all + ["Read", "Star", "Unread"]


def test_freshrss_is_copied(bring, loom, reader, origin, elsewhere):
    url = origin.put("/feed", rss(item("Q&A", link=f"{origin.url}/1", date=DAY)))
    listed = {"id": "feed/1", "url": url, "title": "H", "categories": [{"id": "user/-/label/Sea"}]}
    items = [
        reader_item("Q＆A", 1, "read", link=f"{origin.url}/1", date=DAY, labels=["Sea", "later"]),
        reader_item("Two", 1, date=DAY, labels=["Sea"]),
        reader_item("Three", 1, "starred", date=DAY),
    ]
    serve_freshrss(elsewhere, [listed], items)
    assert bring(reader, f"{elsewhere.url}/i/?a=normal").articles_existing == 0
    loom.work()
    assert [feed["folders"] for feed in reader.feeds()] == [["Sea"]]
    expected = [("Q&A", True, False, "later"), ("Three", False, True), ("Two", False, False)]
    assert marked(reader) == expected


@sqlite_only
def test_feedloom_is_copied_through_its_routes_for_apps(bring, loom, reader, other, origin):
    reader.add(origin.put("/feed", rss("Read", "A <b> star", "New")), folders=["Coast"])
    gone = reader.add(origin.put("/gone", rss("Tagged", "Dropped", title="Gone")))
    loom.work()
    reader.mark(reader.ids("Read"), read=True)
    reader.mark(reader.ids("A <b> star"), starred=True)
    reader.tag(reader.ids("Tagged"), add=["later"])
    reader.remove(gone)
    server = make_server("127.0.0.1", 0, loom.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    try:
        url = f"http://127.0.0.1:{server.port}"
        bring(other, url, login="reader@example.com", password=looms.PASSWORD)
    finally:
        server.shutdown()
    assert marked(other) == marked(reader)
    assert [feed["folders"] for feed in other.feeds()] == [["Coast"]]


@sqlite_only
def test_server_that_cannot_be_copied_says_why(bring, reader, origin, miniflux):
    with pytest.raises(UserError, match="refused the login"):
        bring(reader, miniflux.url, password="wrong")
    with pytest.raises(UserError, match="neither Miniflux's API nor"):
        bring(reader, origin.url)
    origin.redirect("/v1/me", 301, f"{miniflux.url}/v1/me")
    with pytest.raises(UserError, match=f"redirects to {miniflux.url}"):
        bring(reader, origin.url)
    miniflux.feeds.append("no feed")
    with pytest.raises(UserError, match="JSON of another form"):
        bring(reader, miniflux.url)
