"""Articles on several pages, feeds' selectors, and what a star says that it keeps."""

import re
from dataclasses import replace

import pytest

from fetcher.jobs import full_text
from tests.fetcher.jobs.importing.test_archive import call
from tests.support.origin import item, rss
from tests.support.pages import PROSE, web_page

UPDATE = (
    "mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { id } }"
)
PAGE = web_page(f'<p>{PROSE}</p></article><aside class="box">Puffins nest here.</aside>')


@pytest.fixture
def feed(origin):
    return origin.put("/feed", rss(item("Tide", link="/tide/1", text="Teaser.")))


def text(user):
    return user.articles("fullText { status error content html }")[0]["fullText"]


def put_pages(origin, count):
    for n in range(1, count + 1):
        link = f'<a rel="next" href="/tide/{n + 1}">Next</a>' if n < count else ""
        origin.put(f"/tide/{n}", web_page(f"<p>Part {n}. {PROSE}</p><nav>{link}</nav>"))


@pytest.mark.parametrize(
    ("count", "second", "read", "goes_on"),
    [
        (3, None, 3, False),
        (12, None, 10, True),
        (4, (b"", 404), 1, True),
        (4, (web_page(f"<p>Part 2. {PROSE}</p>").replace(b"Tide", b"Wall"), 200), 1, False),
    ],
)
def test_pages_are_read_as_far_as_they_go(loom, reader, origin, feed, count, second, read, goes_on):
    put_pages(origin, count)
    if second:
        origin.put("/tide/2", *second)
    reader.add(feed, fullText=True)
    loom.work()
    found = text(reader)
    assert re.findall(r"Part (\d+)", found["content"]) == [str(n + 1) for n in range(read)]
    assert (f'{origin.url}/tide/{read + 1}"' in found["html"]) is goes_on


def test_a_busy_later_page_is_waited_for(loom, reader, origin, feed):
    put_pages(origin, 2)
    origin.put("/tide/2", b"", 503)
    reader.add(feed, fullText=True)
    loom.work()
    assert text(reader)["status"] == "PENDING"
    put_pages(origin, 2)
    loom.work(minutes=2)
    assert "Part 2" in text(reader)["content"]


def test_a_selector_changes_only_its_own_users_text(loom, reader, other, admin, origin, feed):
    origin.put("/tide/1", PAGE)
    for user, selector in ((reader, ".box"), (other, None), (admin, ".none")):
        user.add(feed, fullText=True, contentSelector=selector)
    loom.work()
    assert [text(user)["content"] for user in (reader, other)] == ["Puffins nest here.", PROSE]
    assert text(admin)["error"] == "The feed's content selector matches nothing on the page."
    assert [user.titles(search="puffins") for user in (reader, other)] == [["Tide"], []]


def test_asking_again_uses_a_new_selector_and_loses_no_text(loom, reader, origin, feed):
    origin.put("/tide/1", PAGE)
    feed_id = reader.add(feed, fullText=True)
    loom.work()
    for selector, status, words in (
        (".box", "READY", "Puffins"),
        (".none", "FAILED", "Puffins"),
        (None, "READY", "barnacles"),
    ):
        reader.update(feed_id, contentSelector=selector)
        assert reader.fetch_full_text(*reader.ids("Tide")) == "PENDING"
        loom.work()
        assert text(reader)["status"] == status
        assert words in reader.articles("keptHtml")[0]["keptHtml"]
    assert reader.fetch_full_text(*reader.ids("Tide")) == "READY"
    refusal = reader.error(UPDATE, id=feed_id, input={"contentSelector": "p >"})
    assert (refusal.code, "character 4" in str(refusal)) == ("BAD_INPUT", True)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_a_costly_selector_is_stopped(loom, reader, origin, feed, monkeypatch):
    monkeypatch.setattr(full_text, "SELECTORS", replace(full_text.SELECTORS, cpu_seconds=0.1))
    origin.put("/tide/1", web_page("<p>a</p>" * 20_000))
    reader.add(feed, fullText=True, contentSelector="p ~ p ~ p ~ p")
    loom.work()
    assert "takes too long" in text(reader)["error"]


@pytest.mark.parametrize(
    ("status", "kept", "words"), [(200, "KEPT", PROSE), (404, "FAILED", "Teaser")]
)
def test_a_star_tells_whether_it_has_its_page(loom, reader, origin, feed, status, kept, words):
    def star(words):
        [article] = reader.articles("keptStatus keptHtml")
        assert words in article["keptHtml"]
        return article["keptStatus"]

    loom.configure(og_images=True)
    origin.put("/tide/1", PAGE, status)
    reader.add(feed)
    loom.work()
    assert star("Teaser") is None
    reader.mark(reader.ids("Tide"), starred=True)
    assert star("Teaser") == "PENDING"
    loom.work()
    assert star(words) == kept


def test_a_star_keeps_a_diagram_that_can_do_no_harm(loom, reader, origin, feed):
    loom.configure(og_images=True)
    drawing = b"""<?xml version="1.0"?><!-- By hand --><svg onload="harm()"><script>harm()</script>
        <style>@import url(/harm); text { fill: red }</style><image href="/harm"/>
        <a href="javascript:harm()"><text>Ebb</text></a></svg>"""
    origin.put("/flow.svg", drawing)
    origin.put("/page.svg", b"<html><svg><text>Not found</text></svg></html>")
    origin.put("/tide/1", web_page(f'<p>{PROSE}</p><img src="/flow.svg"><img src="/page.svg">'))
    reader.add(feed)
    loom.work()
    reader.mark(reader.ids("Tide"), starred=True)
    loom.work()
    [path] = re.findall(r'"(/pictures/[^"]*)', reader.articles("keptHtml")[0]["keptHtml"])
    kept = call(loom, reader, "GET", path)
    assert (kept.mimetype, b"harm" in kept.data) == ("image/svg+xml", False)
    assert (b">Ebb<" in kept.data, b"fill: red" in kept.data) == (True, True)
    assert "sandbox" in kept.headers["Content-Security-Policy"]
