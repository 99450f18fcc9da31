"""Replays the dates of a folder of feeds under a fixed interval and under the adaptive one.

A feed is followed from its sixth article to its last. Each fetch is shown only what had been
published by then, and goes through the worker's own policy.
"""

import argparse
import random
from bisect import bisect_right
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from pathlib import Path
from statistics import fmean, median

from fetcher import parsing
from models.sources.queue.state import PollingRules, SourceState, due_at
from models.workflows.attempts import policy
from models.workflows.attempts.outcomes import Success

KNOWN_AT_FIRST = 5
SUCCESS = Success(200, "", None, None, None, 0, None)
DAY = timedelta(days=1)


@dataclass
class Replay:
    requests: int = 0
    days: float = 0
    delays: list[float] = field(default_factory=list)  # minutes


def dates_in(path: Path, most_days: int) -> list[datetime]:
    try:
        items = parsing.read_document(path.read_bytes()).items
    except (parsing.ParseError, IsADirectoryError):
        return []
    articles = filter(None, map(parsing.finish, items))
    dates = sorted(one.published_at for one in articles if one.published_at)
    return [date for date in dates if date > dates[-1] - most_days * DAY]


def replay(dates: list[datetime], rules: PollingRules, chance: random.Random) -> Replay:
    start = now = dates[KNOWN_AT_FIRST - 1] + chance.random() * rules.default_interval
    state, seen, done = SourceState(now, follows_default=True), 0, Replay()
    while seen < len(dates):
        new = dates[seen : bisect_right(dates, now)]
        if seen:
            done.requests += 1
            done.delays += [(now - date).total_seconds() / 60 for date in new]
        seen, done.days = seen + len(new), (now - start) / DAY
        state = policy.after(state, SUCCESS, now, rules, chance.random())
        state = policy.with_rhythm(state, new, now)
        now = due_at(state, rules)
    return done


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--minutes", type=int, default=30, help="the global interval")
    parser.add_argument("--days", type=int, default=365, help="of each feed's history, at most")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    found = {tuple(dates_in(path, options.days)) for path in options.folder.iterdir()}
    feeds = sorted(list(dates) for dates in found if _is_long_enough(dates))
    fixed = PollingRules(timedelta(minutes=options.minutes), None, timedelta(0), timedelta(0))
    print(f"{len(feeds)} feeds, {sum(len(one) - KNOWN_AT_FIRST for one in feeds):,} articles")
    columns = []
    for is_adaptive in (False, True):
        rules, chance = replace(fixed, is_adaptive=is_adaptive), random.Random(1)
        runs = [replay(dates, rules, chance) for dates in feeds * options.runs]
        columns.append(figures([one for one in runs if one.delays]))
    print("| | Fixed | Adaptive | Ratio |")
    for name, before in columns[0].items():
        after = columns[1][name]
        print(f"| {name} | {before:,.1f} | {after:,.1f} | {after / before:.2f} |")


def figures(runs: list[Replay]) -> dict[str, float]:
    """A busy feed lists hours and a quiet one a year, so it matters how the two are weighed."""
    delays = [delay for one in runs for delay in one.delays]
    articles_a_day = sum(len(one.delays) / one.days for one in runs)
    delay_a_day = sum(sum(one.delays) / one.days for one in runs)
    return {
        "Each feed for as long: requests a day": fmean(one.requests / one.days for one in runs),
        "Each feed for as long: mean delay, min": delay_a_day / articles_a_day,
        "Each feed for what it lists: requests": fmean(one.requests for one in runs),
        "Each feed for what it lists: mean delay, min": fmean(delays),
        "The median feed's mean delay, min": median(fmean(one.delays) for one in runs),
        "The longest delay, min": max(delays),
    }


def _is_long_enough(dates: tuple[datetime, ...]) -> bool:
    return len(dates) > KNOWN_AT_FIRST and dates[-1] - dates[KNOWN_AT_FIRST - 1] > DAY / 24


if __name__ == "__main__":
    main()
