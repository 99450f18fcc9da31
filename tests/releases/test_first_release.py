"""What 1.0.0 left behind by its faults is put right by the upgrade."""

import json
import re
import signal
import sys
from contextlib import closing
from pathlib import Path

import pytest
from sqlalchemy import MetaData, insert, select, text, update

from fetcher import parsing
from fetcher.polling import identity
from fetcher.worker.maintenance import Maintenance
from models import startup, upgrades
from models.articles.identity.fingerprints import Traits
from models.base import urls
from models.base.expressions import Phrase
from models.database.migration import migrate
from models.search.vocabulary import fold
from models.workflows import backfill
from tests.releases import sample
from tests.support.loom import Loom
from tests.support.origin import item, rss
from tests.support.processes import Commands

FOLDER = Path(__file__).parent / "1.0.0"


class Old:
    """The release's sample, with its main feed on a live origin, before the upgrade."""

    def __init__(self, loom, token, url):
        self.loom, self.admin, self.url = loom, loom.client(token), url
        metadata = MetaData()
        with loom.db.backend.reading() as connection:
            metadata.reflect(
                connection,
                only=["sources", "feeds", "articles", "marks", "page_lookups", "summaries"],
            )
        self.tables = metadata.tables
        self.change("sources", {"id": 1}, url=url, key=urls.key_of(url))

    def rows(self, name, where):
        with self.loom.db.read() as tx:
            return [row._asdict() for row in tx.rows(select(self.tables[name]).filter_by(**where))]

    def change(self, name, where, **values):
        with self.loom.db.write() as tx:
            tx.run(update(self.tables[name]).filter_by(**where).values(values))

    def add(self, name, rows):
        with self.loom.db.write() as tx:
            tx.run(insert(self.tables[name]), rows)


@pytest.fixture
def old(kind, empty_database_url, clock, origin, monkeypatch):
    sample.restore(FOLDER, kind, empty_database_url)
    token = json.loads((FOLDER / f"{kind}.json").read_text())["token"]
    monkeypatch.setenv("DATABASE_URL", empty_database_url)
    clock.advance(hours=1)
    loom = Loom(empty_database_url, clock)
    with closing(loom.db):
        yield Old(loom, token, origin.put("/feed", rss(*sample.ITEMS)))


def upgrade():
    startup.open_database().close()


def test_feeds_for_one_url_are_merged_with_their_marks(old, kind):
    [source], [feed] = old.rows("sources", {"id": 1}), old.rows("feeds", {"id": 1})
    old.add("sources", [source | {"id": 100, "key": urls.key_of("https://home.test/")}])
    old.add("feeds", [feed | {"id": 100, "source_id": 100, "title": "Double"}])
    for article in old.rows("articles", {"source_id": 1}):
        [mark] = old.rows("marks", {"article_id": article["id"]})
        is_marked = article["title"] == "Twin one"
        copy = {"article_id": article["id"] + 100, "feed_id": 100}
        old.add("articles", [article | {"id": copy["article_id"], "source_id": 100}])
        old.add("marks", [mark | copy | {"read": is_marked, "starred": is_marked}])
    with old.loom.db.write() as tx:
        copies = old.rows("articles", {"source_id": 100})
        words = {row["id"]: fold(f"{row['title']} {row['content']}") for row in copies}
        if kind == "sqlite":  # PostgreSQL needs no row in its index in order to delete one
            tx.index_words(words)
    upgrade()
    [merged] = [one for one in old.admin.feeds() if one["url"] == old.url]
    assert (merged["id"], merged["title"], merged["unreadCount"]) == ("1", "Double", 2)
    assert sorted(tuple(one.values()) for one in old.admin.articles("title read starred")) == [
        ("Café 潮汐", False, False),
        ("No guid", True, False),
        ("Outlived its feed", False, True),
        ("Twin one", True, True),
        ("Twin two", False, True),
    ]


def test_what_was_pruned_comes_only_to_a_new_follower(old):
    upgrade()
    newcomer = old.loom.user("new@example.com")
    newcomer.add(old.url)
    old.loom.work(hours=1)
    assert ("Pruned" in newcomer.titles(), "Pruned" in old.admin.titles()) == (True, False)


def test_address_that_a_source_has_moved_from_can_be_followed(old, origin):
    first = origin.put("/first", rss("Back"))
    old.change("sources", {"id": 1}, key=urls.key_of(first))
    upgrade()
    old.admin.update("1", url=first)
    old.loom.work(hours=1)
    assert {"Back", "No guid"} <= set(old.admin.titles(feedIds=["1"]))


def test_stored_episodes_get_the_traits_of_new_ones(old):
    enclosure = '<enclosure url="https://cdn.test/1.mp3?from=rss" type="audio/mpeg"/>'
    [raw] = parsing.read_document(rss(item("One", text="Notes", extra=enclosure))).items
    episode = parsing.finish(raw)
    traits = identity.fingerprint(raw, episode).traits._replace(version=0)
    stored = {"content": episode.content, "audio_url": episode.audio_url}
    old.change("articles", {"title": "No guid"}, traits=traits.packed()[:40], **stored)
    upgrade()
    [row] = old.rows("articles", {"title": "No guid"})
    assert Traits.unpacked(row["traits"]) == traits


def test_waiting_look_ups_and_digests_are_carried_over(old, origin):
    now, page = old.loom.clock.now, b'<meta property="og:image" content="/og.png">'
    [article] = old.rows("articles", {"title": "No guid"})
    old.change("articles", {"id": article["id"]}, link=origin.put("/page", page))
    old.add(
        "page_lookups",
        [{"article_id": article["id"], "host": origin.host, "due_at": now, "tries": 0}],
    )
    old.change("summaries", {}, status="PENDING", content=None, due_at=now)
    upgrade()
    origin.put("/chat/completions", b'{"choices": [{"message": {"content": "Carried."}}]}')
    old.loom.configure(og_images=True, llm_url=origin.url)
    old.loom.work()
    assert old.admin("{ latestSummary { content } }")["content"] == "Carried."
    assert old.admin.articles("imageUrl", ids=[article["id"]]) == [
        {"imageUrl": f"{origin.url}/og.png"}
    ]


def test_what_1_0_0_indexed_is_found_before_and_after_it_is_indexed_anew(old, monkeypatch, caplog):
    monkeypatch.setattr(upgrades.GRADUAL[0], "at_once", 1)
    monkeypatch.setattr(upgrades, "BATCHES_IN_A_ROW", 0)
    upgrade()
    assert "event=reindexing at_most_left=6" in caplog.text
    monkeypatch.setattr(upgrades, "BATCHES_IN_A_ROW", 1)
    assert (old.admin.titles(query="cafe"), old.admin.titles(query="title:cafe")) == (
        ["Café 潮汐"],
        [],
    )
    while backfill.due(old.loom.db):
        Maintenance(old.loom.db).reindex()
    assert old.admin.titles(query="title:cafe 潮汐") == ["Café 潮汐"]
    old.admin.mark([one["id"] for one in old.admin.articles()], starred=False)
    for feed in old.admin.feeds():
        old.admin.remove(feed["id"])
    with old.loom.db.read() as tx:
        assert tx.column(tx.having_words(Phrase("cafe"))) == []


KILLED_AMID_THE_UPGRADE = """
import os, signal
from alembic import command
from cli.main import main
real = command.upgrade
def upgrade(config, number):
    real(config, number)
    if number == "0004":
        os.kill(os.getpid(), signal.SIGKILL)
command.upgrade = upgrade
main(["migrate"])
"""


def test_an_upgrade_shows_its_steps_and_can_be_killed(kind, empty_database_url, tmp_path, clock):
    release = Path(__file__).parent / "1.0.0"
    sample.restore(release, kind, empty_database_url)
    with closing(Commands(tmp_path, empty_database_url)) as commands:
        killed = commands.start("-c", KILLED_AMID_THE_UPGRADE, program=[sys.executable])
        assert killed.wait(60) == -signal.SIGKILL
    assert re.findall(r"event=upgrading step=(\d)/", killed.log.read_text()) == ["1", "2", "3"]
    clock.advance(hours=1)
    loom = Loom(empty_database_url, clock)
    with closing(loom.db):
        with loom.db.read() as tx:
            assert tx.value(text("SELECT * FROM alembic_version")) == "0001"
        migrate(loom.db)
        kept = json.loads((release / f"{kind}.json").read_text())
        assert sample.ask(loom, kept) == kept["answer"]
