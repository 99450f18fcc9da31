from datetime import timedelta

import pytest

from models.workflows import pruning
from tests.support.loom import START
from tests.support.origin import item, rss

TAGS = "{ tags { name articleCount } }"
RENAME = "mutation($name: String!, $to: String!) { renameTag(name: $name, to: $to) { name } }"


@pytest.fixture
def url(origin):
    old = START - timedelta(days=90)
    return origin.put("/feed", rss(*(item(name, link=f"/{name}", date=old) for name in "ABC")))


@pytest.fixture
def feed(loom, reader, other, url):
    other.add(url)
    feed = reader.add(url)
    loom.work()
    return feed


def counts(client):
    return {one["name"]: one["articleCount"] for one in client(TAGS)}


def test_tags_are_their_owners_and_match_in_any_case(reader, other, feed):
    a, b = reader.ids("A", "B")
    cursor = reader("{ changes { cursor } }")["cursor"]
    assert reader.tag([a], add=[" Später ", "SPÄTER", "art"]) == [["art", "Später"]]
    assert reader.tag([a, b, "999"], add=["später"], remove=["ART"]) == [["Später"], ["Später"]]
    assert (counts(reader), counts(other)) == ({"Später": 2}, {})
    assert (sorted(reader.titles(tag="SPÄTER")), other.titles(tag="Später")) == (["A", "B"], [])
    assert [one["tags"] for one in other.articles("tags")] == [[], [], []]
    changed = reader("query($c: String) { changes(after: $c) { articles { id } } }", c=cursor)
    assert {one["id"] for one in changed["articles"]} == {a, b}


def test_renaming_merges_and_can_change_the_case(reader, feed):
    a, b = reader.ids("A", "B")
    reader.tag([a], add=["one", "two"])
    reader.tag([b], add=["one"])
    assert reader(RENAME, name="one", to="TWO") == {"name": "two"}
    assert reader(RENAME, name="two", to="Two") == {"name": "Two"}
    assert counts(reader) == {"Two": 2}
    assert reader('mutation { removeTag(name: "two") }')
    assert reader.error(RENAME, name="two", to="x").code == "NOT_FOUND"


def test_a_refused_change_changes_nothing(reader, feed):
    a, b = reader.ids("A", "B")
    reader.tag([a], add=[f"tag {n}" for n in range(50)])
    query = "mutation($ids: [ID!]!, $add: [String!]) { tagArticles(ids: $ids, add: $add) { id } }"
    for names in (["one more"], [" "], ["x" * 256], [str(n) for n in range(51)]):
        assert reader.error(query, ids=[b, a], add=names).field == "add"
    assert len(counts(reader)) == 50


def test_a_tag_spares_its_article_from_pruning(loom, admin, reader, feed):
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    reader.tag(reader.ids("A"), add=["keep"])
    assert loom.prune(days=31) == 2
    reader.tag(reader.ids("A"), remove=["keep"])
    assert pruning.prune(loom.db) == 1


def test_a_tag_outlives_its_feed_and_returns_to_it(loom, reader, url, feed):
    a, b = reader.ids("A", "B")
    reader.tag([a, b], add=["keep"])
    reader.mark([a], starred=True, read=True)
    reader.remove(feed)
    reader.mark([a], starred=False)
    assert (sorted(reader.titles()), reader.titles(tag="keep", read=False)) == (["A", "B"], ["B"])
    assert reader.tag([b], remove=["keep"]) == [[]]
    assert reader.titles() == ["A"]
    assert reader.tag([b], add=["undo"]) == [["undo"]]
    again = reader.add(url)
    loom.work()
    assert sorted(reader.titles(feedIds=[again])) == ["A", "B", "C"]
    assert (reader.feed(again)["unreadCount"], counts(reader)) == (2, {"keep": 1, "undo": 1})


def test_merged_feeds_keep_the_tags_of_both(loom, reader, origin):
    body = rss(item("A", link="https://example.org/a"))
    kept, moved = (reader.add(origin.put(path, body)) for path in ("/new", "/old"))
    loom.work()
    for feed_id, name in ((kept, "one"), (moved, "two")):
        reader.tag([reader.articles(feedIds=[feed_id])[0]["id"]], add=[name])
    origin.put("/old", b"", 301, {"Location": f"{origin.url}/new"})
    loom.work(hours=1)
    assert reader.articles("tags") == [{"tags": ["one", "two"]}]
    assert counts(reader) == {"one": 1, "two": 1}


def test_an_edit_that_another_user_fetches_takes_no_text_from_a_kept_article(
    loom, reader, other, origin
):
    other.add(url := origin.put("/feed", rss(item("Tide", text="Barnacles"))))
    feed_id = reader.add(url)
    loom.work()
    reader.tag(reader.ids("Tide"), add=["later"])
    reader.remove(feed_id)
    for text in ("Withdrawn", "Still withdrawn"):
        origin.put("/feed", rss(item("Tide", text=text)))
        loom.work(hours=1)
    loom.prune(days=1)
    [kept] = reader.articles("keptHtml", search="barnacles")
    assert ("Barnacles" in kept["keptHtml"], other.titles(search="barnacles")) == (True, [])
