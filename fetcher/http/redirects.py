"""Following redirects one request at a time, so that each hop meets the guards and the spacing."""

from dataclasses import dataclass, replace
from urllib.parse import quote, urljoin, urlsplit

from fetcher.http import failures
from fetcher.http.client import REDIRECTS
from fetcher.http.messages import Reply, Request, RequestFlow
from models.base import urls

MAX_HOPS = 5
PERMANENT = (301, 308)


@dataclass(frozen=True, slots=True)
class Arrival:
    reply: Reply
    url: str  # that gave the reply
    home: str  # to ask next time: `url` if every hop was permanent, else where we began
    has_cookies: bool  # from an earlier hop, so another client might be told something else


def follow(request: Request) -> RequestFlow[Arrival]:
    """The hops share the request's timeout, and any cookies that they set on the way."""
    start, is_permanent, hops = request.url, True, 0
    while (reply := (yield request)).status in REDIRECTS:
        if (hops := hops + 1) > MAX_HOPS:
            raise failures.too_many_redirects(MAX_HOPS, reply.status)
        if "Location" not in reply.headers:
            raise failures.bad_redirect("it does not give", reply.status)
        try:
            # Headers are decoded as Latin-1, so this restores the bytes of a UTF-8 address.
            location = reply.headers["Location"].strip().encode("latin-1", "replace")
            url = next_url(request.url, quote(location, safe=bytes(range(33, 127))))
        except ValueError as error:
            raise failures.bad_redirect(str(error), reply.status) from None
        is_permanent &= reply.status in PERMANENT
        cookies = request.cookies or reply.cookies
        if cookies is not reply.cookies:
            cookies.update(reply.cookies)
        request = replace(
            request, url=url, timeout=request.timeout - reply.seconds, cookies=cookies
        )
    return Arrival(
        reply, request.url, request.url if is_permanent else start, bool(request.cookies)
    )


def next_url(current: str, link: str) -> str:
    """Where a link leads. Credentials go along only on the same server, and never lose TLS."""
    try:
        joined = urljoin(urls.without_userinfo(current), link)
    except ValueError:
        raise ValueError("is malformed") from None
    old, new = urlsplit(current), urlsplit(urls.canonical(joined))
    userinfo = old.netloc.rpartition("@")[0]
    same_server = (old.hostname, old.port) == (new.hostname, new.port)
    if userinfo and same_server and new.scheme in (old.scheme, "https") and "@" not in new.netloc:
        new = new._replace(netloc=f"{userinfo}@{new.netloc}")
    return new.geturl()
