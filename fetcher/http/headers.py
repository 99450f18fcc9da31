"""Reading the headers that say when to come back, and where to."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from urllib.parse import quote

YEAR = 365 * 86_400
CLOCK_DRIFT = 60
MAX_AGE = re.compile(r'(?:^|[\s,;])max-age\s*=\s*"?([0-9]+)')
VALIDATOR = re.compile(r"[!-~\xa1-\xff][ -~\xa0-\xff]{0,1023}")


def _seconds(text: str) -> int | None:
    if not (text.isascii() and text.isdigit()):
        return None
    return min(int(text), YEAR) if len(text) < 20 else YEAR


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)


def _seconds_until(text: str, headers: Mapping[str, str], now: datetime) -> float:
    """By the server's own clock where it gives one, since that may be wrong."""
    then = _date(text)
    if then is None:
        return 0
    return min((then - (_date(headers.get("Date", "")) or now)).total_seconds(), YEAR)


def retry_after(headers: Mapping[str, str], now: datetime) -> float | None:
    """None where the header is absent, unreadable or already past."""
    text = headers.get("Retry-After", "").strip()
    wait = _seconds(text) or _seconds_until(text, headers, now)
    return wait if wait > 0 else None


def fresh_for(headers: Mapping[str, str], now: datetime) -> int | None:
    """For how many more seconds the reply is current, or None if it does not say."""
    control = headers.get("Cache-Control", "").lower()
    if "no-store" in control or re.search("no-cache(?!=)", control):
        return 0
    if found := MAX_AGE.search(control):
        lifetime: float = _seconds(found[1]) or 0
    elif "Expires" in headers:
        lifetime = _seconds_until(headers["Expires"], headers, now)
    else:
        return None
    return max(0, int(lifetime) - (_seconds(headers.get("Age", "").strip()) or 0))


def validator(headers: Mapping[str, str], name: str) -> str | None:
    """An ETag or Last-Modified, if it can be stored and sent back as it came."""
    value = headers.get(name, "").strip()
    return value if VALIDATOR.fullmatch(value) else None


def last_modified(headers: Mapping[str, str], now: datetime) -> str | None:
    """Sent back, a date in the future would have the server answer 304 until that day."""
    value = validator(headers, "Last-Modified")
    return value if value and _seconds_until(value, headers, now) <= CLOCK_DRIFT else None


def address(value: str) -> str:
    """Headers are decoded as Latin-1, so this restores the bytes of a raw UTF-8 address."""
    return quote(value.strip(" \t").encode("latin-1", "replace"), safe=bytes(range(33, 127)))
