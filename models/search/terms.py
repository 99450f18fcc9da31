"""The leaves of a query, besides the phrases of the search index."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from models.base.expressions import Expression


class Named(Expression):
    """As typed. `Names.resolve` turns it into `InFeeds` or `Tagged`."""

    kind: str  # feed, folder or tag
    name: str


class Within(Expression):
    """As typed. `Names.resolve` turns it into `Since`."""

    age: timedelta


class InFeeds(Expression):
    ids: frozenset[int]


class Tagged(Expression):
    key: str


class Marked(Expression):
    flag: str  # read or starred


class Since(Expression):
    time: datetime


class Pattern(Expression):
    field: str | None  # None is the title and the text
    source: str  # in RE2's syntax


def tag_key(name: str) -> str:
    return name.casefold()


@dataclass(frozen=True)
class Query:
    """A query's text. A view's query also has the feeds that its `feed:` terms stand for."""

    text: str
    named_feeds: str | None = None  # JSON; see `named_feeds`
    language: str | None = None  # in which its words stand for their forms
