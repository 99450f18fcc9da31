from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import pytest

from tests.api.greader.protocol import ALL, LABEL, STARRED, App
from tests.support.loom import START

EDIT = "subscription/edit"


def test_feeds_folders_and_counts_are_listed(app, reader, shelf, origin):
    empty = reader.add(origin.url + "/empty", title="Void")
    assert app.json("subscription/list")["subscriptions"][0] == {
        "id": f"feed/{shelf.sea}",
        "title": "Sea",
        "categories": [{"id": LABEL + name, "label": name} for name in ("Daily", "Nature")],
        "url": origin.url + "/Sea",
        "htmlUrl": "",
    }
    assert app.json("tag/list")["tags"] == [
        {"id": STARRED},
        {"id": LABEL + "Daily", "type": "folder", "unread_count": 1},
        {"id": LABEL + "Nature", "type": "folder", "unread_count": 2},
    ]
    noon, reply = f"{int(START.timestamp())}000000", app.json("unread-count")
    counts = {r["id"]: (r["count"], r["newestItemTimestampUsec"]) for r in reply["unreadcounts"]}
    assert reply["max"] == 2
    assert counts == {
        ALL: (2, noon),
        LABEL + "Nature": (2, noon),
        LABEL + "Daily": (1, noon),
        f"feed/{shelf.sea}": (1, noon),
        f"feed/{shelf.sky}": (1, noon),
        f"feed/{empty}": (0, "0"),
    }


@pytest.mark.parametrize("kind", ["sqlite"])
def test_quickadd_gives_the_feed_or_the_cause(loom, app, reader, origin):
    loom.configure(max_feeds=1)
    first, again, *refused = [
        app.post("subscription/quickadd", quickadd=url).json
        for url in (origin.url + "/a", f"feed/{origin.url}/a", "ftp://a", origin.url + "/b")
    ]
    [feed] = reader.feeds()
    assert first == again
    assert (first["numResults"], first["streamId"]) == (1, f"feed/{feed['id']}")
    assert refused == [
        {"numResults": 0, "error": "url must start with http:// or https://."},
        {"numResults": 0, "error": "An account can follow 1 feeds. Remove one first."},
    ]


def test_feeds_are_subscribed_edited_and_removed(app, reader, origin):
    a, b = f"feed/{origin.url}/a", f"feed/{origin.url}/b"
    steps = [
        (
            {"ac": "subscribe", "s": [a, b], "t": ["A", "B"], "a": LABEL + "One"},
            {"A": ["One"], "B": ["One"]},
        ),
        ({"ac": "subscribe", "s": a, "a": LABEL + "Two"}, {"A": ["One", "Two"], "B": ["One"]}),
        (
            {"ac": "edit", "s": a, "r": LABEL + "One", "a": ["user/1/label/X/Y", LABEL + "Z"]},
            {"A": ["Two", "X/Y", "Z"], "B": ["One"]},
        ),
        ({"ac": "edit", "s": [a, b], "t": ["", "C"]}, {"A": ["Two", "X/Y", "Z"], "C": ["One"]}),
        ({"ac": "unsubscribe", "s": a}, {"C": ["One"]}),
        ({"ac": "edit", "s": b, "r": LABEL + "One"}, {"C": []}),
    ]
    for form, expected in steps:
        app.do(EDIT, **form)
        assert app.folders() == expected
        assert {feed["title"]: feed["folders"] for feed in reader.feeds()} == expected


def test_folders_are_renamed_and_removed(app, shelf):
    app.do("rename-tag", s=LABEL + "Nature", dest=LABEL + "C")
    assert app.folders() == {"Sea": ["C", "Daily"], "Sky": ["C"]}
    app.do("disable-tag", f"s={LABEL}C++")
    assert app.folders() == {"Sea": ["C", "Daily"], "Sky": ["C"]}
    app.do("disable-tag", s=[LABEL + "Gone", LABEL + "C", LABEL + "Daily"])
    assert app.folders() == {"Sea": [], "Sky": []}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_bad_edit_names_its_cause_and_changes_nothing(app, reader, shelf):
    before, sea = reader.feeds(), f"feed/{shelf.sea}"
    cases = [
        (EDIT, {"s": sea}, "ac is missing"),
        (EDIT, {"ac": "burn", "s": sea}, "ac must be"),
        (EDIT, {"ac": "unsubscribe"}, "s is missing"),
        (EDIT, {"ac": "unsubscribe", "s": shelf.sea}, "s must be a feed"),
        (EDIT, {"ac": "subscribe", "s": "feed/file:///a"}, "url must start with"),
        (EDIT, {"ac": "edit", "s": sea, "a": "Plain"}, "a must be a folder"),
        (EDIT, {"ac": "edit", "s": sea, "a": LABEL + " "}, "a must not be blank"),
        (EDIT, {"ac": "edit", "s": sea, "t": "x" * 256}, "title is 256 characters"),
        ("rename-tag", {"s": LABEL + "Daily", "dest": LABEL}, "dest must not be blank"),
        ("rename-tag", {"s": LABEL + "Gone", "dest": LABEL + "New"}, "You have no folder"),
        ("disable-tag", {"s": [LABEL + "Daily", STARRED]}, "s must be a folder"),
        ("subscription/quickadd", {}, "quickadd is missing"),
        ("subscription/import", {}, "opml cannot be read"),
    ]
    for route, form, cause in cases:
        reply = app.post(route, **form)
        assert (reply.status_code, reply.text[: len(cause)]) == (400, cause)
    assert reader.feeds() == before


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("sent_as", ["text/xml", "application/x-www-form-urlencoded", "upload"])
def test_export_imports_into_another_account(loom, app, other, shelf, sent_as):
    opml = app.get("subscription/export").data
    opml = opml.replace(b"</body>", b'<outline xmlUrl="ftp://example.com/"/></body>')
    second = App(loom)
    second.log_in("other@example.com")
    options = {"data": opml, "content_type": sent_as}
    if sent_as == "upload":
        options = {"data": {"file": (BytesIO(opml), "feeds.opml")}}
    reply = second.send("POST", "/reader/api/0/subscription/import", **options)
    assert reply.text == "OK\nSkipped ftp://example.com/: url must start with http:// or https://."
    assert second.folders() == {"Sea": ["Daily", "Nature"], "Sky": ["Nature"]}


@pytest.mark.parametrize(
    ("form", "folders"),
    [
        ({"a": LABEL + "Tech"}, ["Tech"]),
        ({"a": LABEL + "Tech", "t": "Sea"}, ["Tech"]),
        ({"a": [LABEL + "Tech", LABEL + "Work"]}, ["Tech", "Work"]),
        ({"a": LABEL + "Daily"}, ["Daily"]),
        ({"a": LABEL + "Daily", "t": "Renamed"}, ["Daily", "Nature"]),
        ({"a": LABEL + "Tech", "r": LABEL + "Daily"}, ["Nature", "Tech"]),
        ({"t": "Renamed"}, ["Daily", "Nature"]),
    ],
)
@pytest.mark.parametrize("kind", ["sqlite"])
def test_edit_that_only_adds_a_folder_moves_the_feed(app, reader, shelf, form, folders):
    app.do("subscription/edit", ac="edit", s=f"feed/{shelf.sea}", **form)
    assert reader.feed(shelf.sea)["folders"] == folders


def test_folder_edits_at_once_all_hold(app, reader, shelf):
    def edit(n):
        app.do(
            "subscription/edit",
            ac="edit",
            s=f"feed/{shelf.sky}",
            a=f"{LABEL}{n}",
            r=LABEL + "Nature",
        )

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(edit, range(8)))
    assert reader.feed(shelf.sky)["folders"] == [str(n) for n in range(8)]


def test_export_leaves_passwords_out(app, reader):
    reader.add("https://ada:hunter2@example.com/club")
    exported = app.get("subscription/export").text
    assert ("hunter2" in exported, "https://example.com/club" in exported) == (False, True)
