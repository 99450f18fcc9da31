"""Dates as publishers spell them."""

import re
import unicodedata
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from fetcher.parsing.fields.characters import decode_entities
from fetcher.parsing.fields.date_names import CHINESE_MONTHS, LONG_ZONES, ZONE_HOURS, month_of
from models.base.times import EPOCH, as_utc, zones

_MAX_CHARACTERS = 100
_DAY = timedelta(days=1)

_RFC_822 = re.compile(r"\w+, (\d\d?) (\w+) (\d{4}) (\d\d:\d\d:\d\d) (?:GMT|([+-]\d{4}))")
_TIME = re.compile(
    r"""(?<![\d:+])(?<!\d-)(?P<hour>\d\d?)\s?(?:[:h时時시]|(?=[ap]\.?m\b))\s?(?P<minute>\d\d?)?
    (?:[:分분]\s?(?P<second>\d\d?)?(?:[.,:]\d+)?[秒초]?)?
    \s*(?:(?P<half>[ap])\.?\s?m\b\.?)?
    \s*(?:(?:gmt|utc?)?\s?
    (?P<sign>[+-]|(?<=\s)(?=0\d[03]0$))(?P<hours>\d\d?):?(?P<minutes>\d\d)?(?!\d))?""",
    re.X,
)
_DOTTED_TIME = re.compile(r"(?:(?<=\d{4}\s)|(?<=\dt))(\d\d?)\.(\d\d)(?:\.(\d\d))?(?!\d)")
_UNIX_TIME = re.compile(r"(?:/Date\()?(\d{10})(?:\d{3}|\.\d+)?(?:\)/)?")
_DAY_WITH_OFFSET = re.compile(r"(\d{4}-\d\d-\d\d(?=\+|-\d\d:)|.*\d{4} )([+-]\d\d:?\d\d)")
# RFC 822 as written in languages that number their months: "周一, 02 3月 2026".
_NUMBERED_MONTH = re.compile(
    r"(?:[^\d,]+\d?, ?)?(\d\d?) "
    r"(?:(?:tháng|thg|th) ?)?(\d\d?|[一二三四五六七八九十]+)[月월]?,? (\d{4})"
)
_PLACE = re.compile(r"[a-z]+(?:/[a-z_-]+)+")
_LONG_ZONE = re.compile(rf"({'|'.join(LONG_ZONES)}) (?:(standard|daylight|summer) )?time")
_AMERICAN_ZONE = re.compile(r"\b[ecmp][sd]?t\b")
_COMMENT = re.compile(r"\([^()]*\)")
_WORD = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"\d+")
_AFTERNOON = ("下午", "午後", "오후")


def parse_date(text: str) -> datetime | None:
    """The moment in UTC, or None if `text` is unreadable, ambiguous or a placeholder."""
    text = " ".join(decode_entities(text[: 10 * _MAX_CHARACTERS]).split())
    if len(text) > _MAX_CHARACTERS:
        return None
    try:
        moment = as_utc(_standard(text) or _loose(unicodedata.normalize("NFKC", text)))
    except (ValueError, OverflowError):
        return None
    # Programs write the epoch, year 1 or year 9999, in their own zone, for "no date".
    return moment if 1000 < moment.year < 9000 and abs(moment - EPOCH) > _DAY else None


def _standard(text: str) -> datetime | None:
    if (usual := _RFC_822.fullmatch(text)) and (month := month_of(usual[2].lower())):
        day, _, year, time, offset = usual.groups("Z")
        text = f"{year}-{month:02}-{day:0>2}T{time}{offset}"
    elif unix := _UNIX_TIME.fullmatch(text):  # in seconds or milliseconds
        return EPOCH + timedelta(seconds=int(unix[1]))
    elif not text[:4].isdigit() or _DAY_WITH_OFFSET.fullmatch(text):
        return None
    if text.isdigit() and len(text) == 14:
        text = f"{text[:8]}T{text[8:]}"
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _loose(text: str) -> datetime:
    """Takes out the time and its offset, then reads the day from the words and numbers left."""
    text = text.lower().replace("−", "-")
    if ":" not in text[:-3] and (day_only := _DAY_WITH_OFFSET.fullmatch(text)):
        text = f"{day_only[1]} 00:00 {day_only[2]}"
    if numbered := _NUMBERED_MONTH.match(text):
        text = _in_iso_order(numbered) + text[numbered.end() :]
    if ":" not in text:
        text = _DOTTED_TIME.sub(lambda time: ":".join(time.groups("00")), text)
    time = _TIME.search(text)
    if not time:
        return _day(text, is_american=False)
    before, after = text[: time.start()], text[time.end() :]
    rest = f"{before} {_COMMENT.sub('', after)}"
    day = _day(rest, is_american=bool(time["half"] or _AMERICAN_ZONE.search(after)))
    hour, minute, second = (int(time[name] or 0) for name in ("hour", "minute", "second"))
    if time["half"] == "p" or any(word in before for word in _AFTERNOON):
        hour = hour % 12 + 12
    elif time["half"] and hour == 12:
        hour = 0
    if hour > 24 or minute > 59 or second > 60:
        raise ValueError("no such time")
    local = day + timedelta(hours=hour, minutes=minute, seconds=second)
    return local - _offset(time, after, local)


def _in_iso_order(date: re.Match[str]) -> str:
    day, month, year = date.groups()
    if month in CHINESE_MONTHS:
        return f"{year}/{CHINESE_MONTHS.index(month) + 1}/{day}"
    is_bare = date[0] == f"{day} {month} {year}"  # with no word to show which is the month
    return date[0] if is_bare or int(month) > 12 else f"{year}/{month}/{day}"


def _offset(time: re.Match[str], after: str, day: datetime) -> timedelta:
    if time["hours"]:
        offset = timedelta(hours=int(time["hours"]), minutes=int(time["minutes"] or 0))
        if offset >= _DAY:
            raise ValueError("no such offset")
        return -offset if time["sign"] == "-" else offset
    if (place := _PLACE.search(after)) and place[0] in zones():
        return ZoneInfo(zones()[place[0]]).utcoffset(day.replace(tzinfo=None)) or timedelta()
    after = _LONG_ZONE.sub(_abbreviated, after)
    for word in _WORD.findall(after):
        if word in ("et", "ct", "mt", "pt"):
            word = word[0] + ("dt" if _is_american_summer(day) else "st")
        if word in ZONE_HOURS:
            return timedelta(hours=ZONE_HOURS[word])
    return timedelta()


def _abbreviated(zone: re.Match[str]) -> str:
    start, season = LONG_ZONES[zone[1]], zone[2] or ""
    if season == "standard" and zone[1].endswith("european"):  # there, "S" is for summer
        season = ""
    return f"{start}{season[:1]}t"


def _is_american_summer(day: datetime) -> bool:
    """From the second Sunday of March until the first of November."""
    sunday = day - timedelta(days=day.isoweekday() % 7)
    return (3, 8) <= (sunday.month, sunday.day) < (11, 1)


def _day(text: str, is_american: bool) -> datetime:
    numbers = _NUMBER.findall(text)
    # The last, as Tuesday is "mar" in Spanish, French and Italian.
    month = next(filter(None, map(month_of, reversed(_WORD.findall(text)))), None)
    if month and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
    elif len(numbers) >= 3 and not (month and " -" in text):
        year, month, day = _numeric_day(numbers, text, is_american)
    else:
        raise ValueError("no day")
    if len(year) == 2:
        year = ("19" if int(year) >= 69 else "20") + year
    return datetime(int(year), month, int(day), tzinfo=UTC)


def _numeric_day(numbers: list[str], text: str, is_american: bool) -> tuple[str, int, str]:
    first, second, third = numbers[:3]
    if len(first) == 4:
        return first, int(second), third
    if int(first) > 12 or f"{first}.{second}." in text.replace(" ", ""):
        return third, int(second), first
    if int(second) > 12 or is_american or int(first) == int(second):
        return third, int(first), second
    raise ValueError("day and month cannot be told apart")
