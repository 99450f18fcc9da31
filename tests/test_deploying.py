"""The Procfile, as a Heroku-style host runs it."""

import os
import re
import runpy
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url

from models import startup
from models.base import telemetry
from tests.support import databases
from tests.support.families import assert_workers_share_one_limit, slowly_until
from tests.support.loom import PASSWORD, until
from tests.support.origin import rss
from tests.support.processes import (
    ROOT,
    Commands,
    assert_long_addresses_are_explained,
    free_port,
    graphql_requests_counted,
    http_client,
    is_listening,
)
from tests.support.programs import program
from tests.support.streams import Stream, streams_beyond_the_ordinary_threads

HONCHO = (sys.executable, "-m", "honcho")
LOGIN = 'mutation($p: String!) { login(email: "a@example.com", password: $p) { token } }'


@pytest.mark.skipif(not databases.POSTGRES, reason="needs PostgreSQL")
@pytest.mark.parametrize("kind", ["postgres"])
def test_procfile_deploys_on_postgres(empty_database_url, tmp_path, origin):
    shutil.copy(ROOT / "Procfile", tmp_path)
    release = dict(line.split(": ", 1) for line in (ROOT / "Procfile").read_text().splitlines())[
        "release"
    ]
    port = free_port()
    host = {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]),
        "DATABASE_URL": empty_database_url.replace("postgresql://", "postgres://"),
        "DYNO": "web.1",
        "PORT": str(port),
        "WEB_CONCURRENCY": "04",  # as the buildpack sets it for 1 GB
        "FEEDLOOM_ADMIN_EMAIL": "a@example.com",
        "FEEDLOOM_ADMIN_PASSWORD": PASSWORD,
        "FEEDLOOM_RATE_LIMITS": "1",
        "GUNICORN_CMD_ARGS": "--access-logfile -",
    }
    with closing(Commands(tmp_path, empty_database_url)) as commands:
        released = commands.start("run", *release.split(), program=HONCHO, **host)
        assert released.wait(120) == 0, released.log.read_text()
        honcho = commands.start("start", "web", "worker", program=HONCHO, **host)
        try:
            until(lambda: "worker_started" in honcho.log.read_text(), seconds=90)
            until(lambda: honcho.log.read_text().count("Booting worker") == 2, seconds=90)
            url = f"http://127.0.0.1:{port}"
            workers = [
                int(pid)
                for pid in re.findall(r"Booting worker with pid: (\d+)", honcho.log.read_text())
            ]
            admin = http_client(url, http_client(url)(LOGIN, p=PASSWORD)["token"])
            assert_workers_share_one_limit(workers, url, spent=1)
            slowly_until(lambda: graphql_requests_counted(url, admin.token) == 62)  # by both
            admin.add(origin.put("/feed", rss("Tides")))
            assert slowly_until(admin.titles) == ["Tides"]
            assert_long_addresses_are_explained(url, admin.token)
            with streams_beyond_the_ordinary_threads(url, admin):
                honcho.terminate()
        finally:
            honcho.terminate()  # its children have sessions of their own, so it has to end them
            honcho.wait(60)
        log = honcho.log.read_text()
    assert "worker_stopped" in log
    assert log.count("Booting worker") == 2
    assert "Traceback" not in log
    assert "GET /reader/<path:path> 200" in log
    assert "google.com" not in log  # which is in that request's query
    assert "DATA WILL BE LOST" not in log
    assert "SIGKILL" not in log


@pytest.mark.parametrize(
    ("env", "workers"),
    [({"DYNO": "web.1"}, 2), ({"DYNO": "web.1", "FEEDLOOM_DATABASE_CONNECTIONS": "6"}, 8), ({}, 8)],
)
def test_a_dyno_has_more_than_two_web_processes_only_by_choice(monkeypatch, env, workers):
    for name, value in (env | {"WEB_CONCURRENCY": "8"}).items():
        monkeypatch.setenv(name, value)
    assert runpy.run_path(str(ROOT / "cli/web_server.py")).get("workers", 8) == workers


@pytest.mark.parametrize("kind", ["sqlite"])
def test_streams_leave_threads_to_a_procfile_of_the_first_release(commands, reader, other, admin):
    port = free_port()
    options = f"wsgi:app --bind 127.0.0.1:{port} --threads 8 --preload --no-control-socket"
    web = commands.start(*options.split(), program=(sys.executable, "-m", "gunicorn"))
    until(lambda: "Booting worker" in web.log.read_text(), seconds=90)
    url, query = f"http://127.0.0.1:{port}", "subscription { articleArrived { id } }"
    streams = [Stream(url, user.token, query) for user in (reader, other, reader, other, admin)]
    assert [one.response.status for one in streams] == [200, 200, 200, 200, 503]
    assert http_client(url, admin.token)("{ me { email } }") == {"email": "admin@example.com"}
    web.terminate()
    assert [one.response.read() for one in streams[:4]] == [b":\n\n"] * 4
    for one in streams:
        one.close()
    assert web.wait(60) == 0


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("dyno", ["web.1", ""])
def test_sqlite_on_a_disk_that_does_not_last_gets_a_warning(
    database_url, monkeypatch, caplog, dyno
):
    monkeypatch.setenv("DATABASE_URL", database_url)
    monkeypatch.setenv("DYNO", dyno)
    startup.open_database(telemetry.log.level).close()
    warnings = [one.message for one in caplog.records if one.levelname == "CRITICAL"]
    assert ["DATA WILL BE LOST" in text for text in warnings] == ([True] if dyno else [])


def assert_bears_a_crowd(server, token, origin):
    admin = http_client(server.url, token)
    admin.add(origin.put("/feed", rss(*(f"Tide {n}" for n in range(50)))))
    ids = [one["id"] for one in until(admin.articles)]

    def work(n):
        admin.mark(ids[n : n + 1], read=True)
        return admin.articles("createdAt", query="tide")[0]["createdAt"][-6:]

    with ThreadPoolExecutor(16) as threads:
        assert set(threads.map(work, range(48))) == {"+00:00"}
    assert admin("{ me { unreadCount } }") == {"unreadCount": 2}
    assert "level=error" not in server.log.read_text()


@pytest.mark.skipif(not databases.POSTGRES, reason="needs PostgreSQL")
@pytest.mark.parametrize("kind", ["postgres"])
def test_defaults_fit_a_plan_of_twenty_connections(empty_database_url, tmp_path, origin):
    url = make_url(empty_database_url)
    name = url.database
    with psycopg.connect(empty_database_url, autocommit=True) as owner:
        owner.execute(f"CREATE ROLE {name} LOGIN PASSWORD 'small' CONNECTION LIMIT 18")
        owner.execute(f"GRANT ALL ON SCHEMA public TO {name}")
        limited = url.set(username=name, password="small").render_as_string(hide_password=False)
        try:
            with closing(Commands(tmp_path, limited)) as commands:
                server = commands.serve(WEB_CONCURRENCY="2")
                assert_bears_a_crowd(
                    server, re.search(r"fl_\w+", server.log.read_text())[0], origin
                )
        finally:
            owner.execute(f"DROP OWNED BY {name}; DROP ROLE {name}")


@pytest.mark.skipif(not databases.POSTGRES, reason="needs PostgreSQL")
@pytest.mark.parametrize("kind", ["postgres"])
def test_behind_pgbouncer_in_transaction_mode(empty_database_url, tmp_path, origin):
    url, port = make_url(empty_database_url), free_port()
    target = f"host={url.host} port={url.port or 5432} user={url.username} timezone=Asia/Tokyo"
    target += f" password={url.password}" * bool(url.password)
    (tmp_path / "bouncer.ini").write_text(
        f"[databases]\n{url.database} = {target}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = any\npool_mode = transaction\ndefault_pool_size = 5\n"
    )
    pooled = url.set(host="127.0.0.1", port=port).render_as_string(hide_password=False)
    with closing(Commands(tmp_path, pooled)) as commands:
        as_user = ["--user=nobody"] * (os.getuid() == 0)  # it refuses to run as root
        commands.start(*as_user, "bouncer.ini", program=[program("pgbouncer")])
        until(lambda: is_listening(port))
        server = commands.serve()
        assert_bears_a_crowd(server, re.search(r"fl_\w+", server.log.read_text())[0], origin)
