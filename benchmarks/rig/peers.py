"""Feed servers that can be told to fetch everything, or nothing. All use 32 threads."""

import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.rig import postgres
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.product import product
from models.accounts import users
from models.features.views import views

THREADS = 32
READER = f"""
import json, sys, reader
app = reader.make_reader(sys.argv[1])
if sys.argv[2] == "follow":
    app.enable_search()
    for url in json.load(sys.stdin):
        app.add_feed(url)
elif sys.argv[2] == "count":
    print(app.get_entry_counts().total)
else:
    app.update_feeds(workers={THREADS}, scheduled=sys.argv[2] == "due")
    app.update_search()
"""


@dataclass
class Peer:
    fetch_all: Callable[[], object]
    fetch_nothing: Callable[[], object]  # the same command, when no feed is due
    count_articles: Callable[[], int]
    bytes_on_disk: Callable[[], int]
    prepare: Callable[[], object] = lambda: None  # for `fetch_all`, and not timed


@contextmanager
def feedloom(server: Postgres | None, urls: list[str], rules: Sequence[str] = ()) -> Iterator[Peer]:
    """With rules, which mute, star and tag by turns, the account also folds copies."""
    with product(server, threads=THREADS) as ours:
        ours.follow(urls)
        for n, query in enumerate(rules):
            actions = (n % 3 == 0, n % 3 == 1, [f"tag {n}"] * (n % 3 == 2))
            views.save(ours.db, 1, views.Definition(f"Rule {n}", query, *actions))
        users.set_folding(ours.db, users.with_id(ours.db, 1), bool(rules))

        def count() -> int:
            with ours.db.backend.reading() as connection:
                return connection.exec_driver_sql("SELECT count(*) FROM articles").scalar()

        yield Peer(
            lambda: ours.run("fetch", "--all"), lambda: ours.run("fetch"), count, ours.bytes_on_disk
        )


class Miniflux:
    def __init__(self, program: Path, database_url: str) -> None:
        self.program = program
        self.env = {
            "DATABASE_URL": database_url,
            "WORKER_POOL_SIZE": str(THREADS),
            "BATCH_SIZE": "1000000",
            "LOG_LEVEL": "error",
        }
        self.run("-migrate")
        self.db = psycopg.connect(database_url, autocommit=True)
        self.db.execute(
            # With an icon at hand, it requests nothing but feeds.
            "INSERT INTO icons (id, hash, mime_type, content) VALUES (1, '', 'image/png', '')"
        )

    def run(self, flag: str) -> None:
        subprocess.run([self.program, flag], env=self.env, check=True, capture_output=True)

    def follow(self, user: int, urls: list[str]) -> None:
        """The user's ID is that of their category too, and their API key is `key-ID`."""
        self.db.execute(
            f"INSERT INTO users (id, username) VALUES ({user}, 'user{user}');"
            f"INSERT INTO integrations (user_id) VALUES ({user});"
            f"INSERT INTO categories (id, user_id, title) VALUES ({user}, {user}, 'All');"
            f"INSERT INTO api_keys (user_id, token, description) VALUES ({user}, 'key-{user}', '')"
        )
        self.db.execute(
            f"""WITH added AS (
                INSERT INTO feeds (user_id, category_id, title, feed_url, site_url)
                SELECT {user}, {user}, url, url, url FROM unnest(%s::text[]) url RETURNING id
            ) INSERT INTO feed_icons (feed_id, icon_id) SELECT id, 1 FROM added""",
            [urls],
        )


@contextmanager
def miniflux(program: Path, server: Postgres, urls: list[str]) -> Iterator[Peer]:
    url = server.new_database()
    theirs = Miniflux(program, url)
    theirs.follow(1, urls)
    with theirs.db as db:
        yield Peer(
            lambda: theirs.run("-refresh-feeds"),
            lambda: theirs.run("-refresh-feeds"),
            lambda: db.execute("SELECT count(*) FROM entries").fetchone()[0],
            lambda: postgres.bytes_on_disk(url),
            lambda: db.execute("UPDATE feeds SET next_check_at = now() - interval '1 hour'"),
        )
    server.drop(url)


@contextmanager
def reader(python: Path, urls: list[str]) -> Iterator[Peer]:
    with tempfile.TemporaryDirectory(prefix="feedloom-bench-") as folder:

        def run(action: str) -> str:
            command = [python, "-c", READER, f"{folder}/reader.db", action]
            return subprocess.check_output(command, input=json.dumps(urls), text=True, cwd=folder)

        run("follow")
        yield Peer(
            lambda: run("all"),
            lambda: run("due"),
            lambda: int(run("count")),
            lambda: sum(file.stat().st_size for file in Path(folder).iterdir()),
        )
