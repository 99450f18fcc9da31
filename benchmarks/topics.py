"""The time and memory that grouping and ranking a period take, in a process of their own.

The reports are made up: events of one to eight reports, in words that are as unevenly common as a
language's. Each run also has 500 kept articles and 2,000 earlier ones, a digest's most.
"""

import argparse
import random
import time
from itertools import accumulate
from string import ascii_lowercase

from fetcher import children
from models.base.reports import Period, Report

WORDS, FEEDS, LENGTH = 60_000, 300, 160


def made_up(count: int, chance: random.Random) -> list[Report]:
    spelling = random.Random(0)
    words = ["".join(spelling.choices(ascii_lowercase, k=6)) for _ in range(WORDS)]
    commonness = list(accumulate(1 / rank for rank in range(1, WORDS + 1)))
    reports = list[Report]()
    while len(reports) < count:
        own, hours = chance.sample(words, 25), chance.uniform(0, 20)
        for _ in range(chance.choice([1] * 12 + [2, 2, 3, 8])):
            text = chance.sample(own, 18) + chance.choices(words, cum_weights=commonness, k=LENGTH)
            about = (" ".join(text[:8]), " ".join(text[8:])[:1000], chance.randint(1, FEEDS))
            reports.append(Report(len(reports), *about, hours=hours + chance.uniform(0, 4)))
    return reports[:count]


def measured(period: Period) -> tuple[int, int]:
    """Return the number of topics, and this process's peak in megabytes."""
    from fetcher.topics.ranking import topics_of

    return len(topics_of(period)), _peak_kilobytes() // 1024


def _peak_kilobytes() -> int:
    """Read Linux's own figure, since `ru_maxrss` starts from the parent's."""
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("counts", nargs="*", type=int, default=[1000, 10_000, 20_000])
    for count in parser.parse_args().counts:
        chance = random.Random(count)
        period = Period(*(made_up(n, chance) for n in (count, 2000, 500)))
        started = time.monotonic()
        name = "benchmarks.topics:measured"
        topics, peak = children.call(children.TOPICS, name, period, is_last=True)
        seconds = time.monotonic() - started
        print(f"{count:,} articles: {topics:,} topics in {seconds:.1f} s and {peak} MB")


if __name__ == "__main__":
    main()
