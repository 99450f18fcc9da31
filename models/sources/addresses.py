"""A source's address: its URL, the secret headers that go with it, and how it is read."""

import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import ColumnElement, select

from models.base import selectors, urls
from models.base.errors import BadInput
from models.base.selectors import Selectors
from models.base.text.characters import is_storable
from models.database import Database
from models.database.tables import articles, feeds, marks, sources
from models.database.tables.source import SourceKind
from models.sources import known_sites

FETCHED_KINDS = (SourceKind.FEED, SourceKind.PAGE, SourceKind.JSON)
IS_FETCHED = sources.c.kind.in_(FETCHED_KINDS)
COLUMNS = sources.c["url", "headers", "kind", "selectors"]  # of an `Address`
OWN_SCHEME = "feedloom:"  # of the URL of a source that is not on the web
SAVED_PAGES = f"{OWN_SCHEME}saved"
NEWSLETTERS = f"{OWN_SCHEME}mail/"  # and a random name, which is no part of the secret address
_COMPILERS = {SourceKind.PAGE: selectors.for_page, SourceKind.JSON: selectors.for_json}
_LIST_NAME = re.compile(r"#list-[0-9a-f]{12}$")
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
    kind: SourceKind = SourceKind.FEED
    selectors: str | None = None  # as `checked_selectors` gives them

    @staticmethod
    def of_saved_pages(user_id: int) -> "Address":
        return Address(f"{SAVED_PAGES}/{user_id}", kind=SourceKind.SAVED)

    @staticmethod
    def of_newsletter(name: str, user_id: int) -> "Address":
        """The source is one user's own, whoever else imports a feed of that name."""
        if not re.fullmatch(f"{NEWSLETTERS}[0-9a-f]{{16}}", name):
            raise BadInput("url", "is not that of a newsletter.")
        return Address(f"{name}/{user_id}", kind=SourceKind.MAIL)

    @property
    def is_fetched(self) -> bool:
        return self.kind in FETCHED_KINDS

    @property
    def key(self) -> bytes:
        """Two users share a source only if they hold the same secrets, and read it alike."""
        reading = (self.kind, self.selectors) if self.kind in _COMPILERS else ()
        return urls.key_of("\n".join(filter(None, (self.url, self.headers, *reading))))

    @property
    def name(self) -> str:
        """What tells a user's feeds apart, on any server: the URL, and which list is read there."""
        if self.kind in _COMPILERS:
            return f"{self.url}#list-{urls.key_of(f'{self.kind} {self.selectors}').hex()[:12]}"
        is_one_users = self.kind in (SourceKind.SAVED, SourceKind.MAIL)
        return self.url.rpartition("/")[0] if is_one_users else self.url

    def moved_to(self, url: str) -> "Address":
        """The headers go along only within their origin."""
        keeps_headers = self.headers and urls.may_share_secrets(self.url, url)
        return replace(self, url=url, headers=self.headers if keeps_headers else None)

    def header_values(self) -> dict[str, str]:
        return dict(json.loads(self.headers)) if self.headers else {}


def name_in(text: str) -> str | None:
    """Return the `Address.name` that a file gives for a feed, in its one spelling, if it is one."""
    if text.startswith(OWN_SCHEME):
        return text if len(text) <= urls.MAX_URL and is_storable(text) else None
    try:
        return urls.normalise(text) + "".join(_LIST_NAME.findall(text))
    except BadInput:
        return None


def url_in(name: str) -> str:
    return name.partition("#")[0]


def checked(
    typed: str,
    headers: Iterable[tuple[str, str]] = (),
    kind: SourceKind = SourceKind.FEED,
    given: Selectors | None = None,
) -> Address:
    """Return the address on the web that a user means by what they have typed."""
    if kind not in FETCHED_KINDS:
        raise BadInput("kind", "must be FEED, PAGE or JSON. See `addMailFeed` and `savePage`.")
    url = known_sites.url_of(typed) if kind is SourceKind.FEED else urls.normalise(typed)
    return Address(url, checked_headers(headers), kind, checked_selectors(kind, given))


def checked_selectors(kind: SourceKind, given: Selectors | None) -> str | None:
    """Return a list's selectors in their stored form. A bad one is named by its field."""
    if given is None:
        return None
    if not (compile_ := _COMPILERS.get(kind)):
        raise BadInput("selectors", "are only for a feed of the kind PAGE or JSON.")
    fields = {
        name: selectors.checked(f"selectors.{name}", selector, compile_)
        for name, selector in asdict(given).items()
    }
    if not (item := fields.pop("item")):
        raise BadInput("selectors.item", "must not be blank.")
    return Selectors(item, **fields).stored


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
        query = select(*COLUMNS).where(sources.c.id == source_id)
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
