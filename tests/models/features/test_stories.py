import random
from datetime import timedelta

import pytest

from models.articles import resemblance
from models.features.stories import stories
from models.features.stories.tables import story_keys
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
        (f"{LINK}#v2.0", False),
        (LINK.replace("storm", "Storm"), False),
    ],
)
def test_links(link, is_same):
    assert (resemblance.page_of(link) == resemblance.page_of(LINK)) is is_same


@pytest.mark.parametrize("link", [None, "https://example.org", "https://example.org/en/?utm_x=1"])
def test_a_front_page_proves_nothing(link):
    assert resemblance.keys_of(link, "Weekly update").every() == []


CHINESE = "".join(chr(0x4E00 + n * 7) for n in range(120))
PAYWALL = (
    "This post is for paying subscribers only. Subscribe now to keep reading after this line, and"
    " get seven days of free access to the full archives. Already a member? Sign in."
)
UPDATE = "Update: the pier has collapsed. Stay away from the quay."


def article(content=f"{TEXT}.", title="Storm", link=None, audio=None, site="", neighbours=()):
    return resemblance.Text(title, link, audio, content, site, lambda: neighbours)


COPIES = {
    "case and punctuation": (article(), article(TEXT.upper().replace(" ", ", ", 3), "STORM!")),
    "no titles": (article(title=""), article(title="")),
    "the site's name": (article(), article(title="Storm | The Post", site="The Post")),
    "a source": (article(), article(f"{TEXT}.\nSource: The Harbour Post")),
    "a credit in front": (article(), article(f"First published by The Post. {TEXT}")),
    "a credit each": (
        article(f"{TEXT}. Read more at ours."),
        article(f"{TEXT}.\nThe post Storm. Again appeared first on The Post."),
    ),
    "a footer that the feed repeats": (
        article(CHINESE),
        article(f"{CHINESE}。转载", neighbours=["别的。转载", "其他。转载"]),
    ),
    "a short text on its title": (article(PAYWALL, "Archives"), article(PAYWALL, "Archives")),
    "one recording": (
        article(audio="https://a.test/1.mp3"),
        article(audio="https://b.test/1.mp3?x"),
    ),
    "one link": (article("A", "One", LINK), article("B", "Two", f"{LINK}#comments")),
    "one place in a page": (article("A", "One", f"{LINK}#v2"), article("B", "Two", f"{LINK}#v2")),
    "a page and a place in it": (article("A", link=LINK), article("B", link=f"{LINK}#s1")),
}
NO_COPIES = {
    "opposite titles": (article(title="Council approves"), article(title="Council rejects")),
    "a title and none": (article(), article(title="")),
    "a longer title": (article(), article(title="Storm: three missing")),
    "a changed word": (article(), article(TEXT.replace(TEXT.split()[60], "postfix"))),
    "a changed figure": (article(f"{TEXT} at 1.5"), article(f"{TEXT} at 15")),
    "a changed sign": (article(f"{TEXT} at 5"), article(f"{TEXT} at -5")),
    "an update": (article(), article(f"{TEXT}. {UPDATE}")),
    "a correction": (
        article(),
        article(f"{TEXT}. Correction: this article as first published erred."),
    ),
    "news from a source": (article(), article(f"{TEXT}. Source: three people are missing.")),
    "two numbered places": (
        article("A", "A", f"{LINK}#ref=101"),
        article("B", "B", f"{LINK}#ref=202"),
    ),
    "an update in front": (article(), article(f"{UPDATE} {TEXT}")),
    "an update and a credit": (article(), article(f"{TEXT}. {UPDATE} Read more at ours.")),
    "an ending that the feed only sometimes has": (
        article(f"{TEXT}. Risk is low.", neighbours=["A. Risk is low.", "B. Risk is high."]),
        article(f"{TEXT}. Risk is high.", neighbours=["A. Risk is low.", "B. Risk is high."]),
    ),
    "a notice under two titles": (article(PAYWALL, "After dark"), article(PAYWALL, "After all")),
    "a notice under one title": (article(PAYWALL, "Weekly"), article(PAYWALL, "Weekly")),
    "a few words": (article("Listen to this episode"), article("Listen to this episode")),
    "two recordings": (
        article(audio="https://a.test/1.mp3"),
        article(audio="https://a.test/2.mp3"),
    ),
    "two places in a page": (article("A", link=f"{LINK}#v1.4"), article("B", link=f"{LINK}#v2.0")),
    "a page and another title in it": (
        article("A", link=LINK),
        article("B", "Calm", f"{LINK}#s1"),
    ),
}


@pytest.mark.parametrize("case", [*COPIES, *NO_COPIES])
def test_what_is_a_copy(case):
    pair = COPIES.get(case) or NO_COPIES[case]
    for first, second in (pair, pair[::-1]):
        ours, theirs = (resemblance.keys_of(text.link, text.content) for text in (first, second))
        is_found = bool(set(ours.every()) & set(theirs.every()))
        is_copy = is_found and resemblance.are_copies(first, second, ours.link in theirs.every())
        assert is_copy is (case in COPIES)


@pytest.fixture
def publish(loom, origin):
    """Each call is a feed that arrives a minute after the last, or new items `at` a feed's URL."""

    def publish(client, *items, at=None, **more):
        if at:
            origin.put(at.removeprefix(origin.url), rss(*items))
            return loom.work(hours=1)
        feed_id = client.add(origin.put(f"/{len(origin.routes)}", rss(*items)), **more)
        loom.work(minutes=1)
        return feed_id

    return publish


@pytest.fixture
def three(publish, reader):
    return [
        publish(reader, item("First", link=LINK, text=TEXT), "Other", folders=["News"]),
        publish(reader, item("Second", link=f"{LINK}?utm_medium=rss"), folders=["News/World"]),
        publish(
            reader, item("Third", link=LINK.replace("www.", ""), text=FOOTER), folders=["News"]
        ),
    ]


def folded(client, **wanted):
    found = client.articles("title copies { title }", first=1, fold=True, **wanted)
    total = "query($f: ArticleFilter) { articles(filter: $f) { totalCount } }"
    assert client(total, f={"fold": True, **wanted})["totalCount"] == len(found)
    return {one["title"]: [copy["title"] for copy in one["copies"]] for one in found}


def test_a_footer_is_known_by_its_feeds_other_articles(reader, publish):
    publish(reader, item("Storm", text=f"{TEXT}."))
    publish(reader, *(item(t, text=f"{prose(t.lower())}. {FOOTER}") for t in ("Storm", "Calm")))
    assert folded(reader) == {"Storm": ["Storm"], "Calm": []}


def test_an_edit_that_adds_news_takes_a_copy_out_of_its_story(reader, publish):
    feed_ids = [publish(reader, item("Storm", text=f"{TEXT}.")) for _ in range(3)]
    assert len(reader.titles(fold=True)) == 1
    publish(reader, item("Storm", text=f"{TEXT}. {UPDATE}"), at=reader.feed(feed_ids[0])["url"])
    shown = reader.articles("content copies { id }", fold=True)
    assert {UPDATE in one["content"]: len(one["copies"]) for one in shown} == {True: 0, False: 1}


def test_fragments_tell_one_pages_items_apart(reader, publish):
    for versions in (("1.4", "2.0"), ("2.0", "2.1")):
        publish(reader, *(item(f"{v} of {versions[0]}", link=f"{LINK}#v{v}") for v in versions))
    assert folded(reader) == {"1.4 of 1.4": [], "2.0 of 1.4": ["2.0 of 2.0"], "2.1 of 2.0": []}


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


def test_a_copy_of_a_muted_article_arrives_unread_and_raises_its_alert(reader, publish, elsewhere):
    reader.fold_copies()
    reader.view("title:scraped", markRead=True)
    hook = "mutation($u: String!, $v: ID) { addWebhook(url: $u, viewId: $v) { secret } }"
    reader(hook, u=elsewhere.put("/hook"), v=reader.view("is:unread"))
    gazette = reader.feed(publish(reader))["url"]
    publish(reader, item("Scraped", link=LINK))
    publish(reader, item("Original", link=LINK), at=gazette)
    assert folded(reader, read=False) == folded(reader) == {"Original": ["Scraped"]}
    assert len(elsewhere.seen) == 1


def test_a_person_may_read_a_muted_copy(reader, publish):
    reader.fold_copies()
    reader.view("title:scraped", markRead=True)
    publish(reader, item("Scraped", link=LINK))
    reader.mark(reader.ids("Scraped"), read=True)
    publish(reader, item("Original", link=LINK))
    assert reader.titles(read=False) == []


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
                item(f"{show} page {n}", link=f"{LINK}all", text=prose(f"{show}{n}"))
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
        reader.add(origin.put(f"/{n}", rss(item("Storm", text=TEXT))))
    loom.work()
    assert sorted(len(a["copies"]) for a in reader.articles("copies { id }", fold=True)) == [1, 2]
    assert reader.error("{ articles { nodes { copies { copies { id } } } } }").code == "TOO_COMPLEX"


def test_keys_go_with_their_articles(loom, clock, admin, reader, three):
    def keys():
        with loom.db.read() as tx:
            return tx.count(story_keys)

    assert keys() == 9
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    clock.advance(days=40)
    assert (pruning.prune(loom.db), keys()) == (4, 0)
