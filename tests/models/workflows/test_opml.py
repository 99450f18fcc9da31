from xml.sax.saxutils import quoteattr

import pytest

from models.workflows.following import lists
from tests.support.origin import rss
from tests.support.workers import claim

IMPORT = """mutation($opml: String!) {
    importOpml(opml: $opml) { added existing rejected { url reason } } }"""


def opml(*rows):
    return f'<opml version="2.0"><body>{"".join(rows)}</body></opml>'


def row(url, title=""):
    return f'<outline type="rss" xmlUrl={quoteattr(url)} text={quoteattr(title)}/>'


def folder(name, *rows):
    return f"<outline text={quoteattr(name)}>{''.join(rows)}</outline>"


def listed(client):
    return [(feed["title"], feed["url"], feed["folders"]) for feed in client.feeds()]


def test_import_files_feeds_in_folders_and_twice_changes_nothing(loom, reader, origin):
    moved = origin.redirect("/old", 301, origin.put("/new", rss("One")))
    tides = origin.put("/tides", rss("Two"))
    document = opml(
        folder("Sea", row(tides, "Tides"), folder("Boats", row(moved, "Yawls"))),
        folder("Daily", row(f"{tides}#again", "Ignored")),
    )
    assert reader(IMPORT, opml=document) == {"added": 2, "existing": 0, "rejected": []}
    loom.work()
    assert listed(reader) == [
        ("Tides", tides, ["Daily", "Sea"]),
        ("Yawls", f"{origin.url}/new", ["Sea/Boats"]),
    ]
    assert sorted(reader.titles()) == ["One", "Two"]
    reader.update(reader.feeds()[0]["id"], title="Renamed", folders=[])
    before = reader.feeds()
    for again in (document, reader("{ opml }")):
        assert reader(IMPORT, opml=again) == {"added": 0, "existing": 2, "rejected": []}
    assert reader.feeds() == before


def test_each_rejected_row_has_its_reason(loom, admin):
    loom.configure(max_feeds=1)
    admin('mutation { blockDomain(domain: "example.net") { domain } }')
    reasons = {
        "ftp://example.com/feed": "http:// or https://",
        "https://exa mple.com/": "host name",
        "https://www.example.net/feed": "blocked",
        "https://example.org/one-too-many": "can follow 1 feed",
    }
    done = admin(IMPORT, opml=opml(row("example.com/feed", "t" * 300), *map(row, reasons)))
    assert (done["added"], [one["url"] for one in done["rejected"]]) == (1, list(reasons))
    for one in done["rejected"]:
        assert reasons[one["url"]] in one["reason"]
    assert listed(admin) == [("t" * 255, "https://example.com/feed", [])]


def test_feed_in_too_many_folders_is_added_to_as_many_as_fit(reader):
    document = opml(*[folder(f"F{n}", row("https://example.com/")) for n in range(102)])
    assert reader(IMPORT, opml=document) == {"added": 1, "existing": 0, "rejected": []}
    assert len(reader.feeds()[0]["folders"]) == 100


def test_document_that_is_no_opml_is_bad_input(reader):
    for document in ("", "\x00\ud800", rss("One").decode(), opml(row("example.com"))[:-12]):
        assert reader.error(IMPORT, opml=document).extensions == {
            "code": "BAD_INPUT",
            "field": "opml",
        }
    assert reader.feeds() == []


def test_export_then_import_gives_the_same_list(reader, other):
    reader.add("https://name:secret@example.com/?a=1&b=2", title='<Fish> & "Chips" 🐟')
    reader.add("https://example.org/", folders=["Sea", "Sea/Boats", "Food / Drink", "/a//b/", "海"])
    reader.add("https://bücher.example/ö", folders=["Sea/Boats"])
    whole = reader("{ opml(withSecrets: true) }")
    assert other(IMPORT, opml=whole) == {"added": 3, "existing": 0, "rejected": []}
    assert listed(other) == listed(reader)


def test_five_thousand_feeds_import_in_one_call(reader):
    rows = [row(f"https://example.com/{n}", f"Feed {n}") for n in range(5000)]
    done = reader(IMPORT, opml=opml(folder("Many", *rows)))
    assert done == {"added": 5000, "existing": 0, "rejected": []}
    assert reader("{ folders { feedCount } }") == [{"feedCount": 5000}]


def test_row_without_an_address_is_reported(reader):
    rows = (
        '<outline text="Folder" xmlUrl=""><outline text="Lost" xmlUrl=" "/>'
        '<outline xmlUrl="https://mill.example/feed"/></outline>'
        '<outline type="rss"/><outline text="Empty folder"/>'
    )
    query = "mutation($o: String!) { importOpml(opml: $o) { added rejected { url reason } } }"
    result = reader(query, o=f"<opml><body>{rows}</body></opml>")
    assert result["added"] == 1
    assert [one["reason"] for one in result["rejected"]] == [
        'The row "Lost" has no feed address: its xmlUrl is empty.',
        "A row has no feed address: its xmlUrl is empty.",
    ]


def test_a_list_in_steps_keeps_its_order_and_the_limit(loom, reader, other, origin, monkeypatch):
    monkeypatch.setattr("models.workflows.following.lists.FEEDS_AT_ONCE", 3)
    monkeypatch.setattr("models.workflows.following.lists.ARTICLES_AT_ONCE", 1)
    loom.configure(max_feeds=6)
    known = [origin.put(f"/{n}", rss(f"A{n}", f"B{n}")) for n in range(2)]
    other(IMPORT, opml=opml(*map(row, known)))
    loom.work()
    new = [f"https://{n}.test/" for n in range(6)]
    done = reader(IMPORT, opml=opml(*map(row, known + new)))
    assert (done["added"], [one["url"] for one in done["rejected"]]) == (6, new[4:])
    assert sorted(reader.titles()) == ["A0", "A1", "B0", "B1"]
    assert [claim(loom.db)[0].url for _ in range(4)] == new[:4]


def test_export_leaves_an_unfetched_feed_for_its_publisher_to_name(loom, reader, other, origin):
    reader.add(origin.put("/feed", rss()))
    other(IMPORT, opml=reader("{ opml }"))
    loom.work()
    assert [feed["title"] for feed in other.feeds()] == ["Harbour Notes"]


TOKEN = "q8Zr3Lk0Vb7Nw2Xc5Hy1"
LEFT = "mutation($opml: String!) { importOpml(opml: $opml) { added leftBehind { url reason } } }"


def test_export_holds_no_secret_unless_it_is_asked_to(loom, reader, origin):
    with_password = origin.url.replace("//", "//ada:hunter2@")
    home = rss().replace(b"<channel>", f"<channel><link>/home?key={TOKEN}</link>".encode())
    reader.add(f"{with_password}/club", title=f"{with_password}/club")
    reader.add(origin.put(f"/{TOKEN}/feed", rss()), title="Paid show", folders=["Paid"])
    reader.add(origin.put("/open", home), headers=[{"name": "Cookie", "value": "c=crumb"}])
    loom.work()
    shared, whole = reader("{ opml }"), reader("{ opml(withSecrets: true) }")
    assert [word for word in ("ada:", "hunter2", TOKEN, "Paid", "crumb") if word in shared] == []
    assert "Passwords: 1. Feeds whose address holds a token: 1." in shared
    assert [f'xmlUrl="{origin.url}/{path}"' in shared for path in ("club", "open")] == [True] * 2
    assert ("hunter2" in whole, whole.count(TOKEN), "Left out" in whole) == (True, 2, False)


def test_shared_file_tells_of_a_missing_password_and_doubles_no_feed(reader, other):
    reader.add("https://ada:hunter2@example.com/club")
    shared = reader("{ opml }")
    assert reader(LEFT, opml=shared) == {"added": 0, "leftBehind": []}
    missing = {"url": "https://example.com/club", "reason": lists.NO_PASSWORD}
    assert other(LEFT, opml=shared) == {"added": 1, "leftBehind": [missing]}


@pytest.mark.parametrize(("status", "added"), [(401, 0), (200, 1)])
def test_password_in_a_later_list_goes_to_the_feed_that_needs_it(
    loom, reader, origin, status, added
):
    url = origin.put("/club", lambda request: (status, {}, rss()))
    reader.add(url)
    loom.work()
    with_password = url.replace("//", "//ada:hunter2@")
    assert reader(LEFT, opml=opml(row(with_password)))["added"] == added
    assert {feed["url"] for feed in reader.feeds()} == {with_password, *[url] * added}


def test_filters_that_the_mutation_does_not_read_are_reported(reader):
    done = reader(LEFT, opml=opml('<outline xmlUrl="https://a.test/" blocklistRules="golf"/>'))
    assert ["filters" in left["reason"] for left in done["leftBehind"]] == [True]


def test_an_owners_word_on_privacy_decides_what_is_shared(reader):
    reader.add("https://sea.example/members/correct-horse", isPrivate=True)
    reader.add("https://sea.example/rss?sort_key=date", isPrivate=False)
    shared = reader("{ opml }")
    assert ("correct-horse" in shared, "sort_key" in shared) == (False, True)
