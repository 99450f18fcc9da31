"""Reading at 100,000 and at 1,000,000 articles, idle and while the worker ingests."""

import argparse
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
from benchmarks.rig.processes import free_port, is_listening, stopping, until
from benchmarks.rig.product import Api, Http, Product, product
from models.reading import articles
from models.tables import marks

PAGE, SAMPLES, LONGEST_SECONDS = 50, 100, 4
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

    return {
        "Timeline": (page(), PAGE),
        "Unread": (page(read=False), PAGE),
        "Unread, 99% read": (page(caught_up, read=False), PAGE),
        "One folder": (page(folder="News"), PAGE),
        "100,000 deep": (page(after=deep), PAGE),
        "Feed list": (lambda: api.every("feeds", "id title url status unreadCount"), library.FEEDS),
        "Rare word": (page(search=library.RARE_WORD), library.RARE_ARTICLES),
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


def timed(screens: Screens) -> dict[str, str]:
    results = {}
    for name, (load, rows) in screens.items():
        assert len(load()) == rows, name
        times: list[float] = []
        while len(times) < 10 or (len(times) < SAMPLES and sum(times) < LONGEST_SECONDS):
            started = time.perf_counter()
            load()
            times.append(time.perf_counter() - started)
        cuts = quantiles(times, n=20, method="inclusive")
        results[name] = f"{1000 * cuts[9]:.1f} / {1000 * cuts[18]:.1f}"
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


def serve_miniflux(stack: ExitStack, theirs: Miniflux) -> int:
    port = free_port()
    env = theirs.env | {"LISTEN_ADDR": f"127.0.0.1:{port}", "DISABLE_SCHEDULER_SERVICE": "1"}
    process = Popen([theirs.program], env=env, stderr=DEVNULL, start_new_session=True)
    stack.enter_context(stopping(process))
    until(lambda: is_listening(port))
    return port


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--miniflux", type=Path, help="its program")
    options = parser.parse_args()
    depth = options.sizes[0] - 2 * PAGE
    columns: dict[str, dict[str, str]] = defaultdict(dict)

    def measure(heading: str, screens: Screens) -> None:
        columns[heading] = timed(screens)
        print(heading, columns[heading], flush=True)

    with ExitStack() as stack:
        farm = stack.enter_context(Farm(corpus.articles(None)).running())
        server = stack.enter_context(Postgres().running())
        ours, tokens = {}, {}
        for name, on in (("SQLite", None), ("PostgreSQL", server)):
            ours[name] = stack.enter_context(product(on))
            tokens[name] = ours[name].add_user(library.CAUGHT_UP)
            library.found_ours(ours[name])
            stack.enter_context(stopping(ours[name].start_web()))
        growers = [(library.grow_ours, one) for one in ours.values()]
        if theirs := options.miniflux and Miniflux(options.miniflux, server.new_database()):
            library.found_miniflux(theirs)
            their_port = serve_miniflux(stack, theirs)
            growers.append((library.grow_miniflux, theirs))
        for old, size in zip([0, *options.sizes], options.sizes, strict=False):
            with ThreadPoolExecutor() as threads:
                for growing in [threads.submit(*grower, old, size) for grower in growers]:
                    growing.result()
            server.execute("CHECKPOINT")
            for name, one in ours.items():
                measure(f"{name}, {size:,}", our_screens(one, tokens[name], depth))
            if theirs:
                measure(f"Miniflux, {size:,}", their_screens(their_port))
        for name, one in ours.items():
            with ingesting(one, farm):
                measure(f"{name}, ingesting", our_screens(one, tokens[name], depth))

    headings = sorted(columns, key=lambda heading: heading.partition(",")[0], reverse=True)
    print("\n| p50 / p95, ms |", " | ".join(headings), "|")
    for row in columns[headings[0]]:
        print(f"| {row} |", " | ".join(columns[one].get(row, "") for one in headings), "|")


if __name__ == "__main__":
    main()
