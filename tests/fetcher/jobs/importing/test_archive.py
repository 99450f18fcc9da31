"""From one Feedloom to another, through the routes that the dashboard uses."""

import gzip
import io
import json
import re
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import select
from standardwebhooks import Webhook

from fetcher.jobs.importing import cleaning, files, turns
from fetcher.mail import messages
from fetcher.worker.job_runner import JobRunner
from models.accounts import tokens
from models.database.tables import jobs, metadata, upload_parts
from models.database.tables import uploads as upload_table
from models.database.tables.accounts import TokenScope
from models.feature import features
from models.features.mail import mailbox
from models.jobs import hosts
from models.system.tallies import Tallies
from models.workflows import newsletters, pruning
from models.workflows.archive import export, records, uploads, writer
from tests.support import databases
from tests.support.loom import PASSWORD, START, Loom
from tests.support.mail import ADDRESS, letter, newsletter
from tests.support.origin import item, rss
from tests.support.other_readers import item_list, reader_item
from tests.support.pages import PNG, PROSE, web_page

ARTICLE = "title content keptHtml read starred tags fullText { html } feed { url } copies { title }"
ACCOUNT = {
    "feeds": "nodes { url title folders unreadCount }",
    "views": "name unreadCount",
    "summaries": "content",
    "notes": "nodes { text article { title } }",
}
# Their values name rows, which have other IDs on another server.
NAMES_ROWS = re.compile(r"(.*_)?ids?|named_feeds")
ENCODED = '<encoded xmlns="http://purl.org/rss/1.0/modules/content/">A body.</encoded>'
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def call(loom, user, method, path, data=None):
    headers = {"Authorization": f"Bearer {user.token}"} if user else {}
    return loom.app.test_client().open(
        path, method=method, data=data, headers=headers, buffered=True
    )


def imported(loom, user, content):
    assert call(loom, user, "PUT", "/import", content).json["data"]["status"] == "PENDING"
    loom.work()
    return call(loom, user, "GET", "/import").json["data"]


def account(user):
    articles = user.articles(f"id {ARTICLE}", first=10)
    for one in articles:
        one["keptHtml"] = one["keptHtml"].replace(f"/pictures/{one.pop('id')}/", "/pictures/")
    rest = {name: user(f"{{ {name} {{ {fields} }} }}") for name, fields in ACCOUNT.items()}
    return rest | {"articles": sorted(articles, key=lambda one: (one["title"], str(one["feed"])))}


@pytest.fixture
def second(kind, templates, tmp_path, clock):
    with databases.scratch(kind, tmp_path, templates[kind]) as url:
        loom = Loom(url, clock)
        with closing(loom.db):
            yield loom


@pytest.fixture
def lived_in(loom, admin, reader, origin):
    """The feed's items, and the webhook's secret."""
    loom.configure(og_images=True, llm_url=origin.url)
    origin.put("/chat/completions", b'{"choices": [{"message": {"content": "Calm seas."}}]}')
    picture = f'<img src="{origin.put("/a.png", PNG)}">'
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>{picture}<p>Later. {PROSE}</p>"))
    notes = '<p>A &lt;b&gt; <a href="#n">1</a></p><p id="n">Note</p>'
    extra = f'<enclosure url="{origin.url}/1.mp3" type="audio/mpeg" length="9"/>'
    items = [
        item("Tide", link=page, text="One sentence.", date=START),
        item("Q&A <b>", text=notes, extra=f"{extra}<category>Sea</category><author>Ada</author>"),
        item(None, guid=None, text="Neither title nor guid"),
        item("Pruned", date=START - timedelta(days=400)),
    ]
    url = origin.put("/feed", rss(*items))
    headers = [{"name": "X-Key", "value": "feed secret"}]
    feed_id = reader.add(url, folders=["Coast/North", "Daily"], intervalMinutes=30, headers=headers)
    copy = item("Tide again", link=page, date=START)
    paused = reader.add(origin.put("/paused", rss(copy, title="Paused")))
    gone = reader.add(origin.put("/gone", rss("Orphan", "Noted", title="Gone")))
    loom.work()
    reader.update(paused, paused=True, keepDays=90, contentSelector="main", hideFromUnread=True)
    reader.mark(reader.ids("Tide"), starred=True)
    reader.mark(reader.ids("Pruned", "Q&A <b>"), read=True)
    reader.tag(reader.ids("Orphan", "Tide"), add=["Later"])
    reader.note(*reader.ids("Noted"), quote="Noted", text="Mine")
    reader.remove(gone)
    play = "mutation($id: ID!) { setPlayed(articleId: $id, seconds: 75) { id } }"
    reader(play, id=reader.ids("Q&A <b>")[0])
    view = reader.view("news OR tide", name="Watch", addTags=["seen"])
    scope = f'url: "{origin.put("/hook")}", feedIds: [{feed_id}], viewId: {view}'
    scope += ', name: "Mine", triggers: [ARRIVED, STARRED]'
    secret = reader(f"mutation {{ addWebhook({scope}) {{ secret }} }}")["secret"]
    reader("mutation($id: ID) { generateSummary(viewId: $id) { id } }", id=view)
    reader.schedule(viewId=view, weekdays=[1], instructions="Be brief.", language="Welsh")
    reader.prefer(reader.ids("Tide"))
    reader.fold_copies()
    loom.work()
    admin.configure(keepPerFeed=3)
    assert loom.prune(days=31) == 1
    return items, secret


def test_archive_gives_the_same_account_on_another_server(loom, reader, second, origin, lived_in):
    (items, secret), moved = lived_in, second.user("moved@example.com")
    archive, before = call(loom, reader, "GET", "/archive").data, account(reader)
    assert "/pictures/" in str(before)
    assert before["summaries"][0]["content"] == "Calm seas."
    origin.seen.clear()

    # A fetch amid the import would bring the pruned article back, as read.
    call(second, moved, "PUT", "/import", archive)
    with second.db.write() as tx:
        tx.lock_name(hosts.QUEUE_LOCK)
        [task] = JobRunner(second.db, Tallies(second.db, saves_itself=False)).claim(tx, 1)
    assert list(task.flow) == []
    second.work()
    report = call(second, moved, "GET", "/import").json["data"]
    assert (report["status"], report["articles_added"], report["left_behind"]) == ("READY", 6, {})
    assert account(moved) == before
    assert sorted(moved.titles(search="barnacles")) == ["Tide"]
    assert [(one.path, one.headers["X-Key"]) for one in origin.seen] == [("/feed", "feed secret")]
    for server, user in ((second, moved), (loom, reader)):
        assert imported(server, user, gzip.decompress(archive))["articles_added"] == 0
        assert account(user) == before

    origin.put("/feed", rss("News", "Not in the view", *items))
    second.work(hours=1)
    [post] = [one for one in origin.seen if one.path == "/hook"]
    assert [one["title"] for one in json.loads(post.body)["data"]["articles"]] == ["News"]
    sent_at = second.clock.now
    signature = Webhook(secret).sign(post.headers["webhook-id"], sent_at, post.body.decode())
    assert post.headers["webhook-signature"] == signature


def stored_for(loom, user):
    """By column, all the values that the user's rows and articles have."""
    tables, found = metadata.tables, {}
    held = select(tables["marks"].c.article_id).where(tables["marks"].c.user_id == user.id)
    theirs = {name: t.c.user_id == user.id for name, t in tables.items() if "user_id" in t.c}
    theirs["users"] = tables["users"].c.id == user.id
    theirs["articles"] = tables["articles"].c.id.in_(held)
    theirs["page_texts"] = tables["page_texts"].c.article_id.in_(held)
    with loom.db.read() as tx:
        for name, condition in theirs.items():
            for column in tables[name].c:
                values = tx.column(select(column).where(condition))
                plain = map(bool, values) if NAMES_ROWS.fullmatch(column.name) else values
                found[f"{name}.{column.name}"] = sorted(plain, key=repr)
    return found


def test_every_column_of_a_users_data_is_archived_or_listed_as_left_out(
    loom, reader, second, origin, lived_in
):
    """A new column fails here until `lived_in` fills it and an archive carries it."""
    failing = item(
        "Failing",
        text="Kept.",
        link=origin.url + "/none",
        extra=f"<comments>{origin.url}/c</comments>",
    )
    pictured = web_page(
        f"<p>{PROSE}</p>", f'<meta property="og:image" content="{origin.url}/a.png">'
    )
    long = item("Long", text="A summary.", link=origin.put("/long", pictured), extra=ENCODED)
    with_image = item("Pictured", extra=f'<enclosure url="{origin.url}/a.png" type="image/png"/>')
    for feed in reader.feeds():  # a paused feed takes its publisher's title along as its own
        reader.update(feed["id"], paused=False)
    reader.view("failing", name="Mute", markRead=True, star=True)
    full = reader.add(
        origin.put("/full", rss(failing, long, with_image)), fullText=True, title="Mine"
    )
    private = reader.add(origin.put("/private?token=a1b2c3d4", rss("Secret")))
    reader.view("feed:Mine", name="Named")
    loom.work()
    reader.mark(reader.ids("Secret"), starred=True)
    reader.remove(private)
    reader.update(full, paused=True)
    loom.configure(mail_url=f"imaps://a:b@{origin.url[7:]}", mail_address=ADDRESS)  # never read
    to = newsletter(reader)[1]
    sent = bytes(
        letter(to, html="<img src=cid:a>", pictures={"a": PNG}, List_Unsubscribe="<mailto:a>")
    )
    mailbox.note_sorted(loom.db, "", 1, {1: (1, messages.tags_of(sent, ADDRESS))})
    message = messages.read(sent, messages.guid_of(sent, None), None)
    newsletters.receive(loom.db, mailbox.is_message("", 1), message)
    with loom.db.write() as tx:
        for name, values in (
            ("webhooks", {"is_off": True, "has_lost_view": True}),
            ("summaries", {"is_cut_off": True}),
            ("feeds", {"read_before": START - timedelta(days=900)}),
        ):
            tx.run(metadata.tables[name].update().values(values))
    moved = second.user("moved@example.com")
    stream = files.records_in(io.BytesIO(b"".join(export.packed(loom.db, reader.id))))
    writer.Writer(second.db, moved.id, False, lambda _: None).write(cleaning.cleaned(stream))

    before, after = stored_for(loom, reader), stored_for(second, moved)
    left_out = {name for feature in features() for name in feature.left_out} | {*records.LEFT_OUT}
    assert left_out <= before.keys() | metadata.tables.keys()
    archived = [name for name in before if left_out.isdisjoint([name, name.split(".")[0]])]
    assert [name for name in archived if not any(before[name])] == []
    assert {name: after[name] for name in archived} == {name: before[name] for name in archived}


def test_kept_page_comes_along_and_reaches_no_other_follower(
    loom, reader, second, origin, lived_in
):
    moved, neighbour = second.user("moved@example.com"), second.user("neighbour@example.com")
    neighbour.add(f"{origin.url}/feed", headers=[{"name": "X-Key", "value": "feed secret"}])
    second.work()
    theirs = account(neighbour)
    imported(second, moved, call(loom, reader, "GET", "/archive").data)
    assert account(neighbour) == theirs
    assert neighbour.titles(search="barnacles") == []
    assert sorted(moved.titles(read=False)) == sorted(reader.titles(read=False))
    [star] = moved.articles("keptHtml", starred=True)
    assert "barnacles" in star["keptHtml"]
    assert "/pictures/" in star["keptHtml"]


def test_an_archives_rules_meet_only_what_it_does_not_bring(loom, reader, other, origin):
    loom.configure(og_images=True)
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>"))
    reader.add(url := origin.put("/feed", rss(item("Old tide", link=page), "Old news")))
    loom.work()
    reader.mark(reader.ids("Old tide"), starred=True)
    loom.work()
    reader.view("feed:harbour", markRead=True)
    reader.view("tide", star=True)
    archive = call(loom, reader, "GET", "/archive").data
    origin.routes.pop("/tide")
    origin.put("/feed", rss("Since the export", item("Old tide", link=page), title="Retitled"))
    loom.work(hours=1)
    other.add(origin.put("/namesake", rss("Namesake")))
    assert imported(loom, other, archive)["left_behind"] == {}
    assert sorted(other.titles(read=False)) == ["Namesake", "Old news", "Old tide"]
    assert other.titles(read=True) == ["Since the export"]
    assert PROSE in other.articles("keptHtml", starred=True)[0]["keptHtml"]
    assert other("{ views { query } }")[0]["query"] == 'feed:"Retitled"'
    assert url in [feed["url"] for feed in other.feeds()]


def test_what_is_private_stays_so_on_the_next_server(loom, reader, second, origin):
    for name, is_private in (("Chosen", True), ("Removed", True), ("Plain", False)):
        reader.add(origin.put(f"/{name}", rss(name, title=name)), isPrivate=is_private)
    reader.add(origin.put("/feed?key=1", rss("Declared")), isPrivate=False)
    loom.work()
    reader.mark(reader.ids("Removed", "Plain"), starred=True)
    for name in ("Removed", "Plain"):
        reader.remove(reader.feeds(search=name)[0]["id"])
    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { id } }"
    reader(publish, id=reader.view("-nothing"))
    imported(
        second, moved := second.user("m@example.com"), call(loom, reader, "GET", "/archive").data
    )
    [view] = moved("{ views { publicUrl } }")
    shown = second.app.test_client().get(view["publicUrl"] + ".json").json["items"]
    assert sorted(entry["title"] for entry in shown) == ["Declared", "Plain"]


@sqlite_only
def test_archive_is_not_trusted(loom, reader):
    script = "<p>Safe</p><script>steal()</script>"
    star = {"type": "article", "starred": True, "title": "A\0", "link": "javascript:steal()"}
    picture = {"url_key": "ab" * 8, "content": "PHN2Zz4="}
    lines = [
        {"type": "feedloom-archive", "format": 1},
        star | {"html": script, "full_text": {"html": script}, "pictures": [picture]},
        star | {"played_seconds": -1},
        {"type": "view", "key": 1, "name": "Broken", "query": "(a"},
        {"type": "webhook", "url": "https://example.com/", "secret": "whsec_AAAA", "view": 1},
        {"type": "feed", "url": "https://example.com/", "keep_days": -1},
        {"type": "end"},
    ]
    report = imported(loom, reader, "\n".join(map(json.dumps, lines)))
    assert reader.articles("title link html keptHtml") == [
        {"title": "A", "link": None, "html": "<p>Safe</p>", "keptHtml": "<p>Safe</p>"}
    ]
    assert (len(report["left_behind"]), report["feeds_rejected"]) == (4, 1)
    assert reader("{ webhooks { id } }") == []


@sqlite_only
def test_report_lists_every_rejected_row_that_it_has_room_for(loom, reader, monkeypatch):
    urls = [f"gopher://example.com/{n:03}" for n in range(300)]
    outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
    opml = f"<opml><body>{outlines}</body></opml>"
    rows = imported(loom, reader, opml)["rejected"]
    assert [row["url"] for row in rows] == urls
    room = 7 * len(urls[0] + rows[0]["reason"])
    monkeypatch.setattr("models.workflows.archive.report.MOST_REJECTED_TEXT", room)
    report = imported(loom, reader, opml)
    assert (report["rejected"], report["feeds_rejected"]) == (rows[:7], 300)


@sqlite_only
def test_routes_need_a_token_of_full_rights(loom, reader):
    lesser = loom.client(tokens.create(loom.db, reader.id, "Script", TokenScope.WRITE)[0])
    for route in (("GET", "/archive"), ("GET", "/import"), ("PUT", "/import")):
        assert [call(loom, user, *route).status_code for user in (None, lesser)] == [401, 403]


def test_upload_is_one_users_one_at_a_time_and_is_not_kept(loom, reader, other, monkeypatch):
    monkeypatch.setattr(uploads, "PART_BYTES", 4)
    monkeypatch.setattr(uploads, "MAX_BYTES", 20)
    assert call(loom, reader, "PUT", "/import", b"x" * 21).status_code == 400
    statuses = [call(loom, reader, "PUT", "/import", b'{"feeds": []}').status_code for _ in "12"]
    assert statuses == [202, 409]
    assert call(loom, other, "GET", "/import").json == {"data": None}
    call(loom, other, "PUT", "/import", b"<opml></opml>")
    other("mutation($p: String!) { deleteAccount(password: $p) }", p=PASSWORD)
    loom.work()
    assert "neither an archive nor" in call(loom, reader, "GET", "/import").json["data"]["error"]
    loom.clock.advance(days=8)
    with loom.db.read() as tx:
        assert (tx.count(upload_parts), tx.count(jobs), tx.count(upload_table)) == (0, 0, 1)
    pruning.prune(loom.db)
    assert call(loom, reader, "GET", "/import").json == {"data": None}


def test_import_is_pending_until_the_next_file_would_be_taken(loom, reader, monkeypatch):
    def look():
        status = call(loom, reader, "GET", "/import").json["data"]["status"]
        seen.append((status, call(loom, reader, "PUT", "/import", opml).status_code))

    seen, opml, discard_file = [], b"<opml><body/></opml>", uploads.discard_file
    monkeypatch.setattr(uploads, "discard_file", lambda *given: (look(), discard_file(*given)))
    call(loom, reader, "PUT", "/import", opml)
    loom.work()
    look()
    assert seen == [("PENDING", 409), ("READY", 202)]


@sqlite_only
def test_import_that_a_stopping_worker_gives_back_is_finished_by_the_next(
    loom, reader, monkeypatch
):
    monkeypatch.setattr(writer, "AT_ONCE", 1)
    stars = (reader_item(f"Star {n}", "http://dead.example/", "starred") for n in range(3))
    call(loom, reader, "PUT", "/import", item_list(*stars))
    runner = JobRunner(loom.db, Tallies(loom.db, saves_itself=False))
    with loom.db.write() as tx:
        tx.lock_name(hosts.QUEUE_LOCK)
        runner.started(tasks := runner.claim(tx, 1))

    def release_after_an_article(db, job, report):
        if report.articles_added:
            with db.write() as tx:
                tx.lock_name(hosts.QUEUE_LOCK)
                runner.release(tx)
        return note_progress(db, job, report)

    note_progress = uploads.note_progress
    with monkeypatch.context() as patch:
        patch.setattr(turns, "TURN_SECONDS", 0)
        patch.setattr(uploads, "note_progress", release_after_an_article)
        assert [list(task.flow) for task in tasks] == [[]]
    assert len(reader.titles()) == 1
    loom.work()
    assert len(reader.titles()) == 3
    assert call(loom, reader, "GET", "/import").json["data"]["status"] == "READY"


@pytest.mark.parametrize(("added_by_a_try", "status"), [(1, "READY"), (0, "FAILED")])
def test_import_outlasts_any_number_of_deaths_while_it_gets_on(
    loom, reader, monkeypatch, added_by_a_try, status
):
    class Died(Exception):
        pass

    def die_later(db, job, report):
        is_held = note_progress(db, job, report)
        if report.articles_added >= added_by_a_try:
            raise Died
        return is_held

    stars = (reader_item(f"Star {n}", "http://dead.example/", "starred") for n in range(6))
    call(loom, reader, "PUT", "/import", item_list(*stars))
    runner = JobRunner(loom.db, Tallies(loom.db, saves_itself=False))
    note_progress = uploads.note_progress
    with monkeypatch.context() as patch:
        patch.setattr(writer, "AT_ONCE", 1)
        patch.setattr(turns, "TURN_SECONDS", 0)
        patch.setattr(uploads, "note_progress", die_later)
        for _ in range(3):
            with loom.db.write(lock=hosts.QUEUE_LOCK) as tx:
                [task] = runner.claim(tx, 1)
            with pytest.raises(Died):
                list(task.flow)
            loom.clock.advance(hours=1)
    loom.work()
    assert call(loom, reader, "GET", "/import").json["data"]["status"] == status
    assert len(reader.titles()) == 6 * added_by_a_try


def test_star_of_a_removed_feed_joins_that_feed_where_it_is_followed(bring, loom, reader, origin):
    url = origin.put("/feed", rss("Tides"))
    feed_id = reader.add(url)
    loom.work()
    bring(reader, item_list(reader_item("Tides", url, "starred", guid="Tides")))
    reader("mutation($id: ID!) { removeFeed(id: $id) }", id=feed_id)
    packed = b"".join(export.packed(loom.db, reader.id))
    for user in (reader, loom.user("other@example.com")):
        feed_id = user.add(url)
        loom.work()
        assert [bring(user, packed).articles_added for _ in range(2)] == [0, 0]
        assert user.articles("starred feed { id }") == [{"starred": True, "feed": {"id": feed_id}}]
