import random
from datetime import timedelta

import pytest

from models.articles import resemblance, stories
from models.database.tables import story_keys
from models.workflows import pruning
from tests.support.loom import START
from tests.support.origin import item, rss

LINK = "https://www.example.org/news/storm/"


def prose(seed, words=120):
    jitter = random.Random(seed)
    return " ".join("".join(jitter.choices("abdefghiklmnoprstu", k=5)) for _ in range(words))


TEXT, FOOTER = prose("storm"), prose("footer", 30)


@pytest.mark.parametrize(
    ("link", "is_same"),
    [
        ("http://Example.org/news/storm", True),
        (f"{LINK}?utm_source=x&fbclid=1#comments", True),
        (f"{LINK}?page=2", False),
        (f"{LINK}#/2", False),
        (LINK.replace("storm", "Storm"), False),
    ],
)
def test_links(link, is_same):
    assert (resemblance.page_of(link) == resemblance.page_of(LINK)) is is_same


@pytest.mark.parametrize("link", [None, "https://example.org", "https://example.org/en/?utm_x=1"])
def test_a_front_page_proves_nothing(link):
    assert resemblance.keys_of(link, "Weekly update").every() == []


CHINESE = "".join(chr(0x4E00 + n * 7) for n in range(120))


@pytest.mark.parametrize(
    ("one", "other", "are_copies"),
    [
        (TEXT, f"{TEXT} {FOOTER}", True),
        (TEXT, f"First published by The Post. {TEXT.upper()}", True),
        (TEXT, TEXT.replace(TEXT.split()[60], "typo"), True),
        (f"{TEXT} Read more at ours", f"{TEXT} {FOOTER}", True),
        (CHINESE, f"{CHINESE}。转载", True),
        (f"{TEXT} version 1.2 {FOOTER}", f"{TEXT} version 1.3 {FOOTER}", False),
        (f"{prose(1, 12)} {TEXT} {FOOTER}", f"{prose(2, 12)} {TEXT} {FOOTER}", False),
        (f"{TEXT} {prose(1, 40)}", f"{TEXT} {prose(2, 40)}", False),
        (TEXT, f"{TEXT} {prose('comment', 200)}", False),
        ("Listen to this week's episode", "Listen to this week's episode", False),
    ],
    ids=range(10),
)
def test_texts(one, other, are_copies):
    keys = [set(resemblance.keys_of(None, text).text) for text in (one, other)]
    assert bool(keys[0] & keys[1] and resemblance.are_copies(one, other)) is are_copies


@pytest.fixture
def publish(loom, origin):
    """Each call is a feed that arrives a minute after the last."""

    def publish(client, *items, **more):
        feed_id = client.add(origin.put(f"/{len(origin.routes)}", rss(*items)), **more)
        loom.work(minutes=1)
        return feed_id

    return publish


@pytest.fixture
def three(publish, reader):
    return [
        publish(reader, item("First", link=LINK, text=TEXT), "Other", folders=["News"]),
        publish(reader, item("Second", link=f"{LINK}?utm_medium=rss"), folders=["News/World"]),
        publish(reader, item("Third", link="/own", text=f"{TEXT} {FOOTER}"), folders=["News"]),
    ]


def folded(client, **wanted):
    found = client.articles("title copies { title }", first=1, fold=True, **wanted)
    total = "query($f: ArticleFilter) { articles(filter: $f) { totalCount } }"
    assert client(total, f={"fold": True, **wanted})["totalCount"] == len(found)
    return {one["title"]: [copy["title"] for copy in one["copies"]] for one in found}


PAYWALL = (
    "This post is for paying subscribers only. Subscribe now to keep reading, and get seven days"
    " of free access to the full archives. Already a member? Sign in."
)


@pytest.mark.parametrize(
    ("titles", "stories_shown"),
    [
        (("Cats win the cup", "The rates fall"), 2),
        (("Cats win the cup", "Cup goes to Cats"), 1),
        (("Our archives open", "Good news"), 1),
    ],
)
def test_a_short_text_has_to_bear_on_a_title(reader, publish, titles, stories_shown):
    for title in titles:
        publish(reader, item(title, text=PAYWALL))
    assert len(folded(reader)) == stories_shown


def test_a_list_shows_the_first_copy_that_it_has(reader, three):
    assert folded(reader) == {"First": ["Second", "Third"], "Other": []}
    assert len(reader.titles()) == 4
    assert folded(reader, feedIds=three[1:]) == {"Second": ["First", "Third"]}
    assert list(folded(reader, query="third OR other")) == ["Third", "Other"]
    reader.mark(reader.ids("First"), read=True)
    assert list(folded(reader, read=False)) == ["Second", "Other"]
    within = reader("{ feeds { nodes { articles(filter: {fold: true}) { totalCount } } } }")
    assert sum(feed["articles"]["totalCount"] for feed in within["nodes"]) == 4
    reader.remove(three[0])
    assert folded(reader) == {"Second": ["Third"]}


def test_unread_counts_agree_with_the_lists(reader, three):
    counts = "unreadCount folded: unreadCount(fold: true)"
    assert reader(f"{{ me {{ {counts} }} }}") == {"unreadCount": 4, "folded": 2}
    for nested, expected in (("false", [(3, 2), (1, 1)]), ("true", [(4, 2), (1, 1)])):
        listed = reader(f"{{ folders(nested: {nested}) {{ {counts} }} }}")
        assert [tuple(one.values()) for one in listed] == expected
    reader("mutation { markAllRead(filter: {fold: true}) }")
    assert reader(f"{{ me {{ {counts} }} }}") == {"unreadCount": 0, "folded": 0}


def test_with_the_switch_on_a_story_is_read_as_one(reader, three, publish):
    reader.fold_copies()
    reader.mark(reader.ids("Second"), read=True)
    publish(reader, item("Fourth", link=LINK))
    assert reader.titles(read=False) == ["Other"]
    assert sum(feed["unreadCount"] for feed in reader.feeds()) == 1
    reader.mark(reader.ids("First"), read=False)
    assert len(reader.titles(read=False)) == 5
    reader("mutation($ids: [ID!]) { markAllRead(filter: {feedIds: $ids}) }", ids=three[1:2])
    reader.fold_copies(False)
    publish(reader, item("Fifth", link=LINK))
    assert reader.titles(read=False) == ["Fifth", "Other"]


def test_muting_a_copy_does_not_read_its_story(reader, publish):
    reader.fold_copies()
    reader.view("title:sponsored", markRead=True)
    publish(reader, item("First", link=LINK))
    publish(reader, item("Sponsored", link=LINK))
    assert folded(reader, read=False) == {"First": ["Sponsored"]}


def test_a_story_is_one_users_and_includes_a_backlog(reader, other, three):
    urls = [reader.feed(feed_id)["url"] for feed_id in three]
    other.add(urls[2])
    assert folded(other) == {"Third": []}
    cursor = other("{ changes { cursor } }")["cursor"]
    other.add(urls[0])
    assert folded(other) in ({"Third": ["First"], "Other": []}, {"First": ["Third"], "Other": []})
    changed = other("query($c: String) { changes(after: $c) { articles { title } } }", c=cursor)
    assert {"title": "Third"} in changed["articles"]


def test_in_doubt_they_are_not_copies(reader, publish):
    old = START - timedelta(days=8)
    for show in "AB":
        publish(
            reader,
            *(
                item(f"{show} page {n}", link=f"{LINK}#{n}", text=prose(f"{show}{n}"))
                for n in (1, 2)
            ),
            *(item(f"{show} notice {n}", link=f"/{show}{n}", text=TEXT) for n in (1, 2)),
            item("Weekly update", link=f"/{show}", text="See the site."),
            item(f"{show} rerun", link="https://example.org/x", date=old if show == "A" else None),
        )
    assert reader.articles("copies { id }") == [{"copies": []}] * 12


def test_copies_of_one_batch_and_the_size_of_a_story(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(stories, "MOST_COPIES", 3)
    for n in range(5):
        reader.add(origin.put(f"/{n}", rss(item(str(n), text=TEXT))))
    loom.work()
    assert sorted(map(len, folded(reader).values())) == [1, 2]
    assert reader.error("{ articles { nodes { copies { copies { id } } } } }").code == "TOO_COMPLEX"


def test_keys_go_with_their_articles(loom, clock, admin, reader, three):
    def keys():
        with loom.db.read() as tx:
            return tx.count(story_keys)

    assert keys() == 9
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    clock.advance(days=40)
    assert (pruning.prune(loom.db), keys()) == (4, 0)
