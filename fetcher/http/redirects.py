"""Following redirects one request at a time, so that each hop meets the guards and the spacing."""

from dataclasses import dataclass, replace
from urllib.parse import urljoin, urlsplit

from fetcher.http import failures, headers
from fetcher.http.client import REDIRECTS
from fetcher.http.messages import Reply, Request, RequestFlow
from models.base import urls
from models.sources.addresses import Address

MAX_HOPS = 5
PERMANENT = (301, 308)


@dataclass(frozen=True, slots=True)
class Arrival:
    reply: Reply
    url: str  # that gave the reply
    home: str  # to ask next time: `url` if every hop was permanent, else where we began
    has_cookies: bool  # from an earlier hop, so another client might be told something else


def follow(request: Request, feed: Address | None = None) -> RequestFlow[Arrival]:
    """The hops share the request's timeout, and any cookies that they set on the way.

    The feed's headers go along for as long as the hops stay in its origin. A body may hold
    a secret too, and the request means nothing without it, so a POST that is sent elsewhere fails.
    """
    start, is_permanent, hops = request.url, True, 0
    while True:
        feed = feed and feed.moved_to(request.url)
        secrets = feed and feed.header_values()
        sent = replace(request, headers={**request.headers, **secrets}) if secrets else request
        reply = yield sent
        if reply.status not in REDIRECTS:
            break
        if (hops := hops + 1) > MAX_HOPS:
            raise failures.too_many_redirects(MAX_HOPS, reply.status)
        if "Location" not in reply.headers:
            raise failures.bad_redirect("it does not give", reply.status)
        try:
            url = next_url(request.url, headers.address(reply.headers["Location"]))
        except ValueError as error:
            raise failures.bad_redirect(str(error), reply.status) from None
        if request.body is not None and not urls.may_share_secrets(request.url, url):
            raise failures.bad_redirect("is on another server", reply.status)
        is_permanent &= reply.status in PERMANENT
        cookies = request.cookies or reply.cookies
        if cookies is not reply.cookies:
            cookies.update(reply.cookies)
        timeout = request.timeout - reply.seconds
        request = replace(request, url=url, timeout=timeout, cookies=cookies)
    home = request.url if is_permanent else start
    return Arrival(reply, request.url, home, bool(request.cookies))


def next_url(current: str, link: str) -> str:
    """Where a link leads. Credentials go along only on the same server, and never lose TLS."""
    try:
        joined = urljoin(urls.without_userinfo(current), link)
    except ValueError:
        raise ValueError("is malformed") from None
    new = urlsplit(url := urls.canonical(joined))
    userinfo = urlsplit(current).netloc.rpartition("@")[0]
    if userinfo and urls.may_share_secrets(current, url) and "@" not in new.netloc:
        new = new._replace(netloc=f"{userinfo}@{new.netloc}")
    return new.geturl()
