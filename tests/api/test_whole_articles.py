"""Enclosures, categories, posts without a title, and playback positions."""

from sqlalchemy import select, update

from models.database.tables import articles, sources
from tests.api.greader.protocol import App
from tests.support.origin import item, rss

EXTRAS = "categories enclosures { url mimeType sizeBytes durationSeconds }"
FILES = """<enclosure url="/a.png" type="image/png"/>
    <enclosure url="/a.mp4" type="video/mp4" length="5000000000"/>"""
EPISODE = item("Episode", extra=f"<category>Sea</category>{FILES}")
PLAY = "mutation($id: ID!, $s: Int!) { setPlayed(articleId: $id, seconds: $s) { playedSeconds } }"
CHANGES = "query($c: String) { changes(after: $c) { articles { playedSeconds } } }"


def test_enclosures_and_categories_reach_the_api_and_apps(loom, reader, origin):
    reader.add(origin.put("/feed", rss(EPISODE, "Plain")))
    loom.work()
    episode, plain = reader.articles(EXTRAS)
    assert (episode["categories"], plain) == (["Sea"], {"categories": [], "enclosures": []})
    assert [tuple(one.values()) for one in episode["enclosures"]] == [
        (origin.url + "/a.png", "image/png", None, None),
        (origin.url + "/a.mp4", "video/mp4", 5e9, None),
    ]
    (app := App(loom)).log_in()
    video = {"href": origin.url + "/a.mp4", "type": "video/mp4", "length": "5000000000"}
    assert app.items(app.ids())[0]["enclosure"][0] == video


def test_stored_articles_gain_them_without_arriving_or_being_edited(loom, reader, origin):
    reader.add(origin.put("/feed", rss(EPISODE), headers={"ETag": '"1"'}))
    loom.work()
    before = reader.articles(f"id {EXTRAS}")
    with loom.db.write() as tx:  # as the migration leaves them
        tx.run(update(articles).values(categories=None, enclosures=None))
        tx.run(update(sources).values(reread=True))
    cursor = reader("{ changes { cursor } }")["cursor"]
    loom.work(hours=1)
    assert (reader.articles(f"id {EXTRAS}"), reader(CHANGES, c=cursor)["articles"]) == (before, [])


def test_a_post_without_a_title_goes_by_its_first_words(loom, reader, origin):
    posts = [
        item(guid="1", text="<p>High water " + "again " * 30),
        "Untitled",
        item(guid="3", link="/3"),
    ]
    reader.add(origin.put("/feed", rss(*posts)))
    loom.work()
    words = "High water" + " again" * 14 + "…"
    assert [tuple(one.values()) for one in reader.articles("title hasTitle headline")] == [
        ("Untitled", False, words),
        ("Untitled", True, "Untitled"),
        ("Untitled", False, "Untitled"),
    ]
    (app := App(loom)).log_in()
    assert app.titles()[0] == words


def test_the_position_is_each_users_own(loom, admin, reader, other, origin):
    for user in (reader, other):
        user.add(origin.put("/feed", rss(EPISODE)))
    loom.work()
    [episode], cursor = reader.ids("Episode"), reader("{ changes { cursor } }")["cursor"]
    assert reader(PLAY, id=episode, s=90) == {"playedSeconds": 90}
    assert reader(CHANGES, c=cursor)["articles"] == [{"playedSeconds": 90}]
    assert other.articles("playedSeconds") == [{"playedSeconds": None}]
    assert reader.error(PLAY, id=episode, s=-1).field == "seconds"
    assert admin.error(PLAY, id=episode, s=1).code == "NOT_FOUND"


def test_plain_text_is_stored_only_where_the_html_does_not_give_it_quickly(loom, reader, origin):
    bodies = {"Short": "High water", "Long": "ebb " * 20_000 + "flood"}
    reader.add(origin.put("/feed", rss(*(item(name, text=text) for name, text in bodies.items()))))
    loom.work()
    read = {one["title"]: one for one in reader.articles("title content description")}
    assert {name: one["content"] for name, one in read.items()} == bodies
    assert read["Short"]["description"] == "High water"
    assert read["Long"]["description"] == bodies["Long"][:4999] + "…"
    with loom.db.read() as tx:
        stored = tx.pairs(select(articles.c.title, articles.c.content))
    assert stored == bodies | {"Short": ""}
