import json

import pytest

from fetcher import children
from fetcher.children import Lane
from tests.support.lists import DISCOVER, LOOK, news, reading_of
from tests.support.origin import item, rss

TITLES = ["The third of the posts", "The second of the posts", "The first of the posts"]
REDESIGN = '<li class="row"><a href="/posts/{n}">{title}, in short</a> 2026-01-0{n}</li>'


def discover(loom, user, url, **more):
    started = user(DISCOVER, url=url, **more)
    loom.work()
    return user(LOOK, id=started["id"])


def test_a_page_is_followed_breaks_and_is_mended_with_no_loss_or_repeat(loom, reader, origin):
    url = origin.put("/news", news(TITLES[1:]))
    feed = reader.add(url, kind="PAGE")
    loom.work()
    assert reading_of(reader, feed) == (
        "PAGE",
        {"item": "article", "title": "h2 a", "link": "h2 a"},
    )
    reader.mark(reader.ids(TITLES[2]), read=True)

    origin.put("/news", news(TITLES, REDESIGN))
    loom.work(hours=2)
    assert "layout has changed" in reader.feed(feed)["error"]["message"]
    [found] = discover(loom, reader, url, kind="PAGE")["candidates"]
    reader.update(feed, selectors=found["selectors"])
    loom.work()
    assert reader.feed(feed)["status"] == "OK"
    assert {a["title"]: a["read"] for a in reader.articles()} == {
        f"{TITLES[0]}, in short": False,
        TITLES[1]: False,
        TITLES[2]: True,
    }


@pytest.mark.parametrize("feed_kind", ["PAGE", "JSON"])
def test_another_spelling_of_the_links_repeats_nothing(loom, reader, origin, feed_kind):
    def publish(link, name="title"):
        rows = [{name: title, "url": link.format(n=n)} for n, title in enumerate(TITLES)]
        row = f'<article class="{name}"><h2><a href="{link}">{{title}}</a></h2></article>'
        return origin.put(
            "/news", json.dumps(rows).encode() if feed_kind == "JSON" else news(TITLES, row)
        )

    feed = reader.add(publish("/posts/{n}"), kind=feed_kind)
    loom.work()
    before = reader.articles("id")
    for link in ("/posts/{n}/?utm_source=home", "/posts/{n}/index.html"):
        publish(link)
        loom.work(hours=2)
    publish("/posts/{n}/", "name")
    reader.update(feed, selectors={"item": "@" if feed_kind == "JSON" else ".name"})
    loom.work()
    assert (len(before), reader.articles("id"), reader.feed(feed)["status"]) == (3, before, "OK")


def test_times_and_counters_change_nothing_for_a_client(loom, reader, origin):
    template = '<article><h2><a href="/posts/{n}">{title}</a></h2><p>%s</p></article>'
    reader.add(origin.put("/news", news(TITLES, template % "3 hours ago, 2 comments")), kind="PAGE")
    loom.work()
    before, cursor = reader.articles("id publishedAt html"), reader("{ changes { cursor } }")
    assert before[0]["publishedAt"].startswith("2026-03-10T09:00")
    origin.put("/news", news(TITLES, template % "1 day ago, 40 comments"))
    loom.work(days=1)
    changes = "query($cursor: String) { changes(after: $cursor) { articles { id } } }"
    assert len(origin.paths) == 2
    assert (reader(changes, **cursor), reader.articles("id publishedAt html")) == (
        {"articles": []},
        before,
    )


def test_each_reading_of_an_address_is_a_feed_of_its_own(loom, reader, other, origin):
    url = origin.put("/news", news(TITLES))
    feeds = [
        reader.add(url, kind="PAGE", selectors={"item": f"article:{n}-of-type"})
        for n in ("first", "last")
    ]
    found = other.add(url, kind="PAGE")
    loom.work()
    assert [reader.titles(feedIds=[feed]) for feed in feeds] == [TITLES[:1], TITLES[2:]]
    assert other.titles() == TITLES
    add = "mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }"
    for selectors in (None, reading_of(other, found)[1]):
        error = other.error(add, input={"url": url, "kind": "PAGE", "selectors": selectors})
        assert (error.code, error.extensions["feedId"]) == ("CONFLICT", found)
    reader.add(url, kind="PAGE")
    loom.work()
    assert len(reader.titles(search="second")) == 1


def test_json_is_read_with_its_key_which_a_preview_can_borrow(loom, reader, other, origin):
    posts = {"data": [{"name": "One", "url": "/1", "note": "Text"}]}
    url = origin.put("/api", json.dumps(posts).encode())
    feed = reader.add(url, kind="JSON", headers=[{"name": "X-Key", "value": "secret"}])
    loom.work()
    assert reader.articles("title link") == [{"title": "One", "link": f"{origin.url}/1"}]
    selectors = {"item": "data", "content": "note"}
    found = discover(loom, reader, url, kind="JSON", selectors=selectors, feedId=feed)
    assert found["candidates"][0]["items"] == [{"title": "One", "excerpt": "Text"}]
    assert [request.headers["X-Key"] for request in origin.seen] == ["secret"] * 2
    assert other.error(DISCOVER, url=url, kind="JSON", feedId=feed).code == "NOT_FOUND"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_search_for_feeds_tells_what_else_an_address_is(loom, reader, origin):
    article = b'<html><meta property="og:type" content="article"><p>Words.'
    bodies = {"/news": news(TITLES), "/api": b'{"a": 1}', "/post": article, "/feed": rss(item("A"))}
    found = [discover(loom, reader, origin.put(path, body)) for path, body in bodies.items()]
    assert [(each["status"], each["listKind"], each["isArticle"]) for each in found] == [
        ("FAILED", "PAGE", False),
        ("FAILED", "JSON", False),
        ("FAILED", "PAGE", True),
        ("READY", None, False),
    ]


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("feed_kind", "selectors", "field", "words"),
    [
        ("PAGE", {"item": "li >> a"}, "selectors.item", "character 5"),
        ("PAGE", {"item": "li", "date": "time:soon"}, "selectors.date", 'character 5: ":soon"'),
        (
            "PAGE",
            {"item": "//li[@a=]"},
            "selectors.item",
            "XPath that Feedloom can use. See character 9",
        ),
        ("PAGE", {"item": " "}, "selectors.item", "blank"),
        ("PAGE", {"item": "a" * 501}, "selectors.item", "limit is 500"),
        ("JSON", {"item": "a.b[", "title": "t"}, "selectors.item", "ends too soon"),
        ("JSON", {"item": "a", "title": "t.#"}, "selectors.title", "character 3"),
        ("JSON", {"item": "a", "link": "b.upper(@)"}, "selectors.link", "character 3"),
        ("JSON", {"item": "(" * 499}, "selectors.item", "too "),
        ("FEED", {"item": "a"}, "selectors", "PAGE or JSON"),
        ("SAVED", None, "kind", "savePage"),
    ],
)
def test_bad_selectors_are_refused_with_their_place(reader, feed_kind, selectors, field, words):
    wanted = {"url": "https://example.com/", "kind": feed_kind, "selectors": selectors}
    add = "mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }"
    for error in (reader.error(add, input=wanted), reader.error(DISCOVER, **wanted)):
        assert (error.code, error.field) == ("BAD_INPUT", field)
        assert words in error.message


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    "selectors",
    [
        {"kind": "JSON", "selectors": {"item": "[@,@][]|" * 50 + "@"}},
        {
            "kind": "PAGE",
            "selectors": {"item": "//*[" * 12 + "1" + "]" * 12 + "[//*[//*[//*[//x]]]]"},
        },
    ],
    ids=["JSON", "XPath"],
)
def test_a_costly_selector_is_cut_off(loom, reader, origin, monkeypatch, selectors):
    monkeypatch.setattr(children, "LISTS", Lane(1, 1, 5, 0, memory_mb=200))
    body = b"[1]" if selectors["kind"] == "JSON" else b"<html>" + b"<p>a</p>" * 2000
    feed = reader.add(origin.put("/list", body), **selectors)
    loom.work()
    assert reader.feed(feed)["error"]["code"] == "TOO_LARGE"


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("link", ["/t?n={n}&sid=%s", "/t?s=%s&n={n}", "/t;jsessionid=%s?n={n}"])
def test_a_visits_token_in_the_links_repeats_nothing(loom, reader, origin, link):
    def publish(token):
        menu = "".join(f'<a href="/{name}{link[2:] % token}">{name}</a>' for name in ("faq", "me"))
        row = f'<article><h2><a href="{link % token}">{{title}}</a></h2></article>'
        page = news(TITLES, row).replace(b"<article>", f"<nav>{menu}</nav><article>".encode(), 1)
        return origin.put("/news", page)

    reader.add(publish("a1" * 16), kind="PAGE")
    loom.work()
    publish("b2" * 16)
    loom.work(days=1)
    links = [article["link"] for article in reader.articles("link")]
    assert (len(origin.paths), sorted(links)) == (2, [f"{origin.url}/t?n={n}" for n in (1, 2, 3)])
