"""Miniflux's and FreshRSS's filters as views that mark read, or else as entries of the report.

Any one block rule mutes an article, so each comes along or stays behind by itself. Keep rules mute
what none of them matches, so they come along only all together.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from fetcher.jobs.importing.filters import patterns
from models.base import urls
from models.base.errors import BadInput
from models.base.inputs import shortened
from models.features.views.archive import View
from models.search import parsing
from models.workflows.archive.records import Left

Settings = Mapping[str, object]
# The names of settings are in lower case and without underscores, as both OPML and API allow.
RULES_WITHOUT_EQUAL = {
    "cssfullcontentfilter": "A selector for what to remove from an article: Feedloom has none.",
    "rewriterules": "Rules for rewriting articles: Feedloom has none.",
    "urlrewriterules": "Rules for rewriting addresses: Feedloom has none.",
}
OPTIONS_WITHOUT_EQUAL = {
    "fetchviaproxy": "A feed's own proxy: Feedloom has one for all feeds.",
    "proxyurl": "A feed's own proxy: Feedloom has one for all feeds.",
    "curloptproxy": "A feed's own proxy: Feedloom has one for all feeds.",
    "curloptpost": "Fetching a feed with POST: Feedloom uses GET.",
    "allowselfsignedcertificates": "Self-signed certificates: Feedloom checks every certificate.",
}
_REWRITE_KEEPS = " To keep only some articles, make a view that marks the others read, such as"
INEXACT_KEEP = (
    "Keep rules that no query says exactly, so none of them applies and every article stays."
    f'{_REWRITE_KEEPS} feed:"Its title" -title:/vulnerab|exploit/.'
)
KEEP_IN_OPML = (
    "Keep rules from OPML, which lacks the account's keep rules that go with them. Copy the account"
    f' from Miniflux itself.{_REWRITE_KEEPS} feed:"Its title" -title:golf.'
)
KEEP_WITH_EXCEPTIONS = (
    "The account's keep rules, since some feeds add their own to them."
    f'{_REWRITE_KEEPS} -title:golf -feed:"One of those feeds".'
)
OVERRIDDEN_KEEP = "A keep list that Miniflux ignored, since there are keep rules. Nothing changes."
TOO_LONG = "A filter that is too long for one view. Share its words among several views."
NOT_VALID = (
    "A filter that RE2 cannot read, such as one that looks ahead or behind, or that is too large."
    " Make a view that marks read from simpler patterns, such as title:/golf/ -title:/mini/."
)
ALL_FEEDS = "all feeds"
KEEP_RULES = "keepfilterentryrules"
# A view's query has to leave room for the term that names its feed.
LONGEST_QUERY = parsing.MAX_LENGTH - 300
LINE = re.compile(r"\S[^\r\n]*")


class Rule(NamedTuple):
    text: str
    translate: Callable[[str], list[str]]

    def queries(self) -> list[str]:
        """Return queries of which any one matches what the rule does."""
        found = self.translate(self.text)
        if not all(map(_fits, found)):
            raise patterns.Inexact(TOO_LONG)
        try:
            for query in found:
                parsing.parse(f"({query})")
        except BadInput:
            raise patterns.Inexact(NOT_VALID) from None
        return found


def of_feed(
    url: str, title: str | None, settings: Settings, account: Settings | None = None
) -> Iterator[View | Left]:
    """Yield a feed's views and what stays behind. OPML does not tell the `account`'s settings."""
    name, given = shortened(title) or urls.for_admins(urls.if_valid(url) or ""), _set_in(settings)
    for key, reason in RULES_WITHOUT_EQUAL.items():
        if key in given:
            yield Left(reason, name, given[key])
    yield from (Left(reason, name) for key, reason in OPTIONS_WITHOUT_EQUAL.items() if key in given)
    for record in chain(_blocks(name, given), _keeps_of_feed(name, given, account)):
        yield record if isinstance(record, Left) else record.model_copy(update={"only_feed": url})


def of_account(settings: Settings, feeds: Iterable[Settings]) -> Iterator[View | Left]:
    """Yield the views of a Miniflux account's own rules, and what stays behind."""
    given = _set_in(settings)
    yield from _blocks(ALL_FEEDS, given)
    if not (keeps := given.get(KEEP_RULES)):
        return
    if any(KEEP_RULES in _set_in(feed) for feed in feeds):
        yield Left(KEEP_WITH_EXCEPTIONS, ALL_FEEDS, keeps)
    else:
        yield _keep(ALL_FEEDS, keeps, _lines(keeps, patterns.miniflux_rule))


def _set_in(settings: Settings) -> dict[str, str]:
    """Return the settings that have a value. Spaces around a pattern are part of it."""
    plain = {key.replace("_", ""): str(value or "") for key, value in settings.items()}
    unset = {key for key in OPTIONS_WITHOUT_EQUAL if plain.get(key) in ("false", "0")}
    return {key: value for key, value in plain.items() if value.strip() and key not in unset}


def _lines(text: str, translate: Callable[[str], list[str]]) -> Iterator[Rule]:
    return (Rule(line[0].rstrip(), translate) for line in LINE.finditer(text))


def _fits(query: str) -> bool:
    return len(query) <= LONGEST_QUERY and parsing.count_terms(query) < parsing.MAX_TERMS


def _view(kind: str, name: str, query: str) -> View:
    return View(name=shortened(f"{kind} in {name}") or "", query=query, syntax=2, mark_read=True)


def _blocks(name: str, given: Mapping[str, str]) -> Iterator[View | Left]:
    """Join the block rules into as few views as hold them, since an account has only so many."""
    listed, joined = given.get("blocklistrules"), list[str]()
    for rule in chain(
        [Rule(listed, patterns.miniflux_list)] if listed else [],
        _lines(given.get("blockfilterentryrules", ""), patterns.miniflux_rule),
        _lines(given.get("filtersactionread", ""), patterns.freshrss_search),
    ):
        try:
            for query in rule.queries():
                if joined and _fits(longer := f"{joined[-1]} OR {query}"):
                    joined[-1] = longer
                else:
                    joined.append(query)
        except patterns.Inexact as why:
            yield Left(str(why), name, rule.text)
    for number, query in enumerate(joined, 1):
        yield _view(f"Muted ({number})" if number > 1 else "Muted", name, f"({query})")


def _keeps_of_feed(
    name: str, given: Mapping[str, str], account: Settings | None
) -> Iterator[View | Left]:
    """Miniflux joins the account's keep rules and the feed's. Either overrides the keep list."""
    own, listed = given.get(KEEP_RULES), given.get("keeplistrules")
    if account is None:
        yield from (Left(KEEP_IN_OPML, name, text) for text in (own, listed) if text)
        return
    inherited = _set_in(account).get(KEEP_RULES)
    if own:
        text = f"{inherited}\n{own}" if inherited else own
        yield _keep(name, text, _lines(text, patterns.miniflux_rule))
    if listed and (own or inherited):
        yield Left(OVERRIDDEN_KEEP, name, listed)
    elif listed:
        yield _keep(name, listed, [Rule(listed, patterns.miniflux_list)])


def _keep(name: str, text: str, keeps: Iterable[Rule]) -> View | Left:
    try:
        query = " OR ".join(query for rule in keeps for query in rule.queries())
    except patterns.Inexact:
        return Left(INEXACT_KEEP, name, text)
    if not _fits(query):
        return Left(INEXACT_KEEP, name, text)
    return _view("Not kept", name, f"-({query})")
