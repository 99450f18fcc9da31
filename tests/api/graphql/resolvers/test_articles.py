from datetime import timedelta

import pytest

from models.library.marks import marks
from models.workflows import pruning
from tests.support.loom import START
from tests.support.origin import item, rss

MARK_ALL = "mutation($f: ArticleFilter, $upTo: DateTime) { markAllRead(filter: $f, upTo: $upTo) }"
ARTICLES = "query($f: ArticleFilter) { articles(filter: $f) { totalCount } }"


def unread(client):
    return sorted(client.titles(read=False)), client("{ me { unreadCount } }")["unreadCount"]


def test_article_has_every_field(loom, reader, origin):
    extra = """<author>desk@example.com (News Desk)</author>
        <comments>https://example.com/1#talk</comments>
        <enclosure url="https://example.com/1.mp3" type="audio/mpeg"/>
        <enclosure url="https://example.com/1.png" type="image/png"/>"""
    published = START - timedelta(hours=1)
    text = "<p>High <b>water</b></p><script>alert(1)</script>"
    entry = item(
        "Tides", guid="g1", link="https://example.com/1", text=text, date=published, extra=extra
    )
    feed_id = reader.add(origin.put("/feed", rss(entry)))
    loom.work()
    query = """query($id: ID!) { article(id: $id) { guid title link author description content html
        imageUrl audioUrl commentLink publishedAt createdAt read starred feed { id } } }"""
    assert reader(query, id=reader.ids("Tides")[0]) == {
        "guid": "g1",
        "title": "Tides",
        "link": "https://example.com/1",
        "author": "News Desk",
        "description": "High water",
        "content": "High water",
        "html": "<p>High <b>water</b></p>",
        "imageUrl": "https://example.com/1.png",
        "audioUrl": "https://example.com/1.mp3",
        "commentLink": "https://example.com/1#talk",
        "publishedAt": published.isoformat(),
        "createdAt": START.isoformat(),
        "read": False,
        "starred": False,
        "feed": {"id": feed_id},
    }


def test_marks_are_set_not_toggled_and_belong_to_one_user(loom, reader, other, origin):
    url = origin.put("/feed", rss("One", "Two"))
    reader.add(url)
    other.add(url)
    loom.work()
    one, two = reader.ids("One", "Two")
    for _ in range(2):
        marked = reader.mark([one, "999999", one], read=True)
        assert marked == [{"id": one, "read": True, "starred": False}]
        assert unread(reader) == (["Two"], 1)
    assert reader.mark([two, one], starred=True) == [
        {"id": two, "read": False, "starred": True},
        {"id": one, "read": True, "starred": True},
    ]
    assert (unread(other), other.titles(starred=True)) == ((["One", "Two"], 2), [])
    query = "mutation($id: ID!) { markArticles(ids: [$id], read: false) { feed { unreadCount } } }"
    assert reader(query, id=one) == [{"feed": {"unreadCount": 2}}]


def test_article_without_a_feed_goes_and_comes_with_its_star(loom, clock, reader, other, origin):
    feed_id = reader.add(origin.put("/feed", rss("Kept")))
    loom.work()
    [kept] = reader.ids("Kept")
    reader.mark([kept], starred=True)
    reader.remove(feed_id)
    assert reader.mark([kept], starred=False) == [{"id": kept, "read": False, "starred": False}]
    assert reader.articles() == other.mark([kept], starred=True) == []
    pruning.prune(loom.db)
    assert reader.mark([kept], starred=True) == [{"id": kept, "read": False, "starred": True}]
    assert reader.articles("title feedTitle") == [{"title": "Kept", "feedTitle": "Harbour Notes"}]
    reader.mark([kept], starred=False)
    clock.advance(days=7)
    pruning.prune(loom.db)
    assert reader.mark([kept], starred=True) == []


def test_mark_all_read_keeps_to_its_filter(loom, reader, origin, monkeypatch):
    monkeypatch.setattr(marks, "MARKS_AT_ONCE", 2)
    reader.add(origin.put("/a", rss("Gull", "Tern", "Skua")), folders=["Birds"])
    fish = reader.add(origin.put("/b", rss("Cod", "Ling")))
    loom.work()
    assert reader(MARK_ALL, f={"read": True}) == reader(MARK_ALL, f={"feedIds": []}) == 0
    assert reader(MARK_ALL, f={"feedIds": [fish], "search": "cod"}) == 1
    assert [reader(MARK_ALL, f={"folder": "Birds"}) for _ in range(2)] == [3, 0]
    assert unread(reader) == (["Ling"], 1)
    assert reader(MARK_ALL) == 1
    assert unread(reader) == ([], 0)


def test_mark_all_read_spares_what_arrived_later_however_old(loom, reader, origin):
    reader.add(origin.put("/feed", rss("Seen")))
    loom.work()
    origin.put("/feed", rss(item("Backdated", date=START - timedelta(days=3)), "Seen"))
    loom.work(hours=1)
    assert reader(MARK_ALL, upTo=START.isoformat()) == 1
    assert unread(reader) == (["Backdated"], 1)


def test_mark_all_read_spares_a_feed_that_was_followed_later(loom, reader, other, origin):
    other.add(shared := origin.put("/shared", rss("Unseen")))
    reader.add(origin.put("/feed", rss("Seen")))
    loom.work()
    loom.clock.advance(minutes=1)
    reader.add(shared)
    assert reader(MARK_ALL, upTo=START.isoformat()) == 1
    assert unread(reader) == (["Unseen"], 1)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_oversized_lists_and_impossible_times_name_their_field(reader):
    mark = "mutation($ids: [ID!]!) { markArticles(ids: $ids, read: true) { id } }"
    assert reader(mark, ids=list(range(1000))) == []
    for query, variables, field in [
        (mark, {"ids": list(range(1001))}, "ids"),
        (ARTICLES, {"f": {"ids": list(range(1001))}}, "ids"),
        (ARTICLES, {"f": {"feedIds": list(range(10_001))}}, "feedIds"),
        (ARTICLES, {"f": {"folder": "f" * 256}}, "folder"),
        (ARTICLES, {"f": {"since": "0001-01-01T00:00:00+02:00"}}, "since"),
        (MARK_ALL, {"upTo": "9999-12-31T23:00:00-02:00"}, "upTo"),
    ]:
        assert reader.error(query, **variables).extensions == {"code": "BAD_INPUT", "field": field}


def test_mark_all_read_can_name_what_it_changed(loom, reader, origin):
    reader.add(origin.put("/feed", rss("One", "Two")))
    loom.work()
    reader.mark(reader.ids("One"), read=True)
    assert reader("mutation { markAllReadWithIds }") == reader.ids("Two")
    assert reader.titles(read=False) == []


def test_matches_show_where_the_query_stands(loom, reader, origin):
    deep = f"<p>{'Calm. ' * 2000}</p><p>Two <b>tides</b> &lt;b&gt; a day.</p>"
    reader.add(origin.put("/feed", rss(item("Sea", text=deep), item("Tide", text="Calm."))))
    loom.work()
    fields = 'title matches(query: "tide", wordForms: "en-GB") { headline excerpt }'
    assert {found["title"]: found["matches"] for found in reader.articles(fields)} == {
        "Tide": {"headline": ["", "Tide", ""], "excerpt": []},
        "Sea": {
            "headline": ["Sea"],
            "excerpt": ["…Calm. Calm. Calm. Calm. Two ", "tides", " <b> a day."],
        },
    }
    unreadable = '{ articles { nodes { matches(query: "(tide") { excerpt } } } }'
    assert reader.error(unreadable).field == "query"
