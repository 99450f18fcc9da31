"""Dates amid other words, and the words of an item that change as time passes."""

import re
from datetime import datetime

from fetcher.parsing.fields.dates import parse_date
from models.base.times import as_utc

LONGEST_ASIDE = 60  # characters of a line that says when, by whom or how many
_MONTH, _DAY = r"[^\W\d_]{3,}\.?", r"\d\d?(?:st|nd|rd|th|\.)?"
_DATE = re.compile(
    rf"""(?<!\d)(?:\d{{4}}\s?[-/.年년]\s?\d\d?\s?[-/.月월]\s?\d\d?[日일]?
    |\d\d?[-/.]\s?\d\d?[-/.]\s?\d{{4}}
    |{_DAY}[\s-](?:de\s|of\s)?{_MONTH},?[\s-](?:de\s)?\d{{4}}
    |\b{_MONTH}\s{_DAY},?\s\d{{4}}
    )(?!\d)(?:(?:,?\s(?:at\s)?|T)\d\d?:\d\d(?::\d\d)?(?:\s?[ap]m)?(?:\s?[+-]\d\d:?\d\d)?)?""",
    re.X | re.I,
)
_IN_LINK = re.compile(r"(?<!\d)((?:19|20)\d\d)[/_-]([01]\d)[/_-]([0-3]\d)(?!\d)")
_RELATIVE = re.compile(
    r"""\b(?:\d+|an?|one|a\sfew)\s?\w+\.?\s(?:ago|назад|geleden|fa|sedan|siden|temu|önce|전)\b
    |\b(?:vor|il\sy\sa|hace|há)\s(?:\d+|ein\w+|une?|una|uma?)\s\w+
    |\d+\s?\w{1,3}前|[昨今][天日]|刚刚
    |\b(?:just\snow|today|yesterday|last\s(?:week|month|year)|heute|gestern|aujourd.hui|hier
    |hoy|ayer|hoje|ontem|oggi|ieri|сегодня|вчера)\b""",
    re.X | re.I,
)
_LANGUAGES = [
    "en",
    "de",
    "fr",
    "es",
    "pt",
    "it",
    "nl",
    "sv",
    "da",
    "pl",
    "tr",
    "ru",
    "zh",
    "ja",
    "ko",
]
_COUNTED = r"""(?:comments?|repl(?:y|ies)|responses?|views?|reads|likes?|points?|(?:up)?votes?
    |shares?|stars?|downloads?|kommentare?|commentaires?|coment[aá]rios?)"""
_COUNTER = re.compile(
    rf"""\b(?:\d[\d.,]*[km]?|no|one|leave\sa)\s{_COUNTED}\b|\b{_COUNTED}\W{{1,3}}\d[\d.,]*[km]?
    |[(\[]\d{{1,3}}[)\]]$""",
    re.X | re.I,
)
_NO_WORD = re.compile(r"\W+")


def written_date(text: str) -> datetime | None:
    """Return the first whole date among a text's words."""
    return next(filter(None, map(parse_date, _DATE.findall(text))), None)


def date_in_link(link: str) -> datetime | None:
    return parse_date("-".join(found.groups())) if (found := _IN_LINK.search(link)) else None


def tells_time(text: str) -> bool:
    """Tell whether a text is an aside that says when, as a date or as "3 hours ago"."""
    return len(text) <= LONGEST_ASIDE and bool(written_date(text) or _RELATIVE.search(text))


def is_only_time(text: str) -> bool:
    return tells_time(text) and len(_NO_WORD.sub("", _RELATIVE.sub("", _DATE.sub("", text)))) < 10


def is_only_counter(text: str) -> bool:
    return bool(_COUNTER.fullmatch(text))


def has_counter(text: str) -> bool:
    return bool(_COUNTER.search(text))


def relative_date(text: str, now: datetime) -> datetime | None:
    """Return the time that words such as "3 hours ago" stand for."""
    if not (found := _RELATIVE.search(text)):
        return None
    import dateparser  # slow to load, and most pages write their dates out

    base = now.replace(tzinfo=None)
    moment = dateparser.parse(
        found[0],
        languages=_LANGUAGES,
        settings={"RELATIVE_BASE": base, "PARSERS": ["relative-time"], "TIMEZONE": "UTC"},
    )
    return as_utc(moment) if moment else None


def lasting(text: str) -> str:
    """Return a text's words without the times and counters that change with no edit."""
    return _NO_WORD.sub(" ", _COUNTER.sub("", _RELATIVE.sub("", text))).strip()


def is_passing(line: str) -> bool:
    """Tell whether a line is an aside with a number or a time, in whatever language."""
    has_changing_part = re.search(r"\d", line) or _RELATIVE.search(line) or _COUNTER.search(line)
    return len(line) <= LONGEST_ASIDE and bool(has_changing_part)
