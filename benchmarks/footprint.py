"""What `feedloom serve` costs a small server: the time to its first answer, and its memory at rest.

Memory is the sum of the processes' proportional set sizes, after the feeds have been fetched and a
user has read and searched them.
"""

import argparse
import http.client
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from statistics import median

from benchmarks.rig import corpus
from benchmarks.rig.peers import Miniflux
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import family, free_port, shared_megabytes, stopping, until
from benchmarks.rig.product import ROOT, SETTINGS, Api, Http
from tests.support.origin import Origin, item, rss

REST_SECONDS, STARTS = 45, 5
READING = (
    "{ feeds(first: 200) { nodes { id title unreadCount } } }",
    "{ articles(first: 50) { nodes { id title html feed { title } } } }",
    '{ articles(first: 50, filter: {query: "the OR news"}) { nodes { id title description } } }',
)


def answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", "/healthz")
        return bool(connection.getresponse())
    return False


@contextmanager
def serving(checkout: Path, folder: str) -> Iterator[tuple[int, int, float]]:
    """Gives the ID of the process, its port, and how many seconds its first answer took."""
    env = {f"FEEDLOOM_{name.upper()}": str(value) for name, value in SETTINGS.items()}
    port, started = free_port(), time.perf_counter()
    command = [sys.executable, "-m", "cli", "serve", "--port", str(port)]
    with Path(folder, "log").open("a") as log:
        options = {"cwd": folder, "stdout": log, "stderr": log, "start_new_session": True}
        server = subprocess.Popen(command, env=env | {"PYTHONPATH": str(checkout)}, **options)
    with stopping(server):
        until(lambda: answers(port), step=0.01)
        yield server.pid, port, time.perf_counter() - started


def feedloom(checkout: Path, urls: list[str]) -> str:
    firsts, laters = [], []
    for _ in range(STARTS):
        with tempfile.TemporaryDirectory() as folder:
            for took in (firsts, laters):
                with serving(checkout, folder) as (_, _, seconds):
                    took.append(seconds)
    with tempfile.TemporaryDirectory() as folder, serving(checkout, folder) as (pid, port, _):
        api = Api(port, re.search(r"fl_\w+", Path(folder, "log").read_text())[0])
        for url in urls:
            api("mutation($url: String!) { addFeed(input: {url: $url}) { id } }", url=url)
        until(lambda: all(feed["status"] != "PENDING" for feed in api.every("feeds", "status")))
        Http(port, {})("/")
        for query in READING * 20:
            api(query)
        for article in api(READING[1])["nodes"]:
            mark = "mutation($id: ID!) { markArticles(ids: [$id], read: true) { id } }"
            api(mark, id=article["id"])
        time.sleep(REST_SECONDS)
        each = [*filter(None, map(shared_megabytes, family(pid)))]
    starts = f"first start {median(firsts):.2f} s, later starts {median(laters):.2f} s"
    return f"{starts}, {sum(each):.0f} MB ({' + '.join(f'{one:.0f}' for one in each)})"


def miniflux(program: Path, urls: list[str]) -> str:
    with Postgres().running() as server:
        theirs, port = Miniflux(program, server.new_database()), free_port()
        theirs.follow(1, urls)
        theirs.db.close()
        env = theirs.env | {"LISTEN_ADDR": f"127.0.0.1:{port}"}
        theirs.run("-refresh-feeds")
        with stopping(subprocess.Popen([program], env=env, start_new_session=True)) as process:
            until(lambda: answers(port))
            get = Http(port, {"X-Auth-Token": "key-1"})
            for path in ("feeds", "entries?limit=50", "entries?limit=50&search=news") * 20:
                get(f"/v1/{path}")
            time.sleep(REST_SECONDS)
            own, database = shared_megabytes(process.pid), server.megabytes()
    return f"{own + database:.0f} MB ({own:.0f}, and {database:.0f} for PostgreSQL)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bodies", type=Path, help="a folder of feeds to follow")
    parser.add_argument("--old", type=Path, help="a checkout of another release")
    parser.add_argument("--miniflux", type=Path, help="its program")
    options = parser.parse_args()
    if options.bodies:
        feeds = [path.read_bytes() for path in sorted(options.bodies.iterdir())]
    else:
        items = [item(title, text=html) for title, html in corpus.articles(None)]
        feeds = [rss(*items[n::40]) for n in range(40)]
    with closing(Origin()) as origin:
        urls = [origin.put(f"/{n}", feed) for n, feed in enumerate(feeds)]
        print("Feedloom:", feedloom(ROOT, urls), flush=True)
        if options.old:
            print("The other release:", feedloom(options.old.resolve(), urls), flush=True)
        if options.miniflux:
            print("Miniflux:", miniflux(options.miniflux, urls))


if __name__ == "__main__":
    main()
