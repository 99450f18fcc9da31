"""From an address to the feeds behind it: redirects, other signs of a move, and web pages."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Generic, TypeVar

from fetcher import parsing
from fetcher.children import Died
from fetcher.http import failures, headers, redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.http.redirects import Arrival
from fetcher.parsing import pages, webfinger
from fetcher.parsing.errors import NoList
from fetcher.polling.parsers import parsing_turn
from models.base import urls
from models.database import Clock
from models.database.tables.source import FetchErrorCode, SourceKind
from models.sources import known_sites
from models.sources.addresses import Address
from models.sources.failures import Failure, FailureKind

ACCEPT = {
    SourceKind.FEED: "application/atom+xml, application/rss+xml, application/feed+json,"
    " application/rdf+xml, application/xml;q=0.9, text/xml;q=0.9, application/json;q=0.8,"
    " text/html;q=0.6, */*;q=0.5",
    SourceKind.PAGE: "text/html, application/xhtml+xml, */*;q=0.5",
    SourceKind.JSON: "application/json, */*;q=0.5",
}
USUAL_PATHS = ("feed", "rss", "feed.xml", "rss.xml", "atom.xml", "index.xml", "feed.json")
FINAL = (FailureKind.PERMANENT, FailureKind.GONE)
TOO_COSTLY = "Reading the list took too much time or memory. Give simpler selectors."
MAX_LINKS = 10
MAX_REFRESHES = 2
MAX_WEBFINGER_BYTES = 64 * 1024
T = TypeVar("T")  # what is made of a feed's items


class WebPage(Failure):
    """A page where a feed was expected."""


@dataclass(frozen=True, slots=True)
class Found(Generic[T]):
    arrival: Arrival
    document: parsing.Document
    contents: T

    @property
    def older_page(self) -> str | None:
        """The URL at which a paged feed goes on, without any name or password."""
        url = resolved(self.arrival.url, self.document.older_page)
        return url and urls.without_userinfo(url)


@dataclass(frozen=True)
class Locator(Generic[T]):
    """Makes requests on behalf of one address, whose secrets stay in its origin."""

    address: Address
    timeout: float
    max_bytes: int
    now: Clock
    parse: Callable[[bytes, str, str], tuple[parsing.Document, T]]  # body, URL, content type
    give_up_at: datetime | None = None  # on further links

    def download(self, url: str, validators: dict[str, str] | None = None) -> RequestFlow[Arrival]:
        """Asks once more, in plainer terms, where the server has tripped over the first request."""
        asked = {"Accept": ACCEPT[self.address.kind], **(validators or {})}
        request = Request(url, asked, self.timeout, self.max_bytes)
        arrival = yield from redirects.follow(request, self.address)
        status = arrival.reply.status
        if status in (406, 415) or (status == 304 and not validators):
            plainly = {"Accept": "*/*", "Cache-Control": "no-cache"}
            return (yield from redirects.follow(replace(request, headers=plainly), self.address))
        return arrival

    def read(self, arrival: Arrival) -> Found[T]:
        reply = arrival.reply
        if reply.status >= 300:
            raise failures.of_status(reply, self.now())
        try:
            return Found(arrival, *self.parse(reply.body, arrival.url, reply.content_type))
        except Died:
            if self.address.kind is not SourceKind.FEED:
                kind = FailureKind.PERMANENT
                raise Failure(FetchErrorCode.TOO_LARGE, kind, TOO_COSTLY, reply.status) from None
            raise failures.internal("Reading this feed took too much time or memory") from None
        except parsing.ParseError as error:
            if reply.status not in (200, 203):
                raise failures.of_status(reply, self.now()) from None
            raise _explained(error, arrival) from None

    def feeds_at(self, arrival: Arrival, most: int) -> RequestFlow[list[Found[T]]]:
        """The feed that has arrived, or that its page refreshes to; else `most` of the page's."""
        for _ in range(MAX_REFRESHES + 1):
            try:
                return [self.read(arrival)]
            except Failure as failure:
                if (
                    failure.code is not FetchErrorCode.NOT_A_FEED
                    or failure.kind is not FailureKind.PERMANENT
                ):
                    raise
                no_feed = failure
            reply = arrival.reply
            page = (reply.body, arrival.url, reply.content_type)
            with parsing_turn:
                declared = headers.address(reply.headers.get("Link", "")).replace("%20", " ")
                links = pages.feed_links(*page, declared, is_for_choice=most > 1) if most else []
                target = pages.refresh_target(*page, reply.headers.get("Refresh", ""))
            if links or not (target := resolved(arrival.url, target)) or target == arrival.url:
                break
            onward = yield from self.download(target)
            # A page behind a temporary redirect cannot speak for the address that led to it.
            arrival = onward if arrival.home == arrival.url else replace(onward, home=arrival.home)
        found, failed = yield from self._try(arrival.url, links[:MAX_LINKS], most)
        is_passing = any(failure.kind not in FINAL for failure in failed)
        if not (found or is_passing) and most and isinstance(no_feed, WebPage):
            found, _ = yield from self._try(arrival.url, _usual_places(arrival.url), 1)
        if not found:
            raise failed[-1 if is_passing else 0] if failed else no_feed
        return found

    def search(self, most: int) -> RequestFlow[list[Found[T]]]:
        """Up to `most` feeds, best first. It raises a `Failure` rather than find none."""
        if self.address.kind is not SourceKind.FEED:  # a list is on the very page
            return (yield from self.feeds_at((yield from self.download(self.address.url)), 0))
        if query := known_sites.webfinger_query(self.address.url):
            return (yield from self._account_feeds(query, most))
        found: list[Found[T]] = []
        for place in known_sites.places_to_look(self.address.url)[:most]:
            try:
                found += yield from self.feeds_at((yield from self.download(place)), most)
            except Failure as failure:
                if failure.kind is not FailureKind.PERMANENT and not found:
                    raise
        return found or (
            yield from self.feeds_at((yield from self.download(self.address.url)), most)
        )

    def _account_feeds(self, query: str, most: int) -> RequestFlow[list[Found[T]]]:
        """Find a Mastodon account's feed at its handle's domain, or else where WebFinger says."""
        try:
            # The links of a page here would be to the domain's own feeds, not the account's.
            return (yield from self.feeds_at((yield from self.download(self.address.url)), 0))
        except Failure as failure:
            if failure.kind in (FailureKind.THROTTLED, FailureKind.BLOCKED):
                raise
            if not (profile := (yield from self._profile_page(query))):
                raise
        try:
            return [self.read((yield from self.download(f"{profile.rstrip('/')}.rss")))]
        except Failure as failure:
            if failure.kind is not FailureKind.PERMANENT:
                raise
        # Servers other than Mastodon name the feed on the account's page.
        return (yield from self.feeds_at((yield from self.download(profile)), most))

    def _profile_page(self, query: str) -> RequestFlow[str | None]:
        asked = {"Accept": "application/jrd+json, application/json"}
        request = Request(query, asked, self.timeout, MAX_WEBFINGER_BYTES, start_is_enough=True)
        reply = (yield from redirects.follow(request, self.address)).reply
        if reply.is_busy:
            raise failures.of_status(reply, self.now())
        return webfinger.profile_page(reply.body) if reply.status == 200 else None

    def _try(
        self, base: str, links: Iterable[str], most: int
    ) -> RequestFlow[tuple[list[Found[T]], list[Failure]]]:
        found: dict[str, Found[T]] = {}
        failed: list[Failure] = []
        for url in filter(None, (resolved(base, link) for link in links)):
            if len(found) >= most or (self.give_up_at and self.now() > self.give_up_at):
                break
            try:
                arrival = yield from self.download(url)
                found.setdefault(arrival.url, self.read(arrival))
            except Failure as failure:
                failed.append(failure)
                # Going on could pick the comments while the main feed is down for a moment.
                if most == 1 and failure.kind not in FINAL:
                    break
        return list(found.values()), failed


def resolved(base: str, link: str | None) -> str | None:
    try:
        return redirects.next_url(base, link) if link else None
    except ValueError:
        return None


def _usual_places(page_url: str) -> list[str]:
    """Under the page, and then at the root of its site."""
    path = urls.for_admins(page_url).removeprefix(urls.origin_of(page_url))
    parent, _, name = path.rpartition("/")
    folders = dict.fromkeys([parent if "." in name or not name else path, ""])
    return [f"{folder}/{usual}" for folder in folders for usual in USUAL_PATHS]


def _explained(error: parsing.ParseError, arrival: Arrival) -> Failure:
    status, permanent = arrival.reply.status, FailureKind.PERMANENT
    if isinstance(error, parsing.OverLimit):
        return Failure(FetchErrorCode.TOO_LARGE, permanent, str(error), status)
    if isinstance(error, parsing.NotAFeed) and error.is_web_page:
        wall = failures.bot_wall(arrival.reply)
        return wall or WebPage(FetchErrorCode.NOT_A_FEED, permanent, str(error), status)
    if isinstance(error, NoList) and (wall := failures.bot_wall(arrival.reply)):
        return wall
    # HTTP cannot tell that a body of unstated length was cut, so the parser is the first to know.
    kind = FailureKind.TRANSIENT if isinstance(error, parsing.CutOff) else permanent
    return Failure(FetchErrorCode.NOT_A_FEED, kind, str(error), status)
