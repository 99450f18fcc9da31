"""Each story is the documents that one feed serves in turn."""

from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fetcher import parsing
from fetcher.polling import drafts
from models.articles.identity.fingerprints import Stored
from models.workflows.attempts import listings
from tests.support.loom import START
from tests.support.origin import item, rss

DAY = START - timedelta(days=1)
LINK = "https://harbour.test/a"


def post(title, guid=None, link=LINK, date=DAY, **more):
    return item(title, guid=guid, link=link, date=date, **more)


def episode(guid, file="a", text="Notes"):
    enclosure = f'<enclosure url="https://cdn.test/{file}.mp3?for={guid}" type="audio/mpeg"/>'
    return post("Episode", guid, None, text=text, extra=enclosure)


def numbered(n, guid=None, link=None):
    return item(f"Post {n}", guid=guid, link=link, text=f"Text {n}")


def replay(documents):
    """How many articles each document adds."""
    stored, listing, added = {}, {}, []
    for items in documents:
        document = parsing.read_document(rss(*items), "https://harbour.test/", "")
        plan = listings.plan(
            drafts.contents_of(document, 1, listing), list(stored.values()), set(listing.values())
        )
        new = dict(enumerate(plan.new.values(), len(stored) + 1))
        listing = plan.listing | dict(zip(plan.new, new, strict=True))
        for id_, draft in {**new, **plan.edited, **dict(plan.renamed)}.items():
            stored[id_] = Stored(id_, draft.fingerprint)
        keys = [(one.fingerprint.identity, one.fingerprint.ordinal) for one in stored.values()]
        assert len(set(keys)) == len(keys)
        added.append(len(new))
    return added


TWICE = [post("A", link=f"{LINK}?utm_source=one"), post("A", link=f"{LINK}?utm_source=two")]
STORIES = {
    "link and title are edited": ([[post("A", "g")], [post("B", "g", f"{LINK}2")]], [1, 0]),
    "title and date are edited": ([[post("A", "g")], [post("B", "g", date=START)]], [1, 0]),
    "a guid is given out again, and the new article is edited": (
        [
            [post("A", "g")],
            [post("B", "g", f"{LINK}2", START)],
            [post("B", "g", f"{LINK}3", START, text="More")],
            [post("A", "g")],
        ],
        [1, 1, 0, 0],
    ),
    "a guid is given out again, with no links": (
        [[post("A", "g", None, text="One")], [post("B", "g", None, START, text="Two")]],
        [1, 1],
    ),
    "title and date are edited, with no links": (
        [[post("A", "g", None, text="One")], [post("B", "g", None, START, text="One")]],
        [1, 0],
    ),
    "a token in the link rotates": (
        [[post("A", link=f"{LINK}?t={n}", text="Same")] for n in range(3)],
        [1, 0, 0],
    ),
    "a podcast gets new guids and files": ([[episode("1")], [episode("2", file="b")]], [1, 0]),
    "a podcast gets new guids and notes": ([[episode("1")], [episode("2", text="Ad")]], [1, 0]),
    "another episode of one title and date": ([[episode("1")], [episode("2", "b", "B")]], [1, 1]),
    "the same text long after it left": ([[episode("1")], [], [episode("2")]], [1, 0, 1]),
    "the same text beside the first": ([[episode("1")], [episode("2"), episode("1")]], [1, 1]),
    "an undated notice recurs": ([[item("Up", guid=g, text="Fine")] for g in "12"], [1, 1]),
    "no guid: the link decides": (
        [[post("A")], [post("B")], [post("B", link=f"{LINK}2")]],
        [1, 0, 1],
    ),
    "no link: title and date decide": (
        [
            [post("A", link=None)],
            [post("A", link=None, text="More")],
            [post("A", None, None, START)],
        ],
        [1, 0, 1],
    ),
    "title alone": ([[item("A", guid=None)], [item("A", guid=None, text="More")]], [1, 0]),
    "text alone": ([[item(text="A")], [item(text="B"), item(text="A")]], [1, 1]),
    "tracking parameters rotate": (
        [TWICE[:1], TWICE[1:], [post("A", link=f"{LINK}?p=2")]],
        [1, 0, 1],
    ),
    "the site moves to https": (
        [[post("A", link=LINK.replace("https", "http"))], [post("A")]],
        [1, 0],
    ),
    "guids rotate": ([[post("A", f"g{n}", f"{LINK}?fbclid={n}")] for n in range(3)], [1, 0, 0]),
    "a new guid beside the old one": ([[post("A", "1")], [post("A", "2"), post("A", "1")]], [1, 1]),
    "a new guid with a new date": ([[post("A", "1")], [post("A", "2", date=START)]], [1, 1]),
    "a new guid with a new title": ([[post("A", "1")], [post("B", "2")]], [1, 1]),
    "a new guid with no link": ([[post("A", "1", None)], [post("A", "2", None)]], [1, 1]),
    "an item leaves and returns": ([["A", "B"], ["B"], [], ["B", "A"]], [2, 0, 0, 0]),
    "an item is listed twice": ([["A", "A"], ["B", "A", "A"]], [1, 1]),
    "an item is listed twice, not byte for byte": (
        [TWICE, ["B", *TWICE], ["C", *TWICE[::-1]], TWICE[1:]],
        [1, 1, 1, 0],
    ),
    "one of several with one guid is edited": (
        [
            [post("B", "g", f"{LINK}2"), post("A", "g")],
            [post("B", "g", f"{LINK}2"), post("A, corrected", "g")],
        ],
        [2, 0],
    ),
}


@pytest.mark.parametrize(("documents", "added"), STORIES.values(), ids=STORIES)
def test_articles_added_by_each_document(documents, added):
    assert replay(documents) == added


@given(
    st.sampled_from([{"guid": "same"}, {"link": LINK}, {"guid": "same", "link": LINK}, {}]),
    st.lists(st.lists(st.integers(0, 9), min_size=2, max_size=5, unique=True), max_size=5),
)
def test_items_that_share_a_guid_are_each_stored_once_however_the_window_moves(shared, windows):
    added = replay([[numbered(n, **shared) for n in window] for window in windows])
    assert sum(added) == len({n for window in windows for n in window})


def test_identities_hold_in_the_database(loom, reader, origin):
    def document(turn):
        return rss(
            *(numbered(n, guid="same") for n in range(turn + 2, turn - 1, -1)),
            item("Edited", text=f"Version {turn}"),
            post("Rotating", f"guid {turn}", f"{LINK}?utm_id={turn}"),
        )

    reader.add(origin.put("/feed", document(0)))
    loom.work()
    first = {one["title"]: one["id"] for one in reader.articles()}
    reader.mark(list(first.values()), read=True)
    for turn in (1, 2, 3):
        origin.put("/feed", document(turn))
        loom.work(hours=1)
    read = {one["title"]: one for one in reader.articles("id title guid content", read=True)}
    assert {title: one["id"] for title, one in read.items()} == first
    assert (read["Edited"]["content"], read["Rotating"]["guid"]) == ("Version 3", "guid 3")
    assert reader.titles(read=False) == ["Post 5", "Post 4", "Post 3"]


def test_two_sources_may_use_the_same_guid(loom, reader, origin):
    for path in ("/a", "/b"):
        reader.add(origin.put(path, rss(item(path, guid="1"))))
    loom.work()
    origin.put("/a", rss(item("/a, edited", guid="1")))
    origin.put("/b", rss(item("/b, edited", guid="1")))
    loom.work(hours=1)
    assert sorted(reader.titles()) == ["/a, edited", "/b, edited"]


def test_guids_that_start_again_swallow_and_overwrite_nothing(loom, admin, origin):
    def posts(era, date):
        return (post(f"{era} {n}", str(n), f"{LINK}/{era}/{n}", date) for n in range(3))

    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    admin.add(origin.put("/feed", rss(*posts("Old", START - timedelta(days=99)))))
    loom.work()
    admin.mark(admin.ids("Old 1"), starred=True, read=True)
    assert loom.prune(days=31) == 2
    origin.put("/feed", rss(*posts("New", START)))
    loom.work(hours=1)
    assert admin.titles(read=False) == ["New 0", "New 1", "New 2"]
    assert admin.titles(starred=True) == ["Old 1"]


def test_episode_that_moves_to_another_host_stays_read(loom, reader, origin):
    reader.add(origin.put("/feed", rss(episode("1"))))
    loom.work()
    [marked] = reader.mark(reader.ids("Episode"), read=True)
    origin.put("/feed", rss(episode("2", file="b")))
    loom.work(hours=1)
    assert reader.articles("id read guid") == [{"id": marked["id"], "read": True, "guid": "2"}]


def test_untitled_items_that_share_a_guid_are_known_by_their_dates(loom, reader, origin):
    def publish(word):
        dates = (START - timedelta(hours=n) for n in range(2))
        items = (item(guid="g", text=f"{word} {date.hour}", date=date) for date in dates)
        return origin.put("/feed", rss(*items))

    reader.add(publish("First"))
    loom.work()
    publish("Edited")
    loom.work(hours=1)
    assert [row["content"].split()[0] for row in reader.articles("content")] == ["Edited"] * 2
