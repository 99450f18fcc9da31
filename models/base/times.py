"""Moments, as numbers and in UTC."""

from datetime import UTC, datetime, timedelta
from functools import cache
from zoneinfo import available_timezones

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)


def microseconds(time: datetime) -> int:
    return (time - EPOCH) // MICROSECOND


def as_utc(time: datetime) -> datetime:
    """A time without a zone is in UTC. Near the years 1 and 9999, it may raise `OverflowError`."""
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


def clamped(time: datetime, latest: datetime) -> datetime:
    """Bring a time that came from outside to between 1970 and `latest`."""
    return max(EPOCH, min(time, latest))


@cache
def zones() -> dict[str, str]:
    """Map time zones' names from lower case. ZoneInfo would take any other key for a path."""
    return {name.lower(): name for name in available_timezones()}
