"""How often a feed publishes, and the interval that suits that. Pure.

A rhythm is one date: since when the feed has published about its last `MEMORY` articles. So it
slows by itself while nothing comes, and only a new article changes what is stored.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

MEMORY = 5
USUAL_GAP = timedelta(hours=3)  # a feed with this much between articles keeps the default interval
SHORTEST = timedelta(minutes=5)
MOST_SPEED_UP, MOST_SLOW_DOWN = 2, 12
LONGEST = timedelta(hours=24)


def first(dates: Sequence[datetime], now: datetime) -> datetime:
    """Start a rhythm from the dates that a feed lists when it is first seen."""
    latest = sorted(date for date in dates if date < now)[-MEMORY:]
    if not latest:
        return now - MEMORY * USUAL_GAP
    gap = (now - latest[0]) / len(latest)
    return now - MEMORY * min(gap, USUAL_GAP * MOST_SLOW_DOWN**2)


def after(since: datetime, new_articles: int, now: datetime) -> datetime:
    """Move a rhythm on. Each new article takes the place of an average one."""
    return now - (now - since) * (1 - 1 / MEMORY) ** new_articles


def interval(since: datetime, now: datetime, default: timedelta) -> timedelta:
    """Choose an interval. For given requests, the gap's square root gives the least mean delay."""
    gap = max(now - since, timedelta(0)) / MEMORY
    factor: float = min(max((gap / USUAL_GAP) ** 0.5, 1 / MOST_SPEED_UP), MOST_SLOW_DOWN)
    return min(max(default * factor, SHORTEST), LONGEST)
