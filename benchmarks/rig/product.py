"""Feedloom, driven by its commands and its API."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from sqlalchemy import select, update

from benchmarks.rig import postgres
from benchmarks.rig.processes import free_port, is_listening, until
from models.base.settings import Settings
from models.database import Database
from models.database.tables import articles, marks

ROOT = Path(__file__).parents[2]
EMAIL = "reader@example.com"
SETTINGS = {
    "allowed_networks": "127.0.0.0/8",
    "og_images": 0,
    "rate_limits": 0,
    "host_spacing_seconds": 0,
    "refresh_gap_seconds": 0,
}


class Product:
    def __init__(self, folder: Path, database_url: str, settings: dict[str, object]) -> None:
        self.folder, self.database_url, self.port = folder, database_url, free_port()
        self.env = {
            **{name: value for name, value in os.environ.items() if name != "SENTRY_DSN"},
            **{f"FEEDLOOM_{k.upper()}": str(v) for k, v in (SETTINGS | settings).items()},
            "DATABASE_URL": database_url,
            "PYTHONPATH": str(ROOT),
        }
        self.token = self.add_user(EMAIL)
        self.db = Database(Settings(DATABASE_URL=database_url))

    def run(self, *words: str, stdin: str = "") -> str:
        command = [sys.executable, "-m", "cli", *words]
        options = {"cwd": self.folder, "env": self.env, "text": True, "timeout": 1800}
        return subprocess.check_output(command, input=stdin, **options)

    def start(self, *words: str, module: str = "cli") -> subprocess.Popen:
        """Its output goes to `log` in the folder."""
        with (self.folder / "log").open("a") as log:
            options = {"stdout": log, "stderr": log, "start_new_session": True}
            command = [sys.executable, "-m", module, *words]
            return subprocess.Popen(command, cwd=self.folder, env=self.env, **options)

    def start_web(self) -> subprocess.Popen:
        options = ["--threads=8", "--preload", "--no-control-socket"]
        web = self.start("wsgi:app", f"--bind=127.0.0.1:{self.port}", *options, module="gunicorn")
        until(lambda: is_listening(self.port))
        return web

    def add_user(self, email: str) -> str:
        self.run("user", "add", email, "--admin", "--password-stdin", stdin="benchmark password\n")
        return self.run("token", email).strip()

    def follow(self, urls: list[str], email: str = EMAIL) -> None:
        outlines = "".join(f'<outline xmlUrl="{url}"/>' for url in urls)
        self.run("import", "-", "--user", email, stdin=f"<opml><body>{outlines}</body></opml>")

    def age_old_articles(self, days: int = 300) -> None:
        """Let articles with old dates seem to have arrived long ago, so that they are pruned."""
        long_ago = self.db.now() - timedelta(days=days)
        old = marks.c.article_id.in_(select(articles.c.id).where(articles.c.timeline_at < long_ago))
        with self.db.write() as tx:
            tx.run(
                update(marks).where(old, marks.c.arrived_at > long_ago).values(arrived_at=long_ago)
            )

    def vacuum(self) -> None:
        """On PostgreSQL only."""
        with self.db.backend.reading() as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")

    def bytes_on_disk(self) -> int:
        if self.database_url.startswith("postgres"):
            return postgres.bytes_on_disk(self.database_url)
        with self.db.backend.reading() as connection:
            pages = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            return connection.exec_driver_sql(pages).scalar()


@contextmanager
def product(server: postgres.Postgres | None, **settings: object) -> Iterator[Product]:
    """On a new database of that server, or on SQLite. It has one admin."""
    with tempfile.TemporaryDirectory(prefix="feedloom-bench-") as folder:
        url = server.new_database() if server else f"sqlite:///{folder}/feedloom.db"
        made = Product(Path(folder), url, settings)
        try:
            yield made
        finally:
            made.db.close()
            if server:
                server.drop(url)


class Http:
    """One kept-alive connection to a server on loopback."""

    def __init__(self, port: int, headers: dict[str, str]) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._headers = {"Content-Type": "application/json", **headers}

    def __call__(self, path: str, body: object = None) -> bytes:
        """Bytes are sent with PUT, and any other body as JSON with POST."""
        method, text = "GET" if body is None else "PUT", body
        if not isinstance(body, bytes | None):
            method, text = "POST", json.dumps(body).encode()
        for is_last_try in (False, True):  # the server closes a connection that has been idle
            try:
                self._connection.request(method, path, text, self._headers)
                return self._connection.getresponse().read()
            except (OSError, http.client.HTTPException):
                self._connection.close()
                if is_last_try:
                    raise
        raise AssertionError


class ApiError(Exception):
    pass


class Api:
    def __init__(self, port: int, token: str) -> None:
        self._http = Http(port, {"Authorization": f"Bearer {token}"})

    def __call__(self, query: str, **variables: object):
        """The value of the document's first field."""
        data = self.rest("/graphql", {"query": query, "variables": variables})
        return next(iter(data.values()))

    def rest(self, path: str, body: object = None):
        reply = json.loads(self._http(path, body))
        if "errors" in reply:
            raise ApiError(reply["errors"][0]["extensions"]["code"])
        return reply["data"]

    def every(self, field: str, selection: str) -> list[dict]:
        query = f"""query($after: String) {{ {field}(first: 200, after: $after) {{
            nodes {{ {selection} }} pageInfo {{ hasNextPage endCursor }} }} }}"""
        page = self(query)
        nodes = page["nodes"]
        while page["pageInfo"]["hasNextPage"]:
            page = self(query, after=page["pageInfo"]["endCursor"])
            nodes += page["nodes"]
        return nodes
