"""Miniflux's rules and FreshRSS's searches as queries that decide every article alike. Pure."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from models.search.parsing import MAX_LENGTH

READS_MARKUP = (
    "A filter on an article's markup, which Feedloom has cleaned before a view sees it. If the text"
    " will do, make a view that marks read, such as /sponsored|paid post/."
)
OTHER = (
    "A filter that no query says exactly. Make a view that marks read from the nearest words,"
    " /patterns/ or dates, and check what it lists."
)
MINIFLUX_FIELDS = {
    "EntryTitle": "title",
    "EntryURL": "link",
    "EntryAuthor": "author",
    "EntryTag": "category",
}
FRESHRSS_FIELDS = {
    "": ("title", "html"),
    "intitle:": ("title",),
    "intext:": ("html",),
    "inurl:": ("link",),
    "author:": ("author",),
    "#": ("category",),
}
MOST_BRACKETS = 50
MARKUP = re.compile(r'[<>]|=["\']|\b(?:class|style|id)=|&#?\w+;')
FRESHRSS_TOKEN = re.compile(
    r"""(?P<sign>[-!]?)(?:(?P<mark>[()]|(?i:or)(?![^\s(]))
    |(?P<field>[a-zA-Z]+:|\#|)(?:
        /(?P<pattern>(?:\\.|[^\\/])+)/(?P<flags>[im]*)(?![^\s)])
        |(?P<quote>["'])(?P<quoted>.*?)(?P=quote)
        |(?P<word>[^\s()]+)
    ))""",
    re.VERBOSE,
)


class Inexact(Exception):
    """No query says what the rule does. The message tells the user what to do instead."""


def miniflux_list(pattern: str) -> list[str]:
    """Return queries of which any one matches a feed's block list or keep list."""
    return [_term(field, pattern) for field in MINIFLUX_FIELDS.values()]


def miniflux_rule(line: str) -> list[str]:
    """Translate one line of entry rules, such as `EntryTitle=(?i)golf`."""
    name, _, value = map(str.strip, line.partition("="))
    if name == "EntryDate":
        return [_dates(*value.partition(":")[::2])]
    if not (value and (field := (MINIFLUX_FIELDS | {"EntryContent": "html"}).get(name))):
        raise Inexact(OTHER)
    return [_term(field, value)]


def _dates(kind: str, value: str) -> str:
    if kind == "max-age" and re.fullmatch("[0-9]{1,5}[hd]", value):
        return f"before:{value}"
    with suppress(ValueError):
        match kind, [date.fromisoformat(day.strip()) for day in value.split(",")]:
            case "before", [day]:
                return f"before:{day}"
            case "after", [day]:  # which leaves out midnight itself
                return f"after:{day}T00:00:01"
            case "between", [first, last]:
                return f"after:{first}T00:00:01 before:{last}"
    raise Inexact(OTHER)


def freshrss_search(line: str) -> list[str]:
    """Translate a search, whose plain terms match anywhere in a field and in any case."""
    if len(line) > MAX_LENGTH or line.count("(") > MOST_BRACKETS:
        raise Inexact(OTHER)
    return [_group(FRESHRSS_TOKEN.finditer(line), is_inner=False)]


def _group(tokens: Iterator[re.Match[str]], *, is_inner: bool) -> str:
    runs, has_brackets, is_closed = [list[str]()], False, False
    for token in tokens:
        minus = "-" * len(token["sign"])
        if is_closed := token["mark"] == ")":
            break
        if token["mark"] == "(":
            runs[-1].append(f"{minus}({_group(tokens, is_inner=True)})")
            has_brackets = True
        elif token["mark"]:
            runs.append([])
        else:
            runs[-1].append(minus + _freshrss_term(token))
    # Beside brackets, FreshRSS joins from left to right, with no rank between AND and OR.
    is_ambiguous = has_brackets and any(len(run) > 1 for run in runs[1:])
    if is_closed != is_inner or is_ambiguous or not all(runs):
        raise Inexact(OTHER)
    return " OR ".join(map(" ".join, runs))


def _freshrss_term(token: re.Match[str]) -> str:
    if not (fields := FRESHRSS_FIELDS.get(token["field"])):
        raise Inexact(OTHER)
    if pattern := token["pattern"]:
        pattern = in_html = f"(?{token['flags']}){pattern}" if token["flags"] else pattern
    elif (text := token["word"] or token["quoted"]) and not text.endswith("\\"):  # as in \(
        if token["field"] == "#" and token["word"]:
            text = text.replace("+", " ")
        literal = re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", text)
        pattern = f"(?i)^{literal}$" if token["field"] == "#" else f"(?i){literal}"
        # FreshRSS escapes a plain term, so that AT&T finds the markup's AT&amp;T.
        in_html = re.sub(r"&(?!#?\w+;)", "&(?:amp;)?", pattern)
    else:
        raise Inexact(OTHER)
    terms = " OR ".join(_term(field, in_html if field == "html" else pattern) for field in fields)
    return f"({terms})" if len(fields) > 1 else terms


def _term(field: str, pattern: str) -> str:
    """Write a pattern that minds case unless it says otherwise, as both programs' patterns do."""
    if len(pattern) > MAX_LENGTH or "\\Q" in pattern:
        raise Inexact(OTHER)
    if field == "html" and MARKUP.search(pattern):
        raise Inexact(READS_MARKUP)
    source = pattern[4:] if pattern.startswith("(?i)") else f"(?-i){pattern}"
    escaped = re.sub(r"(?s)\\.|/|\s+", _escaped, source)
    return f"{field}:/{escaped or '^'}/"


def _escaped(part: re.Match[str]) -> str:
    """Escape a slash, and the spaces that a query would tidy away."""
    text = part[0]
    if text == "/":
        return r"\/"
    if not text[-1].isspace() or (text == " " and part.start() > 0):
        return text
    return "".join(rf"\x{{{ord(space):x}}}" for space in text.removeprefix("\\"))
