"""Reading at 100,000 and at 1,000,000 articles, idle and while the worker ingests."""

import argparse
import itertools
import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import quantiles
from subprocess import DEVNULL, Popen

from sqlalchemy import select

from benchmarks.rig import corpus, library
from benchmarks.rig.farm import Farm
from benchmarks.rig.peers import Miniflux
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import free_port, is_listening, seconds, stopping, until
from benchmarks.rig.product import Api, Http, Product, product
from benchmarks.views import SIDEBAR
from models.database.tables import marks
from models.library.lists import articles
from models.library.marks import marks as marks_of

PAGE = 50
TURNS, SAMPLES_A_TURN, SECONDS_A_TURN = 10, 10, 0.5
ARTICLES = f"""query($filter: ArticleFilter, $after: String) {{
    articles(filter: $filter, first: {PAGE}, after: $after) {{
        nodes {{ id title link author publishedAt read starred html feed {{ id title }} }}
        pageInfo {{ hasNextPage endCursor }} }} }}"""
Screens = dict[str, tuple[Callable[[], list], int]]  # each with the rows that it must show


def our_screens(ours: Product, caught_up_token: str, depth: int) -> Screens:
    api, caught_up = Api(ours.port, ours.token), Api(ours.port, caught_up_token)
    timeline = select(marks.c.article_id).where(marks.c.user_id == 1)
    with ours.db.read() as tx:
        deep_id = tx.value(timeline.order_by(marks.c.timeline_at.desc()).offset(depth).limit(1))
    deep = articles.TIMELINE.cursor_of(articles.with_ids(ours.db, 1, [deep_id])[0])

    def page(client: Api = api, after: str | None = None, **wanted: object) -> Callable[[], list]:
        return lambda: client(ARTICLES, filter=wanted, after=after)["nodes"]

    create = "mutation($input: ViewInput!) { createView(input: $input) { id } }"
    views = {
        name: api(create, input={"name": name, "query": query})["id"]
        for name, query in library.view_queries().items()
    }
    first_count = seconds(lambda: api(SIDEBAR))
    print(f"The first count of {len(views)} views took {1000 * first_count:,.0f} ms.", flush=True)
    flips = itertools.cycle([True, False])

    def sidebar() -> list:
        """Each time, an article has just been marked."""
        marks_of.set_marks(ours.db, 1, [deep_id], next(flips), None)
        return api(SIDEBAR)

    return {
        "Timeline": (page(), PAGE),
        "Unread": (page(read=False), PAGE),
        "Unread, 99% read": (page(caught_up, read=False), PAGE),
        "One folder": (page(folder="News"), PAGE),
        "100,000 deep": (page(after=deep), PAGE),
        "Feed list": (lambda: api.every("feeds", "id title url status unreadCount"), library.FEEDS),
        "Rare word": (page(search=library.RARE_WORD), library.RARE_ARTICLES),
        "Unread, folded": (page(read=False, fold=True), PAGE),
        **{
            f"View: {name}": (page(viewId=views[name], read=False, fold=True), PAGE)
            for name in list(views)[:8]
        },
        "20 views with counts": (sidebar, len(views)),
    }


def their_screens(port: int) -> Screens:
    http = Http(port, {"X-Auth-Token": "key-1"})
    entries = f"/v1/entries?order=published_at&direction=desc&limit={PAGE}"

    def feed_list() -> list:
        assert json.loads(http("/v1/feeds/counters"))["unreads"]
        return json.loads(http("/v1/feeds"))

    return {
        "Timeline": (lambda: json.loads(http(entries))["entries"], PAGE),
        "Unread": (lambda: json.loads(http(entries + "&status=unread"))["entries"], PAGE),
        "Feed list": (feed_list, library.FEEDS),
    }


def timed(columns: dict[str, Screens]) -> dict[str, dict[str, str]]:
    """The columns take turns, so that a machine whose speed drifts treats them alike."""
    times: dict[tuple[str, str], list[float]] = defaultdict(list)
    for _ in range(TURNS):
        for heading, screens in columns.items():
            for name, (load, rows) in screens.items():
                assert len(load()) == rows, name
                turn: list[float] = []
                while len(turn) < SAMPLES_A_TURN and sum(turn) < SECONDS_A_TURN:
                    started = time.perf_counter()
                    load()
                    turn.append(time.perf_counter() - started)
                times[heading, name] += turn
    results: dict[str, dict[str, str]] = defaultdict(dict)
    for (heading, name), samples in times.items():
        cuts = quantiles(samples, n=20, method="inclusive")
        results[heading][name] = f"{1000 * cuts[9]:,.1f} / {1000 * cuts[18]:,.1f}"
    return results


@contextmanager
def ingesting(ours: Product, farm: Farm) -> Iterator[None]:
    """The worker at full speed on another user's feeds, which never stop publishing."""
    api, done = Api(ours.port, ours.add_user("busy@example.com")), threading.Event()
    ours.follow(farm.urls(1000), "busy@example.com")

    def keep_busy() -> None:
        while not done.wait(1):
            farm.publish()
            api("mutation { refresh { queued } }")

    with stopping(ours.start("worker")), ThreadPoolExecutor() as threads:
        before, publishing = farm.replies[200], threads.submit(keep_busy)
        try:
            until(lambda: farm.replies[200] > before + 100)
            yield
        finally:
            done.set()
            publishing.result()


def serve_ours(stack: ExitStack, server: Postgres | None, size: int) -> tuple[Product, str]:
    """With the token of the user who has caught up."""
    ours = stack.enter_context(product(server))
    token = ours.add_user(library.CAUGHT_UP)
    library.fill_ours(ours, size)
    stack.enter_context(stopping(ours.start_web()))
    return ours, token


def serve_miniflux(stack: ExitStack, program: Path, server: Postgres, size: int) -> int:
    theirs, port = Miniflux(program, server.new_database()), free_port()
    library.fill_miniflux(theirs, size)
    env = theirs.env | {"LISTEN_ADDR": f"127.0.0.1:{port}", "DISABLE_SCHEDULER_SERVICE": "1"}
    process = Popen([program], env=env, stderr=DEVNULL, start_new_session=True)
    stack.enter_context(stopping(process))
    until(lambda: is_listening(port))
    return port


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--miniflux", type=Path, help="its program")
    options = parser.parse_args()
    depth = options.sizes[0] - 2 * PAGE
    with ExitStack() as stack:
        farm = stack.enter_context(Farm(corpus.articles(None)).running())
        server = stack.enter_context(Postgres().running())
        idle, largest = {}, {}
        for size in options.sizes:
            for name, on in (("SQLite", None), ("PostgreSQL", server)):
                ours, token = serve_ours(stack, on, size)
                idle[f"{name}, {size:,}"] = screens = our_screens(ours, token, depth)
                largest[name] = ours, screens
            if options.miniflux:
                port = serve_miniflux(stack, options.miniflux, server, size)
                idle[f"Miniflux, {size:,}"] = their_screens(port)
            print(f"Stored {size:,} articles.", flush=True)
        server.execute("CHECKPOINT")
        columns = timed(idle)
        for name, (ours, screens) in largest.items():
            with ingesting(ours, farm):
                columns |= timed({f"{name}, ingesting": screens})

    headings = sorted(columns, key=lambda heading: heading.partition(",")[0], reverse=True)
    print("\n| p50 / p95, ms |", " | ".join(headings), "|")
    for row in columns[headings[0]]:
        print(f"| {row} |", " | ".join(columns[one].get(row, "") for one in headings), "|")


if __name__ == "__main__":
    main()
