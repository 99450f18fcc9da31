"""Other readers' files."""

import gzip
from datetime import UTC, datetime, timedelta

import pytest

from fetcher.jobs.importing import files
from fetcher.jobs.importing.formats import archive_lines, items, json_limits, reader_items
from models.base.errors import BadInput
from models.workflows import pruning
from tests.support.loom import START
from tests.support.origin import item, rss
from tests.support.other_readers import STATE, item_list, reader_item, zipped
from tests.support.pages import PNG, PROSE, web_page

DAY = START - timedelta(days=1)
STARS = item_list(reader_item("Café", "http://dead.example/feed", "starred", date=DAY))
HEADER = b'{"type": "feedloom-archive", "format": 1}\n'
sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def test_freshrss_zip(bring, loom, reader, origin):
    url = origin.put("/feed", rss("Q&A", "Seen", "Sponsored post"))
    listed = f"""<opml xmlns:frss="https://freshrss.org/opml"><body><outline text="Sea">
        <outline text="Harbour" xmlUrl="{url}" frss:CURLOPT_COOKIE="a=b"
            frss:CURLOPT_HTTPHEADER="X-Key: 1&#10;Host: x"
            frss:filtersActionRead="intitle:/\\bsponsored/i"/>
        <outline text="Shop" type="XML+XPath" xmlUrl="{origin.url}/shop"/>
        </outline></body></opml>"""
    of_feed, of_shop = ({"streamId": "feed/7", "feedUrl": at} for at in (url, f"{origin.url}/shop"))
    star = reader_item("Q&amp;A", 7, "starred", guid="Q&amp;A", labels=["later"], origin=of_feed)
    packed = {
        "export/feed_1_7.json": item_list(
            star, reader_item("Seen", 7, "read", guid="Seen", origin=of_feed)
        ),
        "export/feed_1_8.json": item_list(
            reader_item("Soap", 8, origin=of_shop), {"title": "No item"}
        ),
        "export/starred.json": item_list(star, reader_item("Hat", 8, "starred", origin=of_shop)),
        "export/feeds.opml.xml": listed,
        "export/notes.txt": "Mine",
        "__MACOSX/export/._starred.json": b"\0\5",
    }
    report = bring(reader, zipped(packed))
    loom.work()
    assert sorted(reader.titles()) == ["Hat", "Q&A", "Seen", "Sponsored post"]
    assert sorted(reader.titles(read=True)) == ["Seen", "Sponsored post"]
    assert reader.titles(query="is:starred tag:later folder:Sea") == ["Q&A"]
    assert (origin.seen[0].headers["Cookie"], origin.seen[0].headers["X-Key"]) == ("a=b", "1")
    assert ["scrapes" in one.reason for one in report.rejected] == [True]
    for words in (
        "cannot set Host",
        "a star, a tag or a note",
        "not in the form",
        "neither OPML",
    ):
        assert [one.count for why, one in report.left_behind.items() if words in why] == [1]
    assert bring(reader, zipped(packed)).articles_added == 0


@pytest.mark.parametrize("declared", ["", 'xmlns:miniflux="https://miniflux.app/opml"'])
def test_miniflux_opml_keeps_a_disabled_feed_paused(loom, reader, origin, declared):
    row = f'xmlUrl="{origin.url}/feed" miniflux:disabled="true" miniflux:crawler="true"'
    document = f"<opml {declared}><body><outline {row}/></body></opml>"
    reader("mutation($o: String!) { importOpml(opml: $o) { added } }", o=document)
    loom.work()
    feeds = reader("{ feeds { nodes { paused fullText } } }")["nodes"]
    assert (feeds, origin.seen) == ([{"paused": True, "fullText": True}], [])


def test_star_of_a_dead_feed_is_kept_and_rejoins_it(bring, loom, reader, origin):
    url, then = f"{origin.url}/feed", START - timedelta(days=5000)
    stars = item_list(reader_item("Tides", url, link=url, date=then), id=f"{STATE}/starred")
    assert [bring(reader, stars).articles_added for _ in range(2)] == [1, 0]
    pruning.prune(loom.db)
    assert (reader.feeds(), reader.titles(starred=True)) == ([], ["Tides"])
    feed_id = reader.add(origin.put("/feed", rss(item("Tides", link=url, date=then))))
    loom.work()
    assert bring(reader, stars).articles_added == 0
    assert reader.articles("starred feed { id }") == [{"starred": True, "feed": {"id": feed_id}}]


@pytest.mark.parametrize("is_fetched", [False, True])
def test_an_imported_history_stays_until_its_user_limits_the_feed(
    bring, loom, admin, reader, origin, is_fetched
):
    admin.configure(keepPerFeed=0)
    listed = item("Old", link=origin.url, date=(long_ago := START - timedelta(400)))
    feed_id = reader.add(url := origin.put("/feed", rss(*[listed] * is_fetched, "Fetched")))
    loom.work()
    bring(reader, item_list(reader_item("Old", url, "read", link=origin.url, date=long_ago)))
    reader("mutation { markAllRead }")
    loom.prune(days=365)
    assert reader.titles() == ["Old"]
    reader.update(feed_id, keepDays=60)
    loom.prune()
    assert reader.titles() == []


def test_an_imported_star_keeps_its_page_and_pictures(bring, loom, reader, origin):
    loom.configure(og_images=True)
    picture = f'<img src="{origin.put("/a.png", PNG)}">'
    link = origin.put("/tide", web_page(f"<p>{PROSE}</p>{picture}<p>Later. {PROSE}</p>"))
    for _ in range(2):
        bring(reader, item_list(reader_item("Tide", origin.url + "/feed", "starred", link=link)))
        loom.work()
    [star] = reader.articles("keptHtml")
    assert (PROSE in star["keptHtml"], "/pictures/" in star["keptHtml"]) == (True, True)
    assert origin.paths == ["/tide", "/a.png"]


def test_feeds_filter_mutes_no_other_feed(bring, loom, reader, origin):
    def row(path, title, rule=""):
        url = origin.put(f"/{path}", rss(item(f"{path} golf", date=START - timedelta(9))))
        return f'<outline text="{title}" xmlUrl="{url}" miniflux:blockFilterEntryRules="{rule}"/>'

    def listing(*rows):
        return f"<opml><body>{''.join(rows)}</body></opml>".encode()

    bring(reader, listing(row("renamed", "Mine"), row("other", "Harbour News")))
    old = "EntryDate=max-age:7d"
    rows = (row("renamed", "News", old), row("one", "Blog", old), row("two", "blog"))
    for _ in range(2):
        assert bring(reader, listing(*rows)).left_behind == {}
    loom.work()
    assert sorted(reader.titles(read=True)) == ["one golf", "renamed golf"]
    assert len(reader("{ views { id } }")) == 2


def test_later_item_with_an_imported_ones_link_and_title_is_news(bring, loom, reader, origin):
    url = origin.put("/feed", rss(item("Status", guid="2", link=origin.url, date=START)))
    reader.add(url)
    bring(reader, item_list(reader_item("Status", url, "read", link=origin.url, date=DAY)))
    loom.work()
    assert [one["read"] for one in reader.articles()] == [False, True]


@sqlite_only
def test_file_reads_the_same_however_it_was_saved(bring, reader):
    text = STARS.decode()
    for saved in (
        text.encode("utf-8-sig"),
        text.encode("utf-16"),
        b"\r\n " + STARS + b"\r\n",
        text.removeprefix('{"items": ').removesuffix("}").encode(),
        gzip.compress(STARS),
        zipped({"Reader/starred.json": STARS, "Reader/followers.json": "{}"}),
    ):
        report = bring(reader, saved)
        assert report.articles_added + report.articles_existing == 1
    assert reader.titles() == ["Café"]


@pytest.mark.parametrize(
    ("published", "is_date"),
    [
        *((one, True) for one in (1600000000, "1600000000.5", 16 * 10**11, 16 * 10**14)),
        ("2020-09-13T14:26:40+02:00", True),
        *((one, False) for one in (0, "soon", -(10**12), "inf", [1])),
    ],
)
def test_odd_field_loses_no_star(published, is_date):
    odd = {"published": published, "crawlTimeMsec": "x", "categories": [None, f"{STATE}/starred"]}
    found = reader_items.record_of(reader_item(1984, 7, guid=12, **odd))
    assert (found.title, found.guid, found.starred) == ("1984", "12", True)
    date = datetime(2020, 9, 13, 12, 26, 40, tzinfo=UTC)
    assert found.published_at == (date if is_date else None)


@sqlite_only
def test_second_archive_in_a_file_is_reported(bring, reader):
    whole = gzip.compress(HEADER + b'{"type": "end"}\n\n')
    assert bring(reader, whole).left_behind == {}
    assert list(bring(reader, whole * 2).left_behind) == [archive_lines.AFTER_END]


def test_unreadable_item_is_named():
    assert items.records_of(reader_item("Tides", 7, alternate=5))[0].name == "Tides"


@sqlite_only
def test_bad_file_is_refused_with_its_cause(bring, reader, monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_ALLOWED", 100_000)
    monkeypatch.setattr(json_limits, "MAX_ITEM", 100_000)
    monkeypatch.setattr(archive_lines, "MAX_LINE", 100_000)
    padded = STARS + b" " * 5_000_000
    packed = zipped({"starred.json": STARS})
    version = packed.index(b"PK\1\2") + 6
    for content, words in [
        (b"", "is empty"),
        (b'{"feeds": []}', "neither an archive nor"),
        (STARS[:50], "cut off, or is not JSON"),
        (STARS.decode().encode("cp1252"), "not in UTF-8"),
        (packed[:-30], "cut off or damaged"),
        (packed[:50] + packed[90:], "cut off or damaged"),
        (packed[:version] + b"\xff" + packed[version + 1 :], "cut off or damaged"),
        (zipped({"export.zip": packed}), "unpack it first"),
        (item_list({"id": "1", "content_text": "Of a JSON Feed"}), "none of its items"),
        (HEADER.replace(b",", b",\n"), "one whole record a line"),
        (gzip.compress(STARS)[:-5], "cut off or damaged"),
        (zipped({"photo.png": "PNG"}), "neither OPML nor"),
        (zipped({"starred.json": padded}), "unpacks to over the limit"),
        (gzip.compress(padded), "unpacks to over the limit"),
        (item_list({"title": "x" * 500_000}), "has an item that is over"),
        (HEADER + b"x" * 500_000, "line, number 2, that is over"),
        (HEADER, "cut off before its end"),
        (HEADER.replace(b"1", b"2"), "later Feedloom"),
    ]:
        with pytest.raises(BadInput, match=words):
            bring(reader, content)
    assert reader.titles() == []


@pytest.mark.parametrize("fetched_by", ["nobody", "reader", "other"])
def test_star_that_freshrss_lists_twice_is_one_article(
    bring, loom, reader, other, origin, fetched_by
):
    url = origin.put("/feed", rss(item("Tides", link=origin.url, date=DAY)))
    if first := {"reader": reader, "other": other}.get(fetched_by):
        first.add(url)
        loom.work()
    star = item_list(reader_item("Tides", url, "starred", guid="Tides", link=origin.url, date=DAY))
    listed = f'<opml><body><outline xmlUrl="{url}"/></body></opml>'
    bring(reader, zipped({"feeds.opml.xml": listed, "starred.json": star, "feed_1.json": star}))
    loom.work()
    assert reader.articles("title starred") == [{"title": "Tides", "starred": True}]
