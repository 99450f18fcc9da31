from contextlib import closing

import pytest
from sqlalchemy import Engine, event

from models.database.postgres import PostgresTransaction
from models.database.sqlite import SqliteTransaction
from models.features.icons.tables import icons
from models.workflows import copying
from tests.support import databases
from tests.support.loom import Loom
from tests.support.origin import item, rss

EVERYTHING = """mutation($after: String) { query {
    me { id email foldCopies unreadCount(fold: true) } views { id query unreadCount }
    feeds { nodes { id url folders lastFetchedAt syncLogs { createdAt } } }
    articles { edges { cursor node { id title html read starred tags copies { id } } } }
    found: articles(filter: {query: "title:C++ 潮"}) { totalCount }
    changes(after: $after) { cursor articles { id } removedFeedIds } } }"""


@pytest.fixture
def target(kind, tmp_path):
    """Of the other kind, where there is one."""
    with databases.scratch(databases.KINDS[databases.KINDS.index(kind) - 1], tmp_path) as url:
        yield url


def test_the_copy_is_the_same_server(run, loom, clock, reader, origin, target):
    cursor = reader("{ changes { cursor } }")["cursor"]
    reader.view("tide", star=True, addTags=["Sea"])
    story = item("C++ 潮", link="https://news.test/1", text="<p>Tide</p>")
    ids = [
        reader.add(origin.put(f"/{n}", rss(story, f"Own {n}")), folders=["A/B"]) for n in range(3)
    ]
    loom.work()
    reader.mark(reader.ids("Own 1"), read=True)
    reader.remove(ids[-1])
    before = reader(EVERYTHING, after=cursor)
    assert before["found"] == {"totalCount": 3}
    assert "complete and checked" in run("copy-database", target).output
    there = Loom(target, clock)
    with closing(there.db):
        moved = there.client(reader.token)
        assert moved(EVERYTHING, after=cursor) == before
        assert int(moved.add(origin.put("/new", rss("New")))) == int(ids[-1]) + 1
        there.work(hours=1)
        assert sorted(moved.titles()) == sorted([*reader.titles(), "New"])
    assert "has accounts or feeds already" in run("copy-database", target, status=1).output


def test_a_copy_that_differs_is_not_kept(run, reader, target, monkeypatch):
    with monkeypatch.context() as patch:
        for kind in (PostgresTransaction, SqliteTransaction):

            def lossy(tx, table, rows, insert=kind.insert_many):
                insert(tx, table, rows[table.name == "tokens" :])

            patch.setattr(kind, "insert_many", lossy)
        assert "copy of tokens differs" in run("copy-database", target, status=1).output
    run("copy-database", target)


def test_large_rows_are_read_and_written_a_few_at_a_time(
    run, loom, reader, target, clock, monkeypatch
):
    monkeypatch.setattr(copying, "BYTES_AT_ONCE", 1000)
    sizes = [10] * 5 + [400] * 9
    icon = {"media_type": "image/png", "found_at": clock.now}
    rows = [
        icon | {"name": f"{n}", "content_hash": b"%d" % n, "content": b"a" * size}
        for n, size in enumerate(sizes)
    ]
    with loom.db.write() as tx:
        tx.insert_many(icons, rows)
    fetched, written = set(), []

    def note_fetch(_connection, statement, *_):
        if icons in getattr(statement, "columns_clause_froms", ()):
            fetched.add(statement.get_execution_options().get("yield_per"))

    for kind in (PostgresTransaction, SqliteTransaction):

        def noting(tx, table, rows, insert=kind.insert_many):
            written.extend([len(rows)] if table is icons else [])
            insert(tx, table, rows)

        monkeypatch.setattr(kind, "insert_many", noting)
    event.listen(Engine, "before_execute", note_fetch)
    try:
        run("copy-database", target)
    finally:
        event.remove(Engine, "before_execute", note_fetch)
    assert (fetched - {None}, written) == ({2}, [8, 3, 3])


@pytest.mark.parametrize("kind", ["sqlite"])
def test_mistakes_are_named(run, loom, database_url, target):
    assert "has no account" in run("copy-database", target, status=1).output
    loom.user("reader@example.com")
    assert "must start with" in run("copy-database", "mysql://x", status=2).output
    assert "has accounts" in run("copy-database", database_url, status=1).output


def test_a_fresh_process_copies_the_tables_of_features(
    commands, loom, clock, reader, origin, target
):
    reader.add(origin.put("/feed", rss("Tide")))
    loom.work()
    reader.note(*reader.ids("Tide"), text="Barnacles")
    assert commands.start("copy-database", target).wait(60) == 0
    there = Loom(target, clock)
    with closing(there.db):
        assert there.client(reader.token).titles(query="barnacles") == ["Tide"]
