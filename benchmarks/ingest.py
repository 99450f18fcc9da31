"""Feeds a second, beside Miniflux and reader: first fetch, one new article each, nothing new."""

import argparse
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.rig import corpus, peers
from benchmarks.rig.farm import WINDOW, Farm
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import seconds

ROUNDS = ("First fetch", "One new article in each", "Nothing changed (304)")
RIVALS = {
    "Feedloom, PostgreSQL": "Miniflux",
    "Feedloom, SQLite": "reader",
    "PostgreSQL, rules": "Feedloom, PostgreSQL",
    "SQLite, rules": "Feedloom, SQLite",
}


def measure(peer: peers.Peer, farm: Farm, feeds: int) -> dict[str, float]:
    def one_round(status: int, articles: int) -> float:
        peer.prepare()
        before = farm.replies[status]
        took = seconds(peer.fetch_all)
        assert farm.replies[status] - before == feeds, "not every feed was fetched once"
        assert peer.count_articles() == articles * feeds, "articles are missing or doubled"
        return took

    first = one_round(200, WINDOW)
    start_up = median(seconds(peer.fetch_nothing) for _ in range(5))
    on_disk = peer.bytes_on_disk() / (WINDOW * feeds)
    unchanged = median(one_round(304, WINDOW) for _ in range(5))
    farm.publish()
    times = (first, one_round(200, WINDOW + 1), unchanged)
    rates = {name: feeds / (took - start_up) for name, took in zip(ROUNDS, times, strict=True)}
    return rates | {"Start-up, ms": 1000 * start_up, "Bytes on disk per article": on_disk}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=int, default=1000)
    parser.add_argument("--runs", type=int, default=3, help="the median is shown")
    parser.add_argument("--bodies", type=Path, help="a folder of feeds to take articles from")
    parser.add_argument("--miniflux", type=Path, help="its program")
    parser.add_argument("--reader", type=Path, help="a Python that has it installed")
    parser.add_argument("--rules", type=int, default=0, help="also with so many, and folding")
    parser.add_argument("--terms", type=int, default=0, help="costly ones, in each rule")
    options = parser.parse_args()
    bodies = corpus.articles(options.bodies)
    rules = corpus.rules(bodies, options.rules, options.terms)
    runs = defaultdict(list)
    with Farm(bodies).running() as farm, Postgres().running() as server:
        entrants = {
            "Feedloom, PostgreSQL": partial(peers.feedloom, server),
            "PostgreSQL, rules": rules and partial(peers.feedloom, server, rules=rules),
            "Miniflux": options.miniflux and partial(peers.miniflux, options.miniflux, server),
            "Feedloom, SQLite": partial(peers.feedloom, None),
            "SQLite, rules": rules and partial(peers.feedloom, None, rules=rules),
            "reader": options.reader and partial(peers.reader, options.reader),
        }
        for _ in range(options.runs):
            for name, start in entrants.items():
                if start:
                    with start(farm.urls(options.feeds)) as peer:
                        runs[name].append(measure(peer, farm, options.feeds))
                    print(name, *(f"{n:,.0f}" for n in runs[name][-1].values()), flush=True)
    report({n: {row: median(run[row] for run in rs) for row in rs[0]} for n, rs in runs.items()})


def report(results: dict[str, dict[str, float]]) -> None:
    print("\n| |", " | ".join(results), "|")
    for row in results["Feedloom, SQLite"]:
        cells = []
        for name, figures in results.items():
            rival = results.get(RIVALS.get(name)) if row in ROUNDS else None
            ratio = f" ({figures[row] / rival[row]:.2f}×)" if rival else ""
            cells.append(f"{figures[row]:,.0f}{ratio}")
        print(f"| {row} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
