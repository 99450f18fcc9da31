"""Sends one request. This is the only place where Feedloom talks to the web."""

import http.client
import ssl
import time
from collections.abc import Iterator
from contextlib import closing
from http.cookiejar import DefaultCookiePolicy
from io import BytesIO
from ipaddress import ip_network
from urllib.parse import unquote_to_bytes, urlsplit

import requests
from requests.auth import HTTPBasicAuth
from requests.structures import CaseInsensitiveDict
from urllib3 import exceptions as urllib3_errors

from fetcher.http import addresses, compression, connections, failures
from fetcher.http.budget import Budget, Share
from fetcher.http.deadlines import Deadline, Watchdog
from fetcher.http.messages import Reply, Request
from models.base import urls
from models.base.settings import Settings
from models.base.version import VERSION
from models.sources.failures import Failure

USER_AGENT = f"Feedloom/{VERSION} (self-hosted feed reader)"
USUAL_HEADERS = {
    "User-Agent": USER_AGENT,
    "Accept-Encoding": compression.ACCEPTED,
    "Connection": "close",
}
ERROR_PAGE_BYTES = 64 * 1024
REDIRECTS = (301, 302, 303, 307, 308)
WIRE_ERRORS = (OSError, ValueError, urllib3_errors.HTTPError, http.client.HTTPException)


class Interrupted(Exception):
    """The client was closed during the request."""


class _Session(requests.Session):
    def get_redirect_target(self, resp: requests.Response) -> None:
        """Otherwise requests reads a redirect's whole body, even when told not to follow it."""


class Client:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._adapter = connections.GuardedAdapter(settings.allowed_networks)
        self._proxies = {"all": settings.proxy_url} if settings.proxy_url else {}
        self._watchdog = Watchdog()
        self._session = _Session()
        self._session.trust_env = False
        self._session.cookies.set_policy(DefaultCookiePolicy(allowed_domains=[]))  # keeps none
        for scheme in ("http://", "https://"):
            self._session.mount(scheme, self._adapter)

    def interrupt(self) -> None:
        """Ends the requests under way, and any later one. Safe in a signal handler."""
        self._watchdog.is_closed = True

    def close(self) -> None:
        self.interrupt()
        self._adapter.close()

    def send(self, request: Request, share: Share | None = None) -> Reply:
        """Returns a reply of any status, or raises a Failure. A small one needs no share."""
        share = share or Share(Budget(request.max_bytes))
        started, host = time.monotonic(), urls.host_of(request.url)
        with self._watchdog.watch(request.timeout) as deadline:
            try:
                with closing(self._open(request, deadline)) as response:
                    body = self._body(response, request, deadline, share)
            except (Failure, *WIRE_ERRORS) as error:
                if self._watchdog.is_closed:
                    raise Interrupted from None
                if isinstance(error, Failure):
                    raise
                raise _explained(error, host) if deadline.left else failures.timeout(host) from None
        seconds = time.monotonic() - started
        return Reply(response.status_code, response.headers, body, seconds, response.cookies)

    def _open(self, request: Request, deadline: Deadline) -> requests.Response:
        if self._proxies:
            self._vet_for_proxy(urls.host_of(request.url))
        return self._session.send(
            _prepared(request),
            stream=True,
            allow_redirects=False,
            timeout=deadline.left,
            proxies=self._proxies,
        )

    def _vet_for_proxy(self, host: str) -> None:
        """The proxy picks the address, so all of them have to pass."""
        for _, address in connections.resolve(host, 80):
            if not addresses.may_connect(address[0], self._settings.allowed_networks):
                raise failures.private_address(host)

    def _body(
        self, response: requests.Response, request: Request, deadline: Deadline, share: Share
    ) -> bytes:
        if response.status_code in REDIRECTS:
            return b""
        start = compression.chunks_of(response.raw, must_be_whole=False)
        if response.status_code >= 300:
            try:
                return _read(start, ERROR_PAGE_BYTES, deadline, share)
            except WIRE_ERRORS:
                return b""  # the status says enough
        limit = request.max_bytes
        if request.start_is_enough:
            return _read(start, limit, deadline, share)[:limit]
        announced = getattr(response.raw, "length_remaining", None) or 0
        if announced > limit:
            raise failures.too_large(limit)
        body = _read(compression.chunks_of(response.raw), limit, deadline, share)
        if len(body) <= limit and compression.is_gzip_file(body):
            body = _read(compression.chunks_of_gzip_file(body), limit, deadline, share)
        if len(body) > limit:
            raise failures.too_large(limit)
        return body


def for_operator(settings: Settings, url: str) -> Client:
    """Make a client for an endpoint of the operator's. It may be private, and then has no proxy."""
    host = urls.host_of(url)
    try:
        is_local = not addresses.may_connect(host)
    except ValueError:
        is_local = "." not in host or host.endswith((".local", ".internal"))
    anywhere = (ip_network("0.0.0.0/0"), ip_network("::/0"))
    changes = {"allowed_networks": anywhere, "proxy_url": None if is_local else settings.proxy_url}
    return Client(settings.model_copy(update=changes))


def _read(body: Iterator[bytes], limit: int, deadline: Deadline, share: Share) -> bytes:
    """The decoded body, as far as the first chunk that passes the limit."""
    whole = BytesIO()  # which becomes bytes without a copy
    for chunk in body:
        whole.write(chunk)
        size = whole.tell()
        if size > limit:
            break
        if not share.grow_to(size):
            with deadline.paused():
                while not deadline.is_cut and not share.grow_to(size, wait=0.25):
                    pass
    if deadline.is_cut:  # to a body of unstated length, the cut looks like its end
        raise TimeoutError
    return whole.getvalue()


def _prepared(request: Request) -> requests.PreparedRequest:
    prepared = requests.PreparedRequest()
    prepared.method = "GET" if request.body is None else "POST"
    prepared.url, prepared.body = urls.without_userinfo(request.url), request.body
    prepared.headers = CaseInsensitiveDict({**USUAL_HEADERS, **request.headers})
    if request.body is not None:
        prepared.headers["Content-Length"] = str(len(request.body))
    if userinfo := urlsplit(request.url).netloc.rpartition("@")[0]:
        name, _, password = userinfo.partition(":")
        HTTPBasicAuth(unquote_to_bytes(name), unquote_to_bytes(password))(prepared)
    if request.cookies:
        prepared.prepare_cookies(request.cookies)
    return prepared


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _explained(error: Exception, host: str) -> Failure:
    """In our own words: the libraries' messages quote the URL."""
    if isinstance(error, requests.exceptions.ProxyError):
        return failures.network(f"The proxy did not connect to {host}", "Check FEEDLOOM_PROXY_URL.")
    if isinstance(error, urllib3_errors.DecodeError):
        return failures.network(f"{host} sent a body that could not be decompressed")
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return failures.tls(host, cause.verify_message.rstrip("."))
        if isinstance(cause, ssl.SSLError):
            return failures.tls(host, (cause.reason or "no handshake").lower().replace("_", " "))
        if isinstance(cause, TimeoutError):
            return failures.timeout(host)
        if isinstance(cause, ConnectionRefusedError):
            return failures.network(f"{host} refused the connection")
        if isinstance(cause, connections.TooManyHeaders):
            return failures.network(f"{host} sent more headers than Feedloom reads")
    if isinstance(error, (urllib3_errors.ProtocolError, compression.Truncated)):
        return failures.network(f"{host} cut its answer off before the end")
    return failures.network(f"The connection to {host} failed before a valid answer came")
