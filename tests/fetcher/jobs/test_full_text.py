import re
from dataclasses import replace

import pytest

from fetcher import children
from models.base.expressions import Phrase
from models.database.tables import page_texts
from models.library.lists import selection, unread_counts
from models.workflows import pruning
from tests.api.greader.protocol import ALL, App
from tests.support.origin import item, rss
from tests.support.pages import PNG, PROSE, web_page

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


def test_it_is_shown_to_those_who_ask(loom, reader, other, admin, origin, article):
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
    assert other(changed, c=cursors[1])["articles"] == []
    assert (own["imageUrl"], other.articles("imageUrl")) == (
        origin.url + "/og.png",
        [{"imageUrl": None}],
    )
    assert (origin.paths.count("/Tide"), admin.error(FETCH, id=article).code) == (1, "NOT_FOUND")


def test_a_later_asker_gets_the_page_as_it_is_then(loom, reader, other, origin, article):
    other.add(origin.url + "/feed")
    reader.fetch_full_text(article)
    loom.work()
    origin.put("/Tide", web_page(f"<p>{PROSE} Retracted.</p>"))
    assert other.fetch_full_text(article) == "PENDING"
    loom.work()
    assert (full_text(reader), full_text(other)["content"]) == (READY, f"{PROSE} Retracted.")
    assert [user.titles(search="retracted") for user in (reader, other)] == [[], ["Tide"]]


@pytest.mark.parametrize(("status", "pages"), [(200, 1), (403, 0)])
def test_those_who_wait_together_share_one_download(loom, reader, other, origin, status, pages):
    loom.configure(host_spacing_seconds=3)
    origin.put("/Tide", PAGE, status)
    for user in (reader, other):
        user.add(origin.put("/feed", rss(stub())), fullText=True)
    for _ in range(4):
        loom.work(seconds=5)
    assert full_text(reader) == full_text(other)
    assert full_text(other)["status"] == ("READY" if pages else "FAILED")
    with loom.db.read() as tx:
        assert (origin.paths.count("/Tide"), tx.count(page_texts)) == (1, pages)


@pytest.mark.parametrize("few_hits", [0, 2000])
def test_it_counts_only_in_the_queries_of_those_who_asked(
    loom, reader, other, origin, article, monkeypatch, few_hits
):
    monkeypatch.setattr(selection, "FEW_HITS", few_hits)
    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", 0)
    other.add(origin.url + "/feed")
    with_text = {
        "barnacles": True,
        "barnacles sentence": True,
        "barna* OR is:starred": True,
        f'"{" ".join(PROSE.split()[:3])}"': True,
        "has:image": True,
        "tide -barnacles": False,
        "-barnacles": False,
    }

    def matches(user):
        found = [bool(user.titles(query=query, fold=True)) for query in with_text]
        assert [bool(view["unreadCount"]) for view in user("{ views { unreadCount } }")] == found
        unread_counts._memory.cache_clear()
        assert [bool(view["unreadCount"]) for view in user("{ views { unreadCount } }")] == found
        return found

    for user in (reader, other):
        for query in with_text:
            user.view(query)
    before = matches(reader)
    reader.fetch_full_text(article)
    loom.work()
    assert matches(reader) == list(with_text.values())
    assert matches(other) == before == [not found for found in with_text.values()]


def test_a_text_that_nobody_is_shown_is_freed(loom, reader, other, origin, article):
    other.add(origin.url + "/feed")
    reader.fetch_full_text(article)
    loom.work()
    reader.remove(reader.feeds()[0]["id"])
    loom.prune()
    with loom.db.read() as tx:
        assert (tx.count(page_texts), tx.column(tx.having_words(Phrase("barnacles")))) == (0, [])
    assert other.titles(search="sentence") == ["Tide"]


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
        patch.setattr(children, "PAGES", replace(children.PAGES, cpu_seconds=0.001))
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
    monkeypatch.setattr("models.features.full_text.full_text.NEWEST_AT_ONCE", 1)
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


@pytest.mark.parametrize("follows", ["before", "after"])
def test_what_was_read_with_a_cookie_stays_with_its_user(
    loom, reader, other, origin, article, follows
):
    def for_members(body):
        return lambda asked: (200, {}, body) if "Cookie" in asked.headers else (402, {}, b"")

    loom.configure(og_images=True)
    picture = f'<img src="{origin.put("/a.png", for_members(PNG))}">'
    origin.put("/Tide", for_members(PAGE.replace(b"</p>", b"</p>" + picture.encode(), 1)))
    if follows == "before":
        other.add(origin.url + "/feed")
    reader.update(reader.feeds()[0]["id"], headers=[{"name": "Cookie", "value": "a=1"}])
    loom.work(seconds=1)
    for user in (reader, other):
        if user is other and follows == "after":
            other.add(origin.url + "/feed")
        user.mark([article], starred=True)
        loom.work(seconds=1)
    [path] = re.findall(r'src="(/pictures/[^"]*)"', reader.articles("keptHtml")[0]["keptHtml"])
    assert (full_text(reader)["status"], full_text(other)["status"]) == ("READY", "FAILED")
    assert other.articles("keptHtml imageUrl") == [
        {"keptHtml": "<p>One sentence.</p>", "imageUrl": None}
    ]
    asked = loom.app.test_client().get(path, headers={"Authorization": f"Bearer {other.token}"})
    assert (other.titles(search="barnacles"), asked.status_code) == ([], 404)


def test_anothers_full_text_leaves_a_stars_copy_alone(loom, reader, other, origin, article):
    loom.configure(og_images=True)
    other.add(origin.url + "/feed")
    origin.put("/Tide", status=404)
    reader.mark([article], starred=True)
    loom.work()
    origin.put("/Tide", PAGE)
    other.fetch_full_text(article)
    loom.work()
    assert reader.articles("keptHtml") == [{"keptHtml": "<p>One sentence.</p>"}]


class TestRulesAndAlerts:
    """In a feed that has full text on."""

    @pytest.fixture
    def arrive(self, loom, reader, origin):
        """Makes an article arrive whose page first answers that it is busy."""
        reader.add(origin.put("/feed", rss()), fullText=True)
        loom.work()

        def arrive():
            origin.put("/Tide", status=503)
            origin.put("/feed", rss(stub()))
            loom.work(hours=1)

        return arrive

    @pytest.mark.parametrize(
        ("query", "page", "at_first", "at_last"),
        [
            ("barnacles", 200, False, True),
            ("barnacles", 404, False, False),
            ("-barnacles", 200, False, False),
            ("-barnacles", 404, False, True),
            ("sentence", 200, True, True),
            ("-title:neap", 200, True, True),
            ("barnacles OR title:tide", 200, True, True),
            ("is:unread barnacles", 200, False, True),
        ],
    )
    def test_they_act_once_the_text_cannot_change_the_match(
        self, loom, reader, origin, elsewhere, arrive, query, page, at_first, at_last
    ):
        def state():
            return bool(reader.titles(tag="hit")), len(elsewhere.seen)

        view_id = reader.view(query, addTags=["hit"])
        hook = "mutation($u: String!, $v: ID) { addWebhook(url: $u, viewId: $v) { secret } }"
        reader(hook, u=elsewhere.put("/hook"), v=view_id)
        arrive()
        assert state() == (at_first, at_first)
        origin.put("/Tide", PAGE, page)
        loom.work(minutes=2)
        assert state() == (at_last, at_last)

    def test_a_rule_that_has_acted_does_not_undo_the_users_choice(
        self, loom, reader, origin, arrive
    ):
        reader.view("tide", markRead=True)
        arrive()
        reader.mark(reader.ids("Tide"), read=False)
        origin.put("/Tide", PAGE)
        loom.work(minutes=2)
        assert (full_text(reader), reader.titles(read=False)) == (READY, ["Tide"])

    def test_a_webhook_without_a_view_posts_once(self, loom, reader, origin, elsewhere, arrive):
        reader("mutation($u: String!) { addWebhook(url: $u) { secret } }", u=elsewhere.put("/h"))
        reader.view("barnacles", markRead=True)
        arrive()
        origin.put("/Tide", PAGE)
        loom.work(minutes=2)
        assert (len(elsewhere.seen), reader.titles(read=True)) == (1, ["Tide"])

    def test_they_do_not_wait_for_a_job_that_has_expired(self, loom, reader, arrive):
        reader.view("-barnacles", markRead=True)
        arrive()
        for _ in range(2):
            loom.prune(days=3)
        assert (full_text(reader)["status"], reader.titles(read=True)) == ("FAILED", ["Tide"])
