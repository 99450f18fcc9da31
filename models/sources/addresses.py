"""A source's address: its URL, and the secret headers that go with it."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, select

from models.base import urls
from models.base.errors import BadInput
from models.database import Database
from models.database.tables import articles, feeds, marks, sources
from models.database.tables.source import SourceKind

IS_FETCHED = sources.c.kind.not_in([SourceKind.IMPORTED, SourceKind.RETIRED])
MAX_HEADERS = 20
MAX_HEADER_BYTES = 8192
NAME = re.compile(r"[A-Za-z0-9!#$%&'*+.^_`|~-]{1,100}")
VALUE = re.compile(r"[\t -~]+")
# These frame the exchange or choose which bytes come back, so only the worker sets them.
RESERVED = re.compile(
    r"host|connection|keep-alive|upgrade|te|trailer|transfer-encoding|expect|range|accept-encoding"
    r"|(?:content|if|proxy)-.*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Address:
    url: str
    headers: str | None = field(default=None, repr=False)  # as `checked_headers` gives them

    @property
    def key(self) -> bytes:
        """Two users share a source only if they hold the same secrets."""
        return urls.key_of(f"{self.url}\n{self.headers}" if self.headers else self.url)

    def moved_to(self, url: str) -> "Address":
        """The headers go along only within their origin."""
        return Address(
            url, self.headers if self.headers and urls.may_share_secrets(self.url, url) else None
        )

    def header_values(self) -> dict[str, str]:
        return dict(json.loads(self.headers)) if self.headers else {}


def checked_headers(given: Iterable[tuple[str, str]]) -> str | None:
    """In their stored form. No message quotes a value, or a name that might be one."""
    pairs = sorted((name.strip().removesuffix(":"), value.strip()) for name, value in given)
    if len(pairs) > MAX_HEADERS or sum(len(n) + len(v) for n, v in pairs) > MAX_HEADER_BYTES:
        raise BadInput(
            "headers", f"may be {MAX_HEADERS}, of {MAX_HEADER_BYTES:,} characters in all."
        )
    for name, value in pairs:
        if not NAME.fullmatch(name):
            raise BadInput(
                "headers", "has a name that is blank, or holds a space, colon or the like."
            )
        if RESERVED.fullmatch(name):
            raise BadInput("headers", f"cannot set {name}; Feedloom sets that itself.")
        if not VALUE.fullmatch(value):
            raise BadInput("headers", f"needs a value for {name}, of plain ASCII on one line.")
    if len({name.lower() for name, _ in pairs}) < len(pairs):
        raise BadInput("headers", "has one name twice.")
    return json.dumps(pairs) if pairs else None


def of_source(db: Database, source_id: int | ColumnElement[int]) -> Address | None:
    with db.read() as tx:
        query = select(sources.c.url, sources.c.headers).where(sources.c.id == source_id)
        return tx.first_as(Address, query.where(IS_FETCHED))


def of_article(db: Database, article_id: int) -> Address | None:
    """The address that served an article, whose secrets all of the article's readers hold."""
    own = select(articles.c.source_id).where(articles.c.id == article_id)
    return of_source(db, own.scalar_subquery())


def of_mark(db: Database, user_id: int, article_id: int) -> Address | None:
    """The present address of the feed in which a user has an article, for requests of their own."""
    theirs = select(feeds.c.source_id).where(
        feeds.c.id == marks.c.feed_id, marks.c.article_id == article_id, marks.c.user_id == user_id
    )
    return of_source(db, theirs.scalar_subquery())
