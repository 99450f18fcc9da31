"""Miniflux's patterns and FreshRSS's searches as the nearest queries, where there are any. Pure.

A query matches whole words or their starts, in any case, and knows no punctuation. So a pattern
translates only if it ignores case and is a list of single words, each bounded by `\\b`.
"""

import re

from models.search.parsing import MAX_LENGTH, SHORTEST_PREFIX

INSIDE_WORDS = (
    "A filter that also matches inside words, which a view cannot. If whole words or their starts"
    " will do, make a view that marks read, such as title:golf OR title:crick*."
)
MINDS_CASE = (
    "A filter that tells capitals from small letters, which a view cannot. If either will do, make"
    " a view that marks read, such as title:golf."
)
READS_MARKUP = (
    "A filter on an article's HTML, of which a view sees only the text. If that will do, make a"
    ' view that marks read, such as sponsored OR "paid post".'
)
WHOLE_TAG = (
    "A filter on a whole tag, while a view also matches a word in a longer tag. If that will do,"
    " make a view that marks read, such as category:sport."
)
OTHER = (
    "A filter that no query says exactly. Make a view that marks read from the nearest words,"
    ' "phrases" or dates, and check what it lists.'
)
MINIFLUX_FIELDS = {
    "EntryTitle": "title",
    "EntryURL": "link",
    "EntryAuthor": "author",
    "EntryTag": "category",
}
FRESHRSS_FIELDS = {"intitle:": "title", "inurl:": "link", "author:": "author", "#": "category"}
# In both programs, only ASCII letters and digits are sure to stand beside a word's boundary.
WORD = re.compile(r"(?P<start>\\b)?(?P<word>[A-Za-z0-9]{1,100})(?P<end>\\b|\\w\*(?:\\b)?|\.\*)?")
GROUP = re.compile(r"(\\b|)\((?:\?:)?([^()]*)\)(\\b|\\w\*|)")
MAX_AGE = re.compile(r"max-age:([0-9]{1,5}[hd])")
FRESHRSS_OR = re.compile(r"\bor\b", re.IGNORECASE)
FRESHRSS_TERM = re.compile(
    r"(?P<sign>[-!]?)(?P<field>[a-zA-Z]+:|#|)(?:/(?P<pattern>[^/\s]+)/(?P<flags>[im]*)(?!\S)|\S+)"
)


class Inexact(Exception):
    """No query says what the rule does. The message tells the user what to do instead."""


def miniflux_list(pattern: str) -> str:
    """Translate a feed's block list or keep list, which looks in all of the four fields."""
    return _miniflux_pattern(pattern, *MINIFLUX_FIELDS.values())


def miniflux_rule(line: str) -> str:
    """Translate one line of entry rules, such as `EntryTitle=(?i)\\bgolf\\b`."""
    name, _, value = map(str.strip, line.partition("="))
    if name == "EntryDate" and (age := MAX_AGE.fullmatch(value)):
        return f"before:{age[1]}"
    if name not in MINIFLUX_FIELDS:
        raise Inexact(READS_MARKUP if name == "EntryContent" else OTHER)
    return _miniflux_pattern(value, MINIFLUX_FIELDS[name])


def freshrss_search(line: str) -> str:
    """Translate a search: terms that must all match, in runs that `or` joins in any case."""
    if len(line) > MAX_LENGTH:
        raise Inexact(OTHER)
    runs = [
        " ".join(map(_freshrss_term, FRESHRSS_TERM.finditer(run)))
        for run in FRESHRSS_OR.split(line)
    ]
    if not all(runs):
        raise Inexact(OTHER)
    return " OR ".join(runs)


def _freshrss_term(term: re.Match[str]) -> str:
    field = FRESHRSS_FIELDS.get(term["field"])
    if term["field"] and not field:
        raise Inexact(OTHER)
    if not term["pattern"]:
        raise Inexact(WHOLE_TAG if field == "category" else INSIDE_WORDS)
    if not field:
        raise Inexact(READS_MARKUP)
    query = _any_word(term["pattern"], "i" in term["flags"], field)
    return f"-({query})" if term["sign"] else f"({query})"


def _miniflux_pattern(pattern: str, *fields: str) -> str:
    return _any_word(pattern.removeprefix("(?i)"), pattern.startswith("(?i)"), *fields)


def _any_word(pattern: str, ignores_case: bool, *fields: str) -> str:
    """Return a query for any of a pattern's words in any of the fields."""
    if len(pattern) > MAX_LENGTH:
        raise Inexact(OTHER)
    group = GROUP.fullmatch(pattern)
    before, choices, after = group.groups() if group else ("", pattern, "")
    words = [_word(before + choice + after) for choice in choices.split("|")]
    if not ignores_case and any(letter.isalpha() for word in words for letter in word):
        raise Inexact(MINDS_CASE)
    return " OR ".join(f"{field}:{word}" for word in words for field in fields)


def _word(choice: str) -> str:
    if not (found := WORD.fullmatch(choice)):
        raise Inexact(OTHER)
    if not found["start"]:
        raise Inexact(INSIDE_WORDS)
    if found["end"] == r"\b":
        return found["word"].lower()
    if len(found["word"]) < SHORTEST_PREFIX:
        raise Inexact(OTHER)
    return f"{found['word'].lower()}*"
