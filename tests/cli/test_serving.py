import os
import re
import signal
import socket

import pytest

from cli import serving
from models.accounts import users
from tests.support.families import (
    assert_workers_share_one_limit,
    family,
    gunicorn_workers,
    needs_proc,
    slowly_until,
)
from tests.support.loom import until
from tests.support.origin import rss
from tests.support.processes import assert_long_addresses_are_explained, http_client
from tests.support.streams import Stream, streams_beyond_the_ordinary_threads

pytestmark = [pytest.mark.parametrize("kind", ["sqlite"]), needs_proc]

LOGIN = "mutation($e: String!, $p: String!) { login(email: $e, password: $p) { user { isAdmin } } }"


def test_first_start_to_ctrl_c_and_on_from_a_backup(commands, run_bare, origin):
    """One story, since each start takes seconds."""
    server = commands.serve(DATABASE_URL="", FEEDLOOM_RATE_LIMITS="1", WEB_CONCURRENCY="2")
    shown = dict(re.findall(r"(Email|Password|Token): +(\S+)", server.log.read_text()))
    assert server.url.startswith("http://127.0.0.1:")
    admin = http_client(server.url, shown["Token"])
    until(lambda: "worker_started" in server.log.read_text(), seconds=90)
    assert admin(LOGIN, e=shown["Email"], p=shown["Password"]) == {"user": {"isAdmin": True}}
    feed_id = admin.add(origin.put("/feed", rss("Tides")))
    assert slowly_until(admin.titles) == ["Tides"]
    assert_workers_share_one_limit(gunicorn_workers(server, 2), server.url)
    assert_long_addresses_are_explained(server.url, admin.token)
    run_bare("backup", "copy.db")
    admin.update(feed_id, title="After the backup")

    with streams_beyond_the_ordinary_threads(server.url, admin):
        os.killpg(server.pid, signal.SIGINT)
    assert server.wait(60) == 0
    assert family(server) == []
    assert "Traceback" not in server.log.read_text()

    for leftover in commands.folder.glob("feedloom.db*"):
        leftover.unlink()
    (commands.folder / "copy.db").rename(commands.folder / "feedloom.db")
    server = commands.serve(DATABASE_URL="", WEB_CONCURRENCY="")
    assert "Password" not in server.log.read_text()
    until(lambda: "worker_started" in server.log.read_text(), seconds=90)
    assert http_client(server.url, shown["Token"]).titles(search="tides") == ["Tides"]
    assert http_client(server.url, shown["Token"]).feed(feed_id)["title"] == "Harbour Notes"

    server.kill()
    until(lambda: family(server) == [], seconds=60)


def test_a_closing_terminal_lets_open_requests_end_cleanly(commands, admin, origin):
    server = commands.serve()
    client = http_client(server.url, admin.token)
    client.add(origin.put("/feed", rss("Tides")))
    assert slowly_until(client.titles) == ["Tides"]
    with streams_beyond_the_ordinary_threads(server.url, client):
        os.killpg(server.pid, signal.SIGHUP)
    assert server.wait(60) == 0


@pytest.mark.parametrize(("command", "name"), [("web", "web process"), ("worker", "worker")])
def test_death_of_one_child_stops_everything(commands, admin, command, name):
    server = commands.serve()
    [child, *_] = until(
        lambda: [one for one in family(server) if one.parent == server.pid and command in one.words]
    )
    stream = Stream(server.url, admin.token, "subscription { feedFetched { status } }")
    os.kill(child.pid, signal.SIGKILL)
    assert server.wait(60) == 1
    assert f"The {name} was killed by signal 9" in server.log.read_text()
    until(lambda: family(server) == [], seconds=60)
    stream.close()


def test_taken_port_is_named_and_does_not_cost_the_first_sign_in(run, loom):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        for result in (run("serve", "--port", port, status=1), run("serve", status=1, PORT=port)):
            assert f"127.0.0.1 port {port}: Address already in use" in result.stderr
    assert users.count(loom.db) == 0


def test_a_client_that_connects_before_the_web_process_is_up_gets_prompt_replies(kind):
    with (
        serving.listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        accepted, _ = listener.accept()
        with accepted:
            assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_database_that_cannot_be_prepared_stops_the_start(commands, tmp_path):
    (tmp_path / "notes.db").write_text("No database is in here. " * 100)
    server = commands.start("serve", "--port", "0", DATABASE_URL=f"sqlite:///{tmp_path}/notes.db")
    assert server.wait(60) == 1
    assert server.log.read_text().splitlines() == [
        "Error: The database in DATABASE_URL failed: file is not a database"
    ]
    assert family(server) == []
