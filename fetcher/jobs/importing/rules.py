"""Miniflux's and FreshRSS's filters as views that mark read, where they are lists of words."""

import re
from collections.abc import Iterator, Mapping

from models.base.inputs import shortened
from models.workflows.moving.records import FeedRule, Left, View

# The names of settings are in lower case and without underscores, as both OPML and API allow.
WITHOUT_EQUAL = {
    "scraperrules": "Rules for scraping: Feedloom finds an article's text by itself.",
    "cssfullcontent": "Rules for scraping: Feedloom finds an article's text by itself.",
    "rewriterules": "Rules for rewriting articles: Feedloom has none.",
    "urlrewriterules": "Rules for rewriting addresses: Feedloom has none.",
    "fetchviaproxy": "A feed's own proxy: Feedloom has one for all feeds.",
    "proxyurl": "A feed's own proxy: Feedloom has one for all feeds.",
    "curloptproxy": "A feed's own proxy: Feedloom has one for all feeds.",
    "curloptpost": "Fetching a feed with POST: Feedloom uses GET.",
    "allowselfsignedcertificates": "Self-signed certificates: Feedloom checks every certificate.",
    "hideglobally": "Hiding a feed from the list of all articles: a view with -feed: does that.",
}
NOT_SIMPLE = "A filter that is more than a list of words. Write it as a view."
ANYWHERE = ("title:", "link:", "author:", "category:")  # where Miniflux's lists look
MINIFLUX_FIELDS = {
    "EntryTitle": "title:",
    "EntryURL": "link:",
    "EntryAuthor": "author:",
    "EntryTag": "category:",
    "EntryContent": "",
}
FRESHRSS_FIELDS = {
    "": "",
    "intitle:": "title:",
    "inurl:": "link:",
    "author:": "author:",
    "#": "category:",
}
WORDS = r"\w[\w '’-]*"
ALTERNATIVES = re.compile(rf"({WORDS}(?:\|{WORDS})*)|\((?:\?:)?({WORDS}(?:\|{WORDS})*)\)")
FRESHRSS_TERM = re.compile(
    rf"""([-!]?)(intitle:|inurl:|author:|#|)(?:"({WORDS})"|'({WORDS})'|(\w[\w.-]*))(?:\s+|$)"""
)


def of_feed(
    url: str, title: str | None, settings: Mapping[str, object]
) -> Iterator[FeedRule | Left]:
    name = shortened(title) or ""
    given = _set_in(settings)
    yield from (Left(reason, name) for key, reason in WITHOUT_EQUAL.items() if key in given)
    yield from (one if isinstance(one, Left) else FeedRule(url, one) for one in _views(name, given))


def of_account(settings: Mapping[str, object]) -> Iterator[View | Left]:
    return _views("all feeds", _set_in(settings))


def _set_in(settings: Mapping[str, object]) -> dict[str, str]:
    plain = {key.replace("_", ""): str(value or "").strip() for key, value in settings.items()}
    return {key: value for key, value in plain.items() if value not in ("", "false", "0")}


def _views(name: str, given: Mapping[str, str]) -> Iterator[View | Left]:
    def lines(key: str) -> list[str]:
        return [line.strip() for line in given.get(key, "").splitlines() if line.strip()]

    blocks = {line: _pattern(line, ANYWHERE) for line in lines("blocklistrules")}
    blocks |= {line: _field_rule(line) for line in lines("blockfilterentryrules")}
    blocks |= {line: _search(line) for line in lines("filtersactionread")}
    keeps = {line: _field_rule(line) for line in lines("keepfilterentryrules")}
    keeps = keeps or {line: _pattern(line, ANYWHERE) for line in lines("keeplistrules")}
    for line, query in (blocks | keeps).items():
        if query is None:
            yield Left(NOT_SIMPLE, f"{name}: {line}")
    parts = [query for query in blocks.values() if query]
    if keeps and all(keeps.values()):  # with a part missing, it would mute what was wanted
        parts.append(f"-({' OR '.join(filter(None, keeps.values()))})")
    if parts:
        query = f"({' OR '.join(parts)})"
        yield View(name=shortened(f"Muted in {name}") or "", query=query, mark_read=True)


def _pattern(pattern: str, fields: tuple[str, ...]) -> str | None:
    bare = pattern.removeprefix("(?i)").replace(r"\b", "").removeprefix(".*").removesuffix(".*")
    if not (found := ALTERNATIVES.fullmatch(bare)):
        return None
    words = (found[1] or found[2]).split("|")
    return " OR ".join(f'{field}"{word.strip()}"' for word in words for field in fields)


def _field_rule(line: str) -> str | None:
    name, _, pattern = line.partition("=")
    field = MINIFLUX_FIELDS.get(name.strip())
    return None if field is None else _pattern(pattern.strip(), (field,))


def _search(line: str) -> str | None:
    terms, position = [], 0
    while position < len(line):
        if not (term := FRESHRSS_TERM.match(line, position)):
            return None
        sign, words = "-" if term[1] else "", term[3] or term[4] or term[5]
        is_or = term[0].strip() == "OR"
        terms.append("OR" if is_or else f'{sign}{FRESHRSS_FIELDS[term[2]]}"{words}"')
        position = term.end()
    return " ".join(terms)
