"""Many open streams on the default `feedloom serve`: delay, the cost to queries, and memory."""

import argparse
import json
import selectors
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from statistics import median

from argon2 import PasswordHasher, profiles
from sqlalchemy import func, select

from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import cpu_seconds, family, seconds, stopping, until
from benchmarks.rig.product import Api, Product, product
from models.accounts import passwords, tokens, users
from models.database.tables import arrivals
from models.workflows.following import feed_edits
from tests.support.origin import Origin, rss

STREAM = "subscription($f: ArticleFilter) { articleArrived(filter: $f) { title feed { title } } }"
QUERY = "{ articles(first: 20) { nodes { id title link read feed { title } } } }"
QUERIES_A_TURN, ARTICLES_A_TURN = 150, 2


def open_stream(port: int, token: str, query: str | None) -> socket.socket:
    body = json.dumps({"query": STREAM, "variables": {"f": {"query": query}}})
    connection = socket.create_connection(("127.0.0.1", port), timeout=60)
    connection.sendall(
        f"POST /graphql HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        "Accept: text/event-stream\r\nContent-Type: application/json\r\n"
        f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
    )
    assert b" 200 " in (head := connection.recv(4096)), head
    return connection


@contextmanager
def streams(port: int, secrets: list[str], query: str | None) -> Iterator[list[socket.socket]]:
    with ExitStack() as stack:
        yield [stack.enter_context(open_stream(port, secret, query)) for secret in secrets]
    time.sleep(1)  # for the server to notice


class Publisher:
    """A feed that some of the listeners follow."""

    def __init__(self, ours: Product, origin: Origin, path: str, user_ids: list[int]) -> None:
        self._ours, self._origin, self._path, self.readers = ours, origin, path, len(user_ids)
        self._titles = [f"Old {n}" for n in range(20)]
        url = origin.put(path, rss(*self._titles))
        self._feed_id = feed_edits.add(ours.db, 1, url).id
        for user_id in user_ids:
            feed_edits.add(ours.db, user_id, url)

    def delays(self, api: Api, connections: list[socket.socket]) -> list[float]:
        """From the commit of a new article to each reader's event."""
        self._titles.append(title := f"News {self._path} {len(self._titles)}.")
        self._origin.put(self._path, rss(*self._titles))
        api("mutation($id: ID!) { refresh(feedIds: [$id]) { queued } }", id=self._feed_id)
        heard_at, deadline = [], time.time() + 30
        with selectors.DefaultSelector() as waiting:
            for connection in connections:
                waiting.register(connection, selectors.EVENT_READ)
            while len(heard_at) < self.readers:
                assert time.time() < deadline, f"only {len(heard_at)} readers got the article"
                for key, _ in waiting.select(1):
                    if title.encode() in key.fileobj.recv(65_536):
                        heard_at.append(time.time())
        with self._ours.db.read() as tx:
            committed_at = tx.value(select(func.max(arrivals.c.committed_at)))
        return [at - committed_at.timestamp() for at in heard_at]


def proportional_megabytes(pids: list[int]) -> float:
    """Pages that forks share count once."""
    lines = "".join(Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids).splitlines()
    return sum(int(line.split()[1]) for line in lines if line.startswith("Pss:")) * 1024 / 1e6


def measure(
    ours: Product, origin: Origin, count: int, query: str | None, turns: int
) -> dict[str, str]:
    ids = [users.create(ours.db, f"{n}@example.com", "benchmark").id for n in range(count)]
    secrets = [tokens.create(ours.db, user_id, "Bot")[0] for user_id in ids]
    publishers = [
        Publisher(ours, origin, f"/{n}", ids[:n]) for n in sorted({1, count // 10 or 1, count})
    ]
    with stopping(ours.start("serve", "--port", str(ours.port))) as server:
        until(lambda: (ours.folder / "log").read_text().count("event=attempt") >= len(publishers))
        api = Api(ours.port, ours.token)

        def query_times() -> list[float]:
            return [seconds(lambda: api(QUERY)) for _ in range(QUERIES_A_TURN)]

        query_times()
        web = [
            n for n in family(server.pid) if b"\0web\0" in Path(f"/proc/{n}/cmdline").read_bytes()
        ]
        before, without, beside = proportional_megabytes(web), [], []
        delays = {one: [] for one in publishers}
        for _ in range(turns):
            without += query_times()
            with streams(ours.port, secrets, query) as connections:
                time.sleep(1)
                beside += query_times()
                for one in publishers * ARTICLES_A_TURN:
                    delays[one] += one.delays(api, connections)
        with streams(ours.port, secrets, query):
            time.sleep(1)
            used = sum(map(cpu_seconds, web))
            time.sleep(5)
            idle, after = (sum(map(cpu_seconds, web)) - used) / 5, proportional_megabytes(web)
            stop = seconds(lambda: (server.terminate(), server.wait()))
    return {
        **{
            f"Commit to client, {one.readers} following: median, worst": (
                f"{median(times):.2f} s, {max(times):.2f} s"
            )
            for one, times in delays.items()
        },
        "A query: without streams, with them": (
            f"{median(without) * 1000:.1f} ms, {median(beside) * 1000:.1f} ms"
        ),
        "The web processes' memory: without, with": f"{before:.0f} MB, {after:.0f} MB",
        "Their CPU while nothing happens": f"{idle:.0%} of a core",
        "A stop with all open": f"{stop:.1f} s",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=500, help="each of another user")
    parser.add_argument("--database", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--query", help="a filter for each stream; `news` matches every article")
    parser.add_argument("--turns", type=int, default=4, help="each without streams, then with them")
    options = parser.parse_args()
    passwords.hasher = PasswordHasher.from_parameters(profiles.CHEAPEST)
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.database != "sqlite" else None
        ours = stack.enter_context(product(server))
        origin = stack.enter_context(closing(Origin()))
        for name, figure in measure(
            ours, origin, options.streams, options.query, options.turns
        ).items():
            print(f"| {name} | {figure} |")


if __name__ == "__main__":
    main()
