"""Lists and saved pages, in and out of files."""

import json
from xml.sax.saxutils import quoteattr

import pytest

from models.workflows.archive import export
from tests.support.lists import news, reading_of
from tests.support.other_readers import item_list, reader_item
from tests.support.pages import PNG, PROSE, web_page

TITLES = ["The second of the posts", "The first of the posts"]


def account(user):
    shown = user.articles("id title read tags keptHtml feed { title kind selectors { item } }")
    for article in shown:
        article["keptHtml"] = article["keptHtml"].replace(
            f"/pictures/{article.pop('id')}/", "/pictures/"
        )
    return sorted(shown, key=str), user("{ views { unreadCount } }")


def test_an_archive_and_opml_carry_every_kind(loom, reader, other, admin, origin, bring):
    loom.configure(og_images=True)
    url = origin.put("/news", news(TITLES))
    for n in ("first", "last"):
        reader.add(url, title=n, kind="PAGE", selectors={"item": f"article:{n}-of-type"})
    reader.add(origin.put("/api", b'[{"title": "From JSON"}]'), kind="JSON")
    picture = f'<img src="{origin.put("/a.png", PNG)}">'
    page = origin.put("/tide", web_page(f"<p>{PROSE}</p>{picture}<p>Later. {PROSE}</p>"))
    reader.save(page, tags=["later"])
    loom.work()
    reader.view("feed:last")
    reader.mark(reader.ids(TITLES[0]), read=True)
    archive, before = b"".join(export.packed(loom.db, reader.id)), account(reader)
    assert "/pictures/" in str(before)
    origin.put("/tide", status=404)

    for user in (other, other, reader):
        assert not bring(user, archive).left_behind
        loom.work()
        user.save(page)
        assert account(user) == before
    bring(admin, reader("{ opml }").encode())
    readings = [sorted(str(reading_of(u, f["id"])) for f in u.feeds()) for u in (admin, reader)]
    assert readings[0] == readings[1][:3]


def outline(kind, url, **paths):
    rest = " ".join(f"frss:{name}={quoteattr(path)}" for name, path in paths.items())
    row = f'<outline text="Scraped" type="{kind}" xmlUrl="{url}" {rest}/>'
    return f'<opml xmlns:frss="https://freshrss.org/opml"><body>{row}</body></opml>'.encode()


def test_a_page_that_freshrss_scraped_comes_with_its_history(loom, reader, origin, bring):
    url = origin.put("/news", news(TITLES))
    paths = {
        "xPathItem": "//article",
        "xPathItemTitle": "h2",
        "xPathItemUri": "descendant::a/@href",
    }
    bring(reader, outline("HTML+XPath", url, **paths))
    seen = reader_item(TITLES[1], 7, "read", guid="urn:sha1:1", origin={"feedUrl": url})
    bring(reader, item_list(seen | {"alternate": [{"href": f"{origin.url}/posts/1"}]}))
    loom.work()
    assert {a["title"]: a["read"] for a in reader.articles()} == {TITLES[0]: False, TITLES[1]: True}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_freshrss_dotted_paths(loom, reader, origin, bring):
    reply = {"the-data": {"rows": [{"names": ["One"], "id": 7}]}}
    url = origin.put("/api", json.dumps(reply).encode())
    paths = {
        "jsonItem": "the-data.rows",
        "jsonItemTitle": "names[0]",
        "jsonItemUri": '"/p?a&n=" & id',
    }
    bring(reader, outline("JSON+DotNotation", url, **paths))
    loom.work()
    assert reader.articles("title link") == [{"title": "One", "link": f"{origin.url}/p?a&n=7"}]
    for kind, words in (("XML+XPath", "FreshRSS scrapes"), ("HTML+XPath", "character 5")):
        [row] = bring(reader, outline(kind, url, xPathItem="//a[")).rejected
        assert words in row.reason


def test_a_list_of_saved_pages_is_fetched_once_and_keeps_its_titles(loom, reader, origin, bring):
    loom.configure(og_images=True)
    urls = [origin.put(f"/{n}", web_page(f"<p>{PROSE}</p>")) for n in range(3)]
    reader.save(urls[0])
    rows = [
        f",{urls[0]}/,1700000000,a|b,unread",
        f"Mine,{urls[1]},1700000001,,archive",
        f",{urls[2]},1700000002,,unread",
    ]
    pocket = "\n".join(
        ["title,url,time_added,tags,status", *rows, "None,about:blank,1,,unread"]
    ).encode()
    reports = [bring(reader, data) for data in (pocket, pocket.replace(b"Mine", b"Renamed"))]
    loom.work()
    assert [report.articles_added for report in reports] == [2, 0]
    assert [
        (a["title"], a["read"], a["tags"])
        for a in reader.articles("title read tags", search="barnacles")
    ] == [
        ("Tide", False, ["a", "b"]),
        ("Tide", False, []),
        ("Mine", True, []),
    ]
    assert (sorted(origin.paths), len(reader.feeds())) == (["/0", "/1", "/2"], 1)
