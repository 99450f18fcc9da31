import pytest

from fetcher.jobs import extraction
from models.base.expressions import Phrase
from models.workflows import pruning
from tests.api.greader.protocol import ALL, App
from tests.support.origin import item, rss
from tests.support.pages import PROSE, web_page

TEXT = "fullText { status error content }"
FETCH = f"mutation($id: ID!) {{ fetchFullText(articleId: $id) {{ {TEXT} }} }}"
PAGE = web_page(f"<p>{PROSE}</p>", '<meta property="og:image" content="/og.png">')
READY = {"status": "READY", "error": None, "content": PROSE}


def stub(title="Tide", text="One sentence."):
    return item(title, link=f"/{title}", text=text)


def full_text(user):
    return user.articles(TEXT)[0]["fullText"]


@pytest.fixture
def article(loom, reader, origin):
    origin.put("/Tide", PAGE)
    reader.add(origin.put("/feed", rss(stub())))
    loom.work()
    return reader.ids("Tide")[0]


@pytest.fixture
def app(loom, reader):
    (app := App(loom)).log_in()
    return app


def test_it_is_fetched_once_and_shown_to_those_who_ask(loom, reader, other, admin, origin, article):
    other.add(origin.url + "/feed")
    cursors = [user("{ changes { cursor } }")["cursor"] for user in (reader, other)]
    assert full_text(reader) is None
    assert [reader(FETCH, id=article)["fullText"]["status"] for _ in range(2)] == ["PENDING"] * 2
    loom.work()
    assert (full_text(reader), full_text(other)) == (READY, None)
    [own] = reader.articles("content keptHtml imageUrl")
    assert (own["content"], PROSE in own["keptHtml"]) == ("One sentence.", True)
    assert other.articles("keptHtml") == [{"keptHtml": "<p>One sentence.</p>"}]
    changed = "query($c: String) { changes(after: $c) { articles { fullText { status } } } }"
    assert reader(changed, c=cursors[0])["articles"] == [{"fullText": {"status": "READY"}}]
    assert other(FETCH, id=article)["fullText"] == READY
    assert (origin.paths.count("/Tide"), admin.error(FETCH, id=article).code) == (1, "NOT_FOUND")


def test_search_follows_it_through_an_edit_and_the_pruning(loom, admin, reader, origin, article):
    reader(FETCH, id=article)
    loom.work()
    origin.put("/feed", rss(stub(text="Corrected.")))
    loom.work(hours=1)
    found = [reader.titles(search=word) for word in ("barnacles", "corrected", "sentence")]
    assert (found, full_text(reader)) == ([["Tide"], ["Tide"], []], READY)
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    loom.clock.advance(days=31)
    assert pruning.prune(loom.db) == 1
    with loom.db.read() as tx:
        assert tx.column(tx.having_words(Phrase("barnacles"))) == []


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((200, {}, b"%PDF-1.7"), "PDF"),
        ((200, {}, PAGE + bytes(5 * 2**20)), "larger than 5 MB"),
        ((402, {}, PAGE), "paywall"),
        ((403, {"cf-mitigated": "challenge"}, b""), "only browsers"),
        ((500, {}, b""), "HTTP 500"),
        ((302, {"Location": "http://127.0.0.9:9/"}, b""), "not a public address"),
        ((302, {"Location": "/signin?next=1"}, b""), "sign-in"),
        ((301, {"Location": "/"}, b""), "home page"),
    ],
    ids=range(8),
)
def test_a_failure_has_its_reason_and_can_be_tried_again(
    loom, reader, origin, article, reply, reason
):
    loom.configure(allowed_networks="127.0.0.1/32")
    origin.routes["/Tide"] = reply
    for path in ("/", "/signin?next=1"):
        origin.put(path, PAGE)
    reader(FETCH, id=article)
    loom.work()
    assert (full_text(reader)["status"], reason in full_text(reader)["error"]) == ("FAILED", True)
    assert reader.articles("keptHtml") == [{"keptHtml": "<p>One sentence.</p>"}]
    origin.put("/Tide", PAGE)
    reader(FETCH, id=article)
    loom.work()
    assert full_text(reader) == READY


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_page_that_takes_too_long_costs_only_itself(loom, reader, origin, article, monkeypatch):
    origin.put("/Tide", web_page(f"<p>{PROSE}</p>" * 5000))
    with monkeypatch.context() as patch:
        patch.setattr(extraction, "LONGEST_SECONDS", 0.001)
        reader(FETCH, id=article)
        loom.work()
    assert "too complex" in full_text(reader)["error"]
    origin.put("/Tide", PAGE)
    reader(FETCH, id=article)
    loom.work()
    assert full_text(reader) == READY


def test_article_without_a_link_fails_at_once(loom, reader, origin):
    reader.add(origin.put("/feed", rss("Tide")))
    loom.work()
    assert "no link" in reader(FETCH, id=reader.ids("Tide")[0])["fullText"]["error"]


def test_a_feed_that_has_it_on_gets_text_and_picture_in_one_download(
    loom, reader, other, origin, app
):
    loom.configure(og_images=True)
    origin.put("/Tide", PAGE)
    other.add(url := origin.put("/feed", rss(stub())))
    reader.add(url, fullText=True)
    loom.work()
    assert (full_text(reader), full_text(other), origin.paths.count("/Tide")) == (READY, None, 1)
    assert reader.articles("imageUrl") == [{"imageUrl": origin.url + "/og.png"}]
    assert PROSE in app.items(app.ids())[0]["summary"]["content"]


def test_a_new_follower_gets_it_for_the_newest_stored_articles(
    loom, other, origin, article, monkeypatch
):
    monkeypatch.setattr("models.articles.full_text.NEWEST_AT_ONCE", 1)
    origin.put("/feed", rss(stub("Ebb"), stub()))
    origin.put("/Ebb", PAGE)
    loom.work(hours=1)
    other.add(origin.url + "/feed", fullText=True)
    loom.work()
    assert [one["fullText"] for one in other.articles(TEXT)] == [READY, None]


@pytest.mark.parametrize("comes", [True, False])
def test_apps_wait_for_it_but_not_for_ever(loom, clock, reader, origin, app, comes):
    def seen_by_app():
        return app.titles(), app.json("unread-count")["max"]

    origin.put("/Tide", status=503, headers={"Retry-After": "60" if comes else "3600"})
    reader.add(origin.put("/feed", rss(stub())), fullText=True)
    reader.add(origin.put("/plain", rss("Plain")))
    loom.work()
    assert (seen_by_app(), sorted(reader.titles())) == ((["Plain"], 1), ["Plain", "Tide"])
    app.do("mark-all-as-read", s=ALL)
    loaded = clock.now.isoformat()
    origin.put("/Tide", PAGE)
    loom.work(minutes=1 if comes else 10)
    assert seen_by_app() == (["Tide", "Plain"], 1)
    assert (PROSE in app.items(app.ids())[0]["summary"]["content"]) is comes
    assert reader("mutation($t: DateTime) { markAllRead(upTo: $t) }", t=loaded) == 1


def test_a_page_that_forwards_is_followed(loom, reader, origin, article):
    origin.put("/Tide", b'<meta http-equiv="refresh" content="0; url=/new">Moved.')
    origin.put("/new", PAGE)
    reader(FETCH, id=article)
    loom.work()
    assert full_text(reader) == READY


def test_a_feeds_password_goes_to_its_own_pages(loom, reader, origin):
    origin.put("/Tide", lambda asked: (200 if "Authorization" in asked.headers else 401, {}, PAGE))
    reader.add(origin.put("/feed", rss(stub())).replace("//", "//me:pw@"), fullText=True)
    loom.work()
    assert full_text(reader) == READY


@pytest.mark.parametrize("is_shared", [False, True])
def test_new_headers_serve_old_articles_that_nobody_else_has(
    loom, reader, other, origin, article, is_shared
):
    origin.put("/Tide", lambda asked: (200 if "Cookie" in asked.headers else 402, {}, PAGE))
    if is_shared:
        feed = other.add(origin.url + "/feed")
        other.mark([article], starred=True)
        other.remove(feed)
    change = """mutation($id: ID!) {
        updateFeed(id: $id, input: { headers: [{ name: "Cookie", value: "a=1" }] }) { id } }"""
    reader(change, id=reader.feeds()[0]["id"])
    loom.work(seconds=1)
    reader(FETCH, id=article)
    loom.work(seconds=1)
    assert full_text(reader)["status"] == ("FAILED" if is_shared else "READY")
