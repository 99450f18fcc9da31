import pytest

from tests.support.loom import START
from tests.support.origin import item, rss

ADD = "mutation($input: AddFeedInput!) { addFeed(input: $input) { id } }"
UPDATE = (
    "mutation($id: ID!, $input: UpdateFeedInput!) { updateFeed(id: $id, input: $input) { id } }"
)
RENAME = """mutation($name: String!, $to: String!) {
    renameFolder(name: $name, to: $to) { name feedCount } }"""
REMOVE_FOLDER = "mutation($name: String!) { removeFolder(name: $name) }"
URL = "https://example.com/feed"


def folders(client):
    return [tuple(one.values()) for one in client("{ folders { name feedCount unreadCount } }")]


def titles(client, **wanted):
    return [feed["title"] for feed in client.feeds(**wanted)]


def part(feed, *names):
    return tuple(feed[name] for name in names)


def test_added_feed_waits_for_the_worker_and_then_has_articles(loom, reader, origin):
    channel = "<link>https://example.com/</link>"
    feed_id = reader.add(origin.put("/feed", rss("One", "Two", extra=channel)))
    shown = ("title", "status", "activity", "unreadCount", "siteUrl", "lastSuccessAt")
    assert part(reader.feed(feed_id), *shown) == ("127.0.0.1", "PENDING", "QUEUED", 0, None, None)
    assert origin.seen == []
    loom.work()
    fetched = ("Harbour Notes", "OK", "IDLE", 2, "https://example.com/", START.isoformat())
    assert part(reader.feed(feed_id), *shown) == fetched
    assert reader.refresh() == 1
    loom.work(minutes=1)
    assert [log["status"] for log in reader.feed(feed_id)["syncLogs"]] == ["SKIPPED", "SUCCESS"]
    assert sorted(reader.titles()) == ["One", "Two"]


def test_bad_feed_input_names_the_field_and_changes_nothing(reader):
    taken, feed_id = reader.add(URL), reader.add("https://example.org/feed")
    before = reader.feeds()
    for field, value, words in [
        ("url", "ftp://example.com/feed", "http:// or https://"),
        ("url", " ", "blank"),
        ("url", "https://example.com/" + "a" * 2048, "too long"),
        ("url", "https://example.com/\x00", "control character"),
        ("title", "t" * 256, "255"),
        ("folders", ["Sea", " "], "blank"),
        ("folders", ["f" * 256], "255"),
        ("folders", [f"Folder {n}" for n in range(101)], "100"),
        ("intervalMinutes", 0, "1 to 10,080"),
        ("intervalMinutes", 10_081, "1 to 10,080"),
    ]:
        given = {"url": "https://example.net/", "title": "Changed", field: value}
        for error in (
            reader.error(ADD, input=given),
            reader.error(UPDATE, id=feed_id, input=given),
        ):
            assert (error.code, error.field) == ("BAD_INPUT", field)
            assert error.message.startswith(field)
            assert words in error.message
    again = {"url": " EXAMPLE.com:443/feed#latest "}
    for error in (reader.error(ADD, input=again), reader.error(UPDATE, id=feed_id, input=again)):
        assert error.extensions == {"code": "CONFLICT", "field": "url", "feedId": taken}
    assert reader.feeds() == before


def test_typed_text_stays_text(reader):
    text = "Robert'); -- <b>%s</b> \\ :name 🐟"
    feed_id = reader.add(URL, title=f"{text}\x00\ud800", folders=[f"\x00{text}"])
    assert part(reader.feed(feed_id), "title", "folders") == (text, [text])
    assert titles(reader, folder=text, search=text) == [text]
    assert reader.update(feed_id, title="🐟" * 255)["title"] == "🐟" * 255


def test_two_spellings_by_two_users_are_one_source_and_one_request(
    loom, admin, reader, other, origin
):
    url = origin.put("/feed", rss("One"))
    reader.add(f" {url}#top ")
    other.add(url.replace("http://", "feed://"))
    loom.work()
    assert origin.paths == ["/feed"]
    assert reader.titles() == other.titles() == ["One"]
    sources = admin("{ sources { nodes { url subscriberCount } } }")["nodes"]
    assert sources == [{"url": url, "subscriberCount": 2}]
    admin.add(url)
    assert admin.titles(read=False) == ["One"]


def test_absent_field_stays_and_null_clears(reader):
    feed_id = reader.add(URL, title="Mine", folders=["Sea"], intervalMinutes=5)
    shown = ("title", "folders", "intervalMinutes", "paused")
    assert part(reader.update(feed_id), *shown) == ("Mine", ["Sea"], 5, False)
    paused = reader.update(feed_id, paused=True, url=URL)
    assert part(paused, *shown, "nextFetchAt") == ("Mine", ["Sea"], 5, True, None)
    assert reader.refresh(feed_id) == 0
    nulls = dict.fromkeys(["url", "title", "folders", "intervalMinutes", "paused"])
    assert part(reader.update(feed_id, **nulls), *shown) == ("example.com", ["Sea"], None, True)
    assert reader.update(feed_id, folders=[])["folders"] == []


def test_new_url_moves_only_the_callers_feed(loom, reader, other, origin):
    old, new = origin.put("/old", rss("Kept", "Plain")), origin.put("/new", rss("Fresh"))
    feed_id, others = reader.add(old), other.add(old)
    loom.work()
    reader.mark(reader.ids("Kept"), starred=True)
    assert part(reader.update(feed_id, url=new), "url", "status", "unreadCount") == (
        new,
        "PENDING",
        2,
    )
    loom.work()
    assert sorted(reader.titles(feedIds=[feed_id])) == ["Fresh", "Kept", "Plain"]
    assert part(other.feed(others), "url", "unreadCount") == (old, 2)


def test_reset_gives_a_broken_feed_another_try(loom, reader, origin):
    feed_id = reader.add(f"{origin.url}/feed")
    loom.work()
    assert part(reader.feed(feed_id), "status", "attempts") == ("BROKEN", 1)
    assert reader.refresh() == 0
    origin.put("/feed", rss("Back"))
    assert part(reader.reset(feed_id), "status", "attempts", "error") == ("PENDING", 0, None)
    loom.work()
    assert reader.titles() == ["Back"]


def test_feeds_are_sorted_and_filtered(loom, reader, origin):
    reader.add(origin.put("/z", rss(title="Zebra")), folders=["Land"])
    reader.add(origin.put("/Big_Cats", rss(title="Unused")), title="éland", folders=["Land"])
    reader.add(f"{origin.url}/gone", title="Albatross")
    reader.add(origin.put("/kujira", rss(title="鯨の歌")))
    loom.work()
    for wanted, found in [
        ({}, ["Albatross", "éland", "Zebra", "鯨の歌"]),
        ({"search": "ELAN"}, ["éland"]),
        ({"search": "big_cats"}, ["éland"]),
        ({"search": "の歌"}, ["鯨の歌"]),
        ({"search": "_"}, ["éland"]),
        ({"search": "%"}, []),
        ({"status": ["BROKEN", "FAILING"]}, ["Albatross"]),
        ({"status": []}, []),
        ({"folder": "Land"}, ["éland", "Zebra"]),
        ({"folder": "Land", "search": "z", "status": ["OK"]}, ["Zebra"]),
        ({"folder": "\x00"}, []),
    ]:
        assert titles(reader, **wanted) == found, wanted
        counted = reader("query($f: FeedFilter) { feeds(filter: $f) { totalCount } }", f=wanted)
        assert counted == {"totalCount": len(found)}


def test_feed_counts_in_each_of_its_folders(loom, reader, origin):
    both = reader.add(origin.put("/a", rss("A1", "A2")), folders=["Sea", "boats", "Sea "])
    reader.add(origin.put("/b", rss("B1")), folders=["Sea"])
    loom.work()
    assert reader.feed(both)["folders"] == ["boats", "Sea"]
    assert folders(reader) == [("boats", 1, 2), ("Sea", 2, 3)]
    reader.mark(reader.ids("A1"), read=True)
    assert folders(reader) == [("boats", 1, 1), ("Sea", 2, 2)]
    assert reader("{ me { unreadCount } }") == {"unreadCount": 2}
    reader.remove(both)
    assert folders(reader) == [("Sea", 1, 1)]


def test_folders_are_renamed_merged_and_removed(reader, other):
    reader.add(URL, folders=["Sea", "Boats"])
    reader.add("https://example.org/", folders=["Sea"])
    other.add(URL, folders=["Sea"])
    assert reader(RENAME, name="Sea", to="Sea") == {"name": "Sea", "feedCount": 2}
    assert reader(RENAME, name="Sea", to=" Ocean ") == {"name": "Ocean", "feedCount": 2}
    assert reader(RENAME, name="Boats", to="Ocean") == {"name": "Ocean", "feedCount": 2}
    assert folders(reader) == [("Ocean", 2, 0)]
    assert reader.error(RENAME, name="Ocean", to="").field == "to"
    assert reader.error(RENAME, name="Sea", to="Lake").code == "NOT_FOUND"
    assert reader(REMOVE_FOLDER, name="Ocean") is True
    assert reader.error(REMOVE_FOLDER, name="Ocean").code == "NOT_FOUND"
    assert (folders(reader), len(reader.feeds())) == ([], 2)
    assert folders(other) == [("Sea", 1, 0)]


def test_feeds_are_capped_for_each_user(loom, reader, other):
    loom.configure(max_feeds=1)
    feed_id = reader.add(URL)
    error = reader.error(ADD, input={"url": "https://example.org/"})
    assert (error.code, "can follow 1 feed" in error.message) == ("FORBIDDEN", True)
    assert other.add(URL)
    reader.remove(feed_id)
    assert reader.add("https://example.org/")


@pytest.mark.parametrize("is_shared", [False, True])
def test_star_outlives_its_feed_and_rejoins_it(loom, reader, other, origin, is_shared):
    url = origin.put("/feed", rss(item("Kept", text="A keeper"), "Read"))
    feed_id = reader.add(url)
    if is_shared:
        other.add(url)
    loom.work()
    kept, read = reader.ids("Kept", "Read")
    reader.mark([kept], starred=True)
    reader.mark([kept, read], read=True)
    assert reader.remove(feed_id) is True
    assert reader.feed(feed_id) is None
    assert reader.articles("id content feed { id }", search="keeper") == [
        {"id": kept, "content": "A keeper", "feed": None}
    ]
    assert (reader.titles(), reader.titles(read=False)) == (["Kept"], [])
    assert reader.articles("read feedTitle") == [{"read": True, "feedTitle": "Harbour Notes"}]
    new_id = reader.add(url)
    loom.work()
    assert int(new_id) > int(feed_id)
    assert reader.titles(feedIds=[new_id], read=False) == ["Read"]
    assert reader.articles("id", feedIds=[new_id], starred=True) == [{"id": kept}]
    assert reader.feed(new_id)["unreadCount"] == 1


def test_text_that_is_no_id_behaves_like_an_unknown_id(reader):
    reader.add(URL)
    for text in ("", "one", "-1", "1.0", "١", "9" * 19, "9" * 5000, "\x00"):
        assert reader.feed(text) is None
        assert reader("query($id: ID!) { article(id: $id) { id } }", id=text) is None
        assert reader.error(UPDATE, id=text, input={}).code == "NOT_FOUND"
        assert (reader.mark([text], read=True), reader.refresh(text)) == ([], 0)


def test_many_feeds_are_changed_and_removed_at_once(loom, reader, other, origin):
    dated = rss(item("Old", date="1 Feb 2026 08:00 GMT"), item("New", date="2 Mar 2026 08:00 GMT"))
    ids = [
        reader.add(origin.put(f"/{n}", body), folders=["A"])
        for n, body in enumerate([dated, rss()])
    ]
    spared, theirs = reader.add(origin.put("/2", rss())), other.add(f"{origin.url}/0")
    loom.work()
    update = """mutation($ids: [ID!]!, $input: UpdateFeedsInput!) {
        updateFeeds(ids: $ids, input: $input) { folders paused lastArticleAt } }"""
    remove = "mutation($ids: [ID!]!) { removeFeeds(ids: $ids) }"

    assert reader(update, ids=[*ids, theirs], input={"addFolders": ["B"], "paused": True}) == [
        {"folders": ["A", "B"], "paused": True, "lastArticleAt": date}
        for date in ("2026-03-02T08:00:00+00:00", None)
    ]
    reader(update, ids=ids[:1], input={"folders": []})
    assert [part(one, "folders", "paused") for one in reader.feeds(ids=ids[:1])] == [([], True)]
    assert reader.error(remove, ids=[spared] * 201).field == "ids"
    assert reader(remove, ids=[theirs, *ids, *ids]) == ids
    assert [one["id"] for one in reader.feeds() + other.feeds()] == [spared, theirs]


def test_many_feeds_are_told_how_long_to_keep_articles(reader, origin):
    ids = [reader.add(f"{origin.url}/{name}") for name in "ab"]
    query = """mutation($ids: [ID!]!, $input: UpdateFeedsInput!) {
        updateFeeds(ids: $ids, input: $input) { keepDays } }"""
    for given, kept in [({"keepDays": 90}, 90), ({"paused": True}, 90), ({"keepDays": None}, None)]:
        assert reader(query, ids=ids, input=given) == [{"keepDays": kept}] * 2
    assert reader.error(query, ids=ids, input={"keepDays": -1}).field == "keepDays"


def test_a_wait_is_told_for_each_feed_of_its_host(loom, reader, origin):
    url = origin.put("/feed", status=429, headers={"Retry-After": "3600"})
    reader.add(url)
    loom.work()
    reader.add(origin.put("/beside", rss()))
    waits = "{ feeds { nodes { waitsUntil } } }"
    refresh = "mutation { refresh { queued waiting } }"
    assert sorted(feed["waitsUntil"][11:16] for feed in reader(waits)["nodes"]) == [
        "12:05",
        "13:00",
    ]
    assert reader(refresh) == {"queued": 2, "waiting": 2}
    loom.clock.advance(hours=1)
    assert reader(refresh) == {"queued": 2, "waiting": 0}


def test_a_paused_feed_promises_no_try_but_to_its_other_followers(loom, reader, other, origin):
    url = origin.put("/feed", status=500)
    paused, active = reader.add(url), other.add(url)
    loom.work()
    assert "again once you resume" in reader.update(paused, paused=True)["error"]["message"]
    assert "will try again." in other.feed(active)["error"]["message"]


def test_a_view_tells_which_of_its_names_have_gone(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss()), folders=["Coast/North"])
    loom.work()
    reader.view('folder:coast OR feed:"Harbour Notes" -tag:later tide')

    def missing():
        [view] = reader("{ views { names { kind name isMissing } } }")
        assert [term["kind"] for term in view["names"]] == ["folder", "feed", "tag"]
        return [term["name"] for term in view["names"] if term["isMissing"]]

    assert missing() == []
    reader.update(feed_id, folders=[])
    assert missing() == ["coast"]
    reader.remove(feed_id)
    assert missing() == ["coast", "Harbour Notes"]
