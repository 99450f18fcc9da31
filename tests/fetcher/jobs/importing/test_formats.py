"""The exports of Feedbin, Feedly, Tiny Tiny RSS, Inoreader, YouTube, and of reading lists."""

import io
import json
from datetime import UTC, datetime

import pytest

from fetcher.jobs.importing import files
from fetcher.jobs.importing.formats.reader_items import feed_title_of
from models.base.errors import BadInput
from models.workflows.archive.records import Left, SavedPage
from models.workflows.following import opml
from tests.support.other_readers import reader_item, zipped

LINK, FEED = "http://dead.example/tide", "http://dead.example/feed"
TIME = datetime(2023, 11, 14, 22, 13, 20, tzinfo=UTC)
CHANNEL = "UC" + "a-_1" * 5 + "zz"
TINY = {
    "guid": "SHA1:1",
    "title": "Q&amp;A",
    "content": "<article>Body</article>",
    "link": LINK,
    "marked": 1,
    "published": 0,
    "note": "Mine",
    "feed_title": "Notes",
    "feed_url": FEED,
    "label_cache": '[[-1026,"Sea","",""]]',
    "tag_cache": "a,b",
    "updated": "2023-11-14 22:13:20",
}
TINY_XML = "".join(f"<{name}><![CDATA[{value}]]></{name}>" for name, value in TINY.items())
FEEDLY = {
    "originId": "g",
    "title": "Q&A",
    "published": 1_700_000_000_000,
    "unread": False,
    "alternate": [{"href": LINK}],
    "summary": {"content": "Body"},
    "origin": {"streamId": f"feed/{FEED}", "title": "Notes"},
    "categories": [{"id": "user/1/category/Coast", "label": "Coast"}],
    "tags": [{"id": "user/1/tag/global.saved"}, {"id": "user/1/tag/3f", "label": "Sea"}],
}
FEEDBIN = {"id": 1, "title": "Q&A", "content": "Body", "url": LINK, "published": TIME.isoformat()}


def as_json(value):
    return json.dumps(value).encode()


def read(data):
    return list(files.records_in(io.BytesIO(data.encode() if isinstance(data, str) else data)))


@pytest.mark.parametrize(
    ("data", "tags", "notes", "is_read"),
    [
        (as_json([FEEDBIN]), [], [], False),
        (zipped({"starred.json": as_json([FEEDBIN])}), [], [], False),
        (as_json({"items": [FEEDLY]}), ["Sea"], [], True),
        (f"<articles><article>{TINY_XML}</article>".encode(), ["Sea"], ["Mine"], False),
        (
            zipped({"1.json": as_json({"articles": [TINY | {"unread": False}]})}),
            ["Sea"],
            ["Mine"],
            True,
        ),
    ],
    ids=["Feedbin", "Feedbin's ZIP", "Feedly", "Tiny Tiny RSS's XML", "Tiny Tiny RSS's ZIP"],
)
def test_stars_come_once_with_their_marks(bring, reader, data, tags, notes, is_read):
    assert [bring(reader, data).articles_added for _ in range(2)] == [1, 0]
    [star] = reader.articles(
        "title link content publishedAt read tags notes { text }", starred=True
    )
    assert datetime.fromisoformat(star.pop("publishedAt")) == TIME
    marks = {"read": is_read, "tags": tags, "notes": [{"text": text} for text in notes]}
    assert star == {"title": "Q&A", "link": LINK, "content": "Body", **marks}


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (f"<articles><article>{TINY_XML[:90]}", "cut off after 0 articles"),
        ("<articles>\n<article></title>", "damaged in line 2"),
        ("<articles><article>" + "<a/>" * 30_000, "more than 25,000 values"),
        (f'url,folder\n"{LINK}' + "x" * 200_000, "breaks off in row 2"),
        (f'url,folder\n{LINK},A\n"{LINK},B\n{LINK},C', "breaks off in row 3"),
    ],
    ids=["cut", "damaged", "crowded", "endless", "unclosed"],
)
def test_a_bad_file_is_refused_with_its_cause(data, problem):
    with pytest.raises(BadInput, match=problem):
        read(data)


def test_inoreaders_folders_are_no_tags(bring, reader):
    item = reader_item("Tide", FEED, "starred", labels=["Coast", "Later"])
    stars = as_json({"self": {"href": "https://www.inoreader.com/reader/api/0"}, "items": [item]})
    listed = f'<opml><body><outline text="Coast"><outline xmlUrl="{FEED}"/></outline></body></opml>'
    [unsure] = bring(reader, stars).left_behind.values()
    assert (unsure.examples, reader.articles("tags")) == (["Coast", "Later"], [{"tags": []}])
    for data in (zipped({"starred.json": stars, "subscriptions.xml": listed}), stars):
        assert not bring(reader, data).left_behind
        assert reader.articles("tags") == [{"tags": ["Later"]}]


@pytest.mark.parametrize("header", ["Channel Id,Channel Url,Channel Title", "Kanal-ID,URL,Titel"])
@pytest.mark.parametrize(("delimiter", "encoding"), [(",", "utf-8"), (";", "utf-16")])
def test_youtubes_channels_become_feeds(header, delimiter, encoding):
    rows = f"{header}\r\n{CHANNEL},http://www.youtube.com/channel/{CHANNEL},Café\r\n\r\nx,,Odd\r\n"
    table = rows.replace(",", delimiter).encode(encoding)
    for data in (table, zipped({"Takeout/YouTube/subscriptions.csv": table})):
        feed, left = read(data)
        assert feed.url == f"https://www.youtube.com/feeds/videos.xml?channel_id={CHANNEL}"
        assert (feed.title, left.name) == ("Café", "Odd")


POCKET_CSV = f'title,url,time_added,tags,status\n"Tide, high",{LINK},1700000000,a|b c,archive\n'
INSTAPAPER_CSV = f'URL,Title,Selection,Folder,Timestamp,Tags\n{LINK},"Tide, high",,%s,1700000000,%s'
WALLABAG = {"url": LINK, "title": "Tide, high", "content": "<p>Body</p>"}
LISTS = {
    "Pocket's CSV": (POCKET_CSV, {"tags": ["a", "b c"], "read": True}),
    "Pocket's ZIP": (zipped({"part_000000.csv": POCKET_CSV}), {"tags": ["a", "b c"], "read": True}),
    "Pocket's HTML": (
        "<!DOCTYPE html><title>Pocket Export</title><h1>Unread</h1><ul></ul><h1>Read Archive</h1>"
        f'<ul><li><a href="{LINK}" time_added="1700000000" tags="a,b c">Tide, high</a></li></ul>',
        {"tags": ["a", "b c"], "read": True},
    ),
    "Instapaper's star": (INSTAPAPER_CSV % ("Starred", "[]"), {"starred": True}),
    "Instapaper's folder": (INSTAPAPER_CSV % ("Sea", '"[""a""]"'), {"tags": ["a", "Sea"]}),
    "Instapaper's HTML": (
        "<title>Instapaper: Export</title>"
        f'<h1>Sea</h1><ol><li><a href="{LINK}">Tide, high</a></ol>',
        {"tags": ["Sea"], "saved_at": None},
    ),
    "wallabag 2": (
        as_json(
            [WALLABAG | {"is_archived": 1, "tags": ["a"], "created_at": "2023-11-14T23:13:20+0100"}]
        ),
        {"tags": ["a"], "read": True, "html": "<p>Body</p>"},
    ),
    "wallabag 1": (
        as_json([WALLABAG | {"is_read": "0", "is_fav": "1", "tags": "a, b"}]),
        {"tags": ["a", "b"], "starred": True, "html": "<p>Body</p>", "saved_at": None},
    ),
}


@pytest.mark.parametrize(("data", "fields"), LISTS.values(), ids=LISTS)
def test_reading_lists_give_saved_pages(data, fields):
    assert read(data) == [
        SavedPage(**{"url": LINK, "title": "Tide, high", "saved_at": TIME} | fields)
    ]


def test_what_a_reading_list_cannot_bring_is_reported(bring, reader):
    notes = as_json([{"url": LINK, "title": "Tide", "highlights": [{"quote": "high"}]}])
    data = zipped({"a.csv": f"{POCKET_CSV}Script,javascript:x(),1,,unread", "b.json": notes})
    assert [record.name for record in read(data) if isinstance(record, Left)] == ["Script", "Tide"]
    assert len(bring(reader, data).left_behind) == 2


@pytest.mark.parametrize(
    ("served", "title"),
    [("AC／DC news， ＆ more？", "AC/DC news, & more?"), ("你好，世界？", "你好，世界？")],
)
def test_freshrss_titles_get_their_own_signs_back(served, title):
    assert feed_title_of(served) == title


def test_freshrss_with_its_api_off_says_how_to_turn_it_on(bring, reader, origin):
    origin.put("/api/greader.php/accounts/ClientLogin", b"Service Unavailable!", 503)
    with pytest.raises(BadInput, match="Allow API access"):
        bring(reader, origin.url)


def test_selectors_and_hiding_come_from_opml_and_go_out_again(bring, loom, reader, other):
    listed = f"""<opml xmlns:miniflux="m" xmlns:frss="f"><body>
        <outline text="A" xmlUrl="{FEED}a" miniflux:scraperRules="main &gt; p"
            miniflux:hideGlobally="true"/>
        <outline text="B" xmlUrl="{FEED}b" frss:cssFullContent=".text"/>
        <outline text="C" xmlUrl="{FEED}c" miniflux:scraperRules="p["/></body></opml>"""
    [reason] = bring(reader, listed.encode()).left_behind
    assert "content selector is not a CSS selector" in reason
    opml.import_feeds(loom.db, other.id, opml.export_feeds(loom.db, reader.id).document)
    for user in (reader, other):
        feeds = user("{ feeds { nodes { contentSelector hideFromUnread fullText } } }")["nodes"]
        assert [tuple(feed.values()) for feed in feeds] == [
            *(("main > p", True, False), (".text", False, True), (None, False, False))
        ]


def test_a_row_with_only_a_sites_address_finds_its_feed(bring, loom, reader, origin):
    feed = origin.put("/feed", b"<rss><channel><item><title>Tide</title></item></channel></rss>")
    head = f'<html><link rel="alternate" type="application/rss+xml" href="{feed}"></html>'
    rows = (
        f'<outline htmlUrl="{origin.put("/", head.encode())}"/><outline type="link" url="{LINK}"/>'
    )
    listed = f"<opml><body>{rows}</body></opml>".encode()
    assert [row.url for row in bring(reader, listed).rejected] == [LINK]
    loom.work()
    assert (reader.titles(), bring(reader, listed).feeds_added) == (["Tide"], 0)


def test_miniflux_brings_selectors_and_hidden_categories(bring, reader, miniflux):
    miniflux.feed(f"{FEED}a", "A", scraper_rules="main", hide_globally=True)
    miniflux.feed(f"{FEED}b", "B", category={"title": "Loud", "hide_globally": True})
    miniflux.feed(f"{FEED}c", "C", scraper_rules="", hide_globally=False)
    reader.add(f"{FEED}a", title="A")  # which takes the settings that it lacks
    assert not bring(reader, miniflux.url).left_behind
    feeds = reader("{ feeds { nodes { contentSelector hideFromUnread } } }")["nodes"]
    assert [tuple(feed.values()) for feed in feeds] == [("main", True), (None, True), (None, False)]
