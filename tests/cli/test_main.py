import socket

import pytest

from models.base.version import VERSION


def test_help_lists_the_commands_and_touches_no_database(run_bare, tmp_path):
    listed = run_bare("-h").stdout.partition("Commands:")[2]
    names = {line.split()[0] for line in listed.strip().splitlines()}
    assert names >= {"serve", "worker", "fetch", "parse", "user", "token", "migrate", "schema"}
    assert "web" not in names
    assert VERSION in run_bare("--version").stdout
    assert list(tmp_path.iterdir()) == []


def test_bad_setting_stops_the_start(run_bare):
    assert "FEEDLOOM_THREADS" in run_bare("serve", status=1, FEEDLOOM_THREADS="many").stderr


@pytest.mark.parametrize("path", ["missing/feedloom.db", "notes.txt", "."])
def test_unusable_sqlite_file_is_a_plain_error(run_bare, tmp_path, path):
    (tmp_path / "notes.txt").write_text("This is no database. " * 50)
    assert "DATABASE_URL" in run_bare("migrate", status=1, DATABASE_URL=f"sqlite:///{path}").stderr


def test_unreachable_postgres_is_a_plain_error_without_the_password(run_bare):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"postgres://name:hunter2@127.0.0.1:{deaf.getsockname()[1]}/feeds"
        said = run_bare("migrate", status=1, DATABASE_URL=url).stderr
    assert "DATABASE_URL" in said
    assert "hunter2" not in said
