"""What 1.1.0 left behind by its faults is put right by the upgrade."""

import json
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest
from sqlalchemy import MetaData, insert, select, text, update

from models import upgrades
from models.base import urls
from models.base.expressions import Phrase
from models.database.migration import migrate
from tests.releases import sample
from tests.support.loom import START, Loom
from tests.support.origin import item, rss

FOLDER = Path(__file__).parent / "1.1.0"
ADMIN, KEEPER = 1, 2
NEWS, COPY, SEA = 1, 2, 3  # feeds: the keeper's two, of which the second has a header; the admin's


class Old:
    """The release's sample, before the upgrade."""

    def __init__(self, loom, kept):
        self.loom, self.tables = loom, MetaData()
        self.admin, self.keeper = (loom.client(user["token"]) for user in (kept, *kept["others"]))
        names = ["sources", "feeds", "articles", "marks", "views", "former_sources"]
        with loom.db.backend.reading() as connection:
            self.tables.reflect(connection, only=names)
        self.story = self.row(
            "marks", feed_id=NEWS, story_id=self.row("marks", feed_id=COPY)["story_id"]
        )

    def row(self, name, **where):
        with self.loom.db.read() as tx:
            return tx.rows(select(self.tables.tables[name]).filter_by(**where))[0]._asdict()

    def change(self, name, where, **values):
        with self.loom.db.write() as tx:
            tx.run(update(self.tables.tables[name]).filter_by(**where).values(values))

    def add(self, name, row):
        with self.loom.db.write() as tx:
            tx.run(insert(self.tables.tables[name]), row)

    def upgrade(self):
        migrate(self.loom.db)
        upgrades.at_start(self.loom.db)


@pytest.fixture
def old(kind, empty_database_url, clock):
    sample.restore(FOLDER, kind, empty_database_url)
    clock.advance(hours=1)
    loom = Loom(empty_database_url, clock)
    with closing(loom.db):
        yield Old(loom, json.loads((FOLDER / f"{kind}.json").read_text()))


def public_titles(old, user):
    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { publicUrl } }"
    url = user(publish, id=user.view("-nothing"))["publicUrl"]
    return {entry["title"] for entry in old.loom.app.test_client().get(f"{url}.json").json["items"]}


def test_a_full_text_is_found_only_by_those_who_asked_and_leaves_no_trace(old):
    unasked = {"user_id": ADMIN, "feed_id": SEA, "story_id": None, "wants_full_text": False}
    old.add("marks", old.story | unasked)
    old.upgrade()
    assert old.admin.titles(search="tides -barnacles") == ["Tides in C++"]
    assert old.keeper.titles(search="barnacles") == ["Tides in C++"] * 2
    old.admin("mutation($id: ID!) { deleteUser(id: $id) }", id=KEEPER)
    old.loom.prune()
    with old.loom.db.read() as tx:
        assert tx.column(tx.having_words(Phrase("barnacles"))) == []


@pytest.mark.parametrize("starred", [False, True])
def test_a_page_that_a_secret_may_have_read_is_fetched_anew_unless_a_star_keeps_it(old, starred):
    old.change("sources", {"id": old.row("feeds", id=COPY)["source_id"]}, title="Members")
    old.change("marks", {"article_id": old.story["article_id"]}, feed_id=COPY)
    later = {"user_id": ADMIN, "feed_id": SEA, "arrived_at": START + timedelta(minutes=5)}
    old.add("marks", old.story | later | {"story_id": None, "starred": starred})
    old.upgrade()
    [theirs] = old.admin.articles("keptHtml fullText { status }", search="tides")
    assert ("barnacles" in theirs["keptHtml"], theirs["fullText"]) == (
        starred,
        {"status": "READY" if starred else "PENDING"},
    )
    assert len(old.keeper.titles(search="barnacles")) == 2


@pytest.mark.parametrize(
    ("past", "is_private"),
    [
        ("none", False),
        ("redirect", False),
        ("redirect, published", True),
        ("from its site, published", False),
        ("redirect from a token", True),
        ("forgotten", True),
    ],
)
def test_a_feed_is_private_if_it_has_or_may_have_had_a_secret(old, past, is_private):
    if past.startswith("redirect"):
        old.change("feeds", {"id": SEA}, address_key=urls.key_of("https://old.test/feed"))
    if past.startswith("from its site"):
        home = urls.origin_of(old.row("sources", id=old.row("feeds", id=SEA)["source_id"])["url"])
        old.change("feeds", {"id": SEA}, address_key=urls.key_of(f"{home}/"))
    if past.endswith("published"):
        old.add(
            "views",
            old.row("views", user_id=KEEPER) | {"id": 99, "user_id": ADMIN, "public_name": "x"},
        )
    if past.endswith("token"):
        old.change("articles", {"title": "Twin one"}, audio_url="https://cdn.test/1.mp3?token=abc")
    if past == "forgotten":
        retired = old.row("articles", title="Outlived its feed")["source_id"]
        old.add("former_sources", {"feed_id": SEA, "source_id": retired, "last_article_id": 0})
    old.upgrade()
    assert [old.keeper.feed(id_)["isPrivate"] for id_ in (NEWS, COPY)] == [False, True]
    assert old.admin.feed(SEA)["isPrivate"] is is_private
    shown = public_titles(old, old.admin)
    assert ("Twin two" in shown, "Outlived its feed" in shown) == (not is_private, False)


@pytest.mark.parametrize(("fragments", "copies"), [(("", "#comments"), 1), (("#v1", "#v2"), 0)])
def test_wrong_stories_are_parted(old, fragments, copies):
    ids = [old.story["article_id"], old.row("marks", feed_id=COPY)["article_id"]]
    for id_, fragment in zip(ids, fragments, strict=True):
        old.change("articles", {"id": id_}, link=f"https://news.test/changelog{fragment}")
    old.upgrade()
    assert [len(one["copies"]) for one in old.keeper.articles("copies { id }", ids=ids)] == [
        copies
    ] * 2


def test_a_view_keeps_its_feed_and_what_it_muted_reads_no_copy(old, origin):
    old.change("feeds", {"id": COPY}, title="Scraper", title_key="scraper")
    old.change("views", {"user_id": KEEPER}, query="feed:Scraper", mark_read=True, star=False)
    old.change("marks", {"feed_id": COPY}, read=True)
    old.upgrade()
    old.keeper.update(NEWS, paused=True)
    link = old.row("articles", id=old.story["article_id"])["link"]
    feed_id = old.keeper.add(origin.put("/feed", rss(item("Later", link=link), title="Scraper")))
    old.loom.work()
    [later] = old.keeper.articles("read copies { id }", feedIds=[feed_id])
    assert (later["read"], len(later["copies"])) == (False, 2)


def test_an_imported_history_stays_and_old_stars_get_their_pages(old):
    imported = old.row("articles", title="Moved in")["id"]
    old.change("marks", {"article_id": imported}, starred=False)
    old.change("articles", {"title": "Twin two"}, link="https://news.test/twin")
    old.loom.configure(og_images=True)
    old.upgrade()
    assert old.admin.articles("fullText { status }", query="title:two") == [
        {"fullText": {"status": "PENDING"}}
    ]
    old.keeper.tag([imported], remove=["Code"])
    old.loom.prune(days=400)
    assert sorted(set(old.keeper.titles())) == ["Moved in", "Tides in C++"]


@pytest.mark.parametrize("kind", ["postgres"])
def test_a_long_article_is_indexed_anew_for_its_last_phrases(old):
    words = "the sea " * 300 + "the harbour"
    old.change("articles", {"title": "Twin one"}, content=words)
    vector = " ".join(f"{word}:{n}" for n, word in enumerate(words.split(), 1))
    with old.loom.db.write() as tx:
        indexed = "UPDATE article_search SET words = CAST(:v AS tsvector) WHERE article_id = :id"
        tx.run(text(indexed), {"v": vector, "id": old.row("articles", title="Twin one")["id"]})
    old.upgrade()
    assert old.admin.titles(search='"the harbour"') == ["Twin one"]


def test_repairs_that_are_interrupted_go_on_where_they_were(old, monkeypatch):
    repair, done = upgrades.AT_START[0], []
    mend = repair.mend

    def fail_at_the_second(tx, ids):
        mend(tx, ids)
        done.append(ids[0])
        if len(done) == 2:
            raise KeyboardInterrupt

    monkeypatch.setattr(repair, "mend", fail_at_the_second)
    monkeypatch.setattr(repair, "at_once", 1)
    with pytest.raises(KeyboardInterrupt):
        old.upgrade()
    old.upgrade()
    assert done == [done[0], done[1], done[1]]
    assert old.keeper.titles(search="barnacles") == ["Tides in C++"] * 2


def test_views_words_do_not_become_patterns(old):
    old.change("views", {"user_id": KEEPER}, query="link:/blog/ ~tides")
    old.upgrade()
    queries = {view["query"] for view in old.keeper("{ views { query } }")}
    assert queries == {'link:"/blog/" "~tides"'}
