import re
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest
from sqlalchemy import delete

from models.database.tables import users
from tests.support import databases
from tests.support.loom import PASSWORD, Loom
from tests.support.origin import item, rss

sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])
LOGIN = 'mutation($p: String!) { login(email: "a@example.com", password: $p) { user { isAdmin } } }'
ADMIN = {"FEEDLOOM_ADMIN_EMAIL": "a@example.com"}


@sqlite_only
def test_migrate_makes_the_named_admin_once(run, loom):
    assert "admin" not in run("migrate").stdout
    refused = run("migrate", status=1, FEEDLOOM_ADMIN_PASSWORD="short", **ADMIN)
    assert "FEEDLOOM_ADMIN_PASSWORD" in refused.stderr
    assert PASSWORD not in run("migrate", FEEDLOOM_ADMIN_PASSWORD=PASSWORD, **ADMIN).output
    assert "admin" not in run("migrate", FEEDLOOM_ADMIN_PASSWORD="another one", **ADMIN).stdout
    assert loom.client()(LOGIN, p=PASSWORD) == {"user": {"isAdmin": True}}


@sqlite_only
def test_migrate_shows_a_password_that_it_made_up(run, loom):
    password = re.search(r"once: (\S+)", run("migrate", **ADMIN).stdout)[1]
    assert loom.client()(LOGIN, p=password) == {"user": {"isAdmin": True}}


@sqlite_only
def test_prune_says_how_many_went(run, loom, admin, origin):
    loom.clock.advance(days=-31)
    old = item("Old", date=loom.clock.now - timedelta(days=1))
    admin.add(origin.put("/feed", rss("New", old)))
    admin.configure(keepPerFeed=1, keepUnreadDays=0)
    loom.work()
    assert run("prune").stdout == "Articles pruned: 1\n"
    assert admin.titles() == ["New"]


def test_opml_goes_in_and_out(run, reader, other, tmp_path):
    document = """<?xml version="1.0" encoding="ISO-8859-1"?><opml><body><outline text="Café">
        <outline text="Crème" xmlUrl="example.com/feed"/><outline xmlUrl="ftp://example.com/"/>
        </outline></body></opml>"""
    (tmp_path / "feeds.opml").write_text(document, encoding="latin-1")
    done = run("import", "feeds.opml", "--user", "reader@example.com")
    assert done.stdout == "1 added, 0 existing, 1 rejected.\n"
    assert "'ftp://example.com/': url must start with http" in done.stderr
    exported = run("export", "--user", "reader@example.com").stdout_bytes
    run("import", "-", "--user", "other@example.com", stdin=exported)
    assert [(feed["title"], feed["folders"]) for feed in other.feeds()] == [("Crème", ["Café"])]
    refused = run("import", "-", "--user", "other@example.com", stdin="Hello", status=1)
    assert "not OPML" in refused.stderr
    assert "No user" in run("export", "--user", "nobody@example.com", status=1).stderr


@sqlite_only
def test_backup_holds_what_was_committed_while_another_writes(run, loom, reader, origin, tmp_path):
    reader.add(origin.put("/feed", rss("Tides")))
    loom.work()
    copy = tmp_path / "copy.db"
    copy.write_text("Yesterday's copy")
    with loom.db.write() as tx:
        tx.run(delete(users))
        run("backup", "copy.db")
    assert copy.stat().st_mode & 0o777 == 0o600
    with closing(sqlite3.connect(copy)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    restored = Loom(f"sqlite:///{copy}", loom.clock)
    with closing(restored.db):
        assert restored.client(reader.token).titles(search="tides") == ["Tides"]


@sqlite_only
def test_failed_backup_says_why_and_leaves_nothing(run, reader, loom, tmp_path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 50)
    before = set(tmp_path.iterdir())
    for target, env, words in [
        (str(loom.db.backend.path), {}, "database itself"),
        ("missing/copy.db", {}, "No such file"),
        ("notes.txt/copy.db", {}, "Not a directory"),
        ("copy.db", {"DATABASE_URL": "sqlite:///typo.db"}, "no database at"),
        ("copy.db", {"DATABASE_URL": "sqlite:///notes.txt"}, "not a database"),
    ]:
        assert words in run("backup", target, status=1, **env).stderr
    assert set(tmp_path.iterdir()) == before
    assert reader("{ me { id } }")


@pytest.mark.skipif(not databases.POSTGRES, reason="needs PostgreSQL")
@pytest.mark.parametrize("kind", ["postgres"])
def test_backup_of_postgres_points_to_pg_dump(run):
    assert "pg_dump" in run("backup", "copy.dump", status=1).stderr


def test_export_says_which_secrets_it_left_out(run, reader):
    reader.add("https://ada:hunter2@example.com/", title="Club")
    reader.add("https://example.com/feed?token=hunter3", title="Show")
    shared = run("export", "--user", "reader@example.com")
    assert "hunter" not in shared.stdout
    assert "password: Club" in shared.stderr
    assert "token: Show" in shared.stderr
    whole = run("export", "--with-secrets", "--user", "reader@example.com")
    assert (whole.stdout.count("hunter"), whole.stderr) == (2, "")
