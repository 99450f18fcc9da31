"""The pace of a host that answers 429 and does not say how long to wait. Pure.

A refusal lengthens the pause between requests. Replies that are no refusals shorten it, hardly at
first and then ever faster. So a host with a fixed limit is asked at about that limit, and one that
has dropped its limit is soon asked as any other.
"""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

SHORTEST_PAUSE, FIRST_PAUSE, LONGEST_PAUSE = 1.0, 7.5, 300.0  # seconds
MOST_REPLIES_TO_RECOVER = 100
RECOVERY_SECONDS = 6000  # a long pause ends after as many replies as fit in this time
MEMORY = timedelta(days=1)  # since the last refusal


@dataclass(frozen=True, slots=True)
class Pace:
    pause_seconds: float  # as the last refusal set it
    replies_since: int
    refused_at: datetime

    @property
    def recovery(self) -> float:
        """How far the host has recovered, from 0 to 1."""
        needed = min(MOST_REPLIES_TO_RECOVER, RECOVERY_SECONDS / self.pause_seconds)
        return self.replies_since / needed

    @property
    def pause(self) -> float:
        """The seconds to wait after a request now."""
        return self.pause_seconds * (1 - self.recovery**3)


def after_refusal(pace: Pace | None, now: datetime) -> Pace:
    if pace is None or now - pace.refused_at >= MEMORY:
        return Pace(FIRST_PAUSE, 0, now)
    # The more replies have come between two refusals, the nearer the pause is to the limit.
    factor = 2 if not pace.replies_since else 1.15 if pace.replies_since < 3 else 1.05
    return Pace(min(max(pace.pause * factor, SHORTEST_PAUSE), LONGEST_PAUSE), 0, now)


def after_reply(pace: Pace, now: datetime) -> Pace | None:
    """Return the pace after a reply that is no refusal, or None once the host has recovered."""
    pace = replace(pace, replies_since=pace.replies_since + 1)
    has_recovered = pace.recovery >= 1 or now - pace.refused_at >= MEMORY
    return None if has_recovered else pace
