"""Connections that resolve a name once, pass the address guard and obey the current deadline.

HTTP/1.1 does not say which request a reply is for, so bytes left over from one user's feed would be
read as the next user's. A connection is therefore reused only after an exchange that ended cleanly.
"""

import http.client
import socket
import ssl
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from io import BufferedReader
from typing import Any, cast

import certifi
from requests import PreparedRequest, Response
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.util import wait_for_read

from fetcher.http import addresses, deadlines, failures
from fetcher.http.addresses import Network

Address = tuple[socket.AddressFamily, Any]
NEXT_ADDRESS_AFTER = 5  # seconds; a dead IPv6 route should leave time for IPv4
MAX_INTERIM_REPLIES = 100
SINGLE_USE = {"Connection": "close"}  # a request with this gets a connection of its own
MAX_HEADERS = 2000
MAX_HEAD_BYTES = 1_000_000

# The standard library refuses over 100 headers, and has no setting. `_Head` applies our limits.
http.client._MAXHEADERS = MAX_HEADERS  # type: ignore[attr-defined]


def resolve(host: str, port: int) -> list[Address]:
    def look_up(flags: int = 0) -> list[Address]:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM, flags=flags)
        return [(family, address) for family, _, _, _, address in found]

    try:
        return look_up(socket.AI_NUMERICHOST)
    except socket.gaierror:
        pass
    # A look-up cannot be interrupted, so it gets a thread that can be left behind.
    answer: Future[list[Address]] = Future()

    def ask() -> None:
        try:
            answer.set_result(look_up())
        except BaseException as error:
            answer.set_exception(error)

    threading.Thread(target=ask, name="resolver", daemon=True).start()
    while left := deadlines.current.get().left:
        try:
            return answer.result(min(left, 0.5))
        except TimeoutError:
            continue
        except OSError:
            raise failures.network(f"The name {host} could not be found") from None
    raise failures.timeout(host)


def _connect(candidates: Sequence[Address]) -> socket.socket:
    deadline = deadlines.current.get()
    deadline.has_connected = True
    (family, address), *others = candidates
    sock = None
    try:
        sock = socket.socket(family, socket.SOCK_STREAM)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        sock.settimeout(min(deadline.left / 2, NEXT_ADDRESS_AFTER) if others else deadline.left)
        deadline.guard(sock)
        sock.connect(address)
        sock.settimeout(deadline.left)
        return sock
    except OSError:
        if sock:
            sock.close()
        if not others or not deadline.left:
            raise
    return _connect(others)


class TooManyHeaders(http.client.HTTPException):
    """A reply's headers pass `MAX_HEADERS` or `MAX_HEAD_BYTES`."""


class _Head:
    """Stands in for a reply's reader until the body begins, to bound what comes before it."""

    def __init__(self, reader: BufferedReader) -> None:
        self._reader, self._lines, self._bytes = reader, 0, 0
        self.close, self.flush = reader.close, reader.flush

    def readline(self, limit: int) -> bytes:
        line = self._reader.readline(limit)
        self._lines += 1
        self._bytes += len(line)
        if self._lines > MAX_HEADERS or self._bytes > MAX_HEAD_BYTES:
            raise TooManyHeaders
        return line


class _FinalResponse(http.client.HTTPResponse):
    """The final reply to a request, which knows whether its connection is fit for another."""

    ended_cleanly = False

    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self._socket = sock

    def begin(self) -> None:
        reader, self.fp = self.fp, cast(BufferedReader, _Head(self.fp))
        try:
            super().begin()
        finally:
            self.fp = self.fp and reader  # None once closed

    def _read_status(self) -> tuple[str, int, str]:
        """Reads past interim (1xx) replies. The base class takes any but 100 for the final one."""
        for _ in range(MAX_INTERIM_REPLIES + 1):
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200:
                return version, status, reason
            if status == 101:  # never asked for, and what follows it is not HTTP
                break
            http.client.parse_headers(self.fp)
        raise http.client.HTTPException("no final reply")

    def _close_conn(self) -> None:
        """Looks for leftovers before the reader is dropped, and its buffer with it."""
        if self.length == 0 and not self.will_close and not self.chunked:
            # A 204 or 304 has no body, but a server that announces one may yet send it.
            may_go_on = self.status in (204, 304) and self.getheader("Content-Length", "0") != "0"
            self.ended_cleanly = not may_go_on and not self._has_leftovers()
        super()._close_conn()  # type: ignore[misc]

    def _has_leftovers(self) -> bool:
        """Whether anything waits in the socket, the reader's buffer or the TLS layer."""
        try:
            self._socket.settimeout(0)  # the next request sets its own
            return wait_for_read(self._socket, 0) or bool(self.fp.peek(1))
        except OSError as error:
            return not isinstance(error, ssl.SSLWantReadError)


@contextmanager
def reusing(response: Response) -> Iterator[Response]:
    """Returns the response's connection to its pool if all goes cleanly, and closes it otherwise.

    The pool checks again before it hands one out, and drops it if anything has arrived since.
    """
    raw: Any = response.raw
    pool, raw._pool = raw._pool, None  # or urllib3 returns it at the last byte, whatever follows
    try:
        yield response
        if pool and raw._original_response.ended_cleanly and not _is_single_use(response.request):
            deadlines.current.get().guard(None)  # this deadline must not cut the next request
            raw._pool = pool
            raw.release_conn()
    finally:
        raw.close()


def _is_single_use(request: PreparedRequest) -> bool:
    return request.headers.get("Connection") == "close"


def _pool_classes(allowed: Sequence[Network] | None) -> dict[str, type[HTTPConnectionPool]]:
    """With None, any address will do: those connections go to the operator's proxy."""

    class Guarded(HTTPConnection):
        response_class = _FinalResponse

        def _new_conn(self) -> socket.socket:
            found = resolve(self.host.strip("[]"), self.port)
            if allowed is not None:
                found = [one for one in found if addresses.may_connect(one[1][0], allowed)]
            if not found:
                raise failures.private_address(self.host)
            return _connect(found)

        def request(self, *args: Any, **kwargs: Any) -> None:
            if self.sock:
                deadlines.current.get().guard(self.sock)
            super().request(*args, **kwargs)

    class GuardedTls(Guarded, HTTPSConnection):
        pass

    class Pool(HTTPConnectionPool):
        ConnectionCls = Guarded

    class TlsPool(HTTPSConnectionPool):
        ConnectionCls = GuardedTls

    return {"http": Pool, "https": TlsPool}


@cache
def tls_context() -> ssl.SSLContext:
    """Shared, since loading the authorities costs 20 ms. Trusts the system's and certifi's."""
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # browsers accept what this would refuse
    return context


class GuardedAdapter(HTTPAdapter):
    def __init__(self, allowed: Sequence[Network], per_host: int) -> None:
        super().__init__(pool_connections=64, pool_maxsize=per_host)
        self.poolmanager.pool_classes_by_scheme = _pool_classes(allowed)
        self._to_proxy = _pool_classes(None)

    def proxy_manager_for(self, proxy: str, **options: Any) -> Any:
        manager = super().proxy_manager_for(proxy, **options)
        manager.pool_classes_by_scheme = self._to_proxy
        return manager

    def build_connection_pool_key_attributes(
        self, request: PreparedRequest, verify: Any, cert: Any = None
    ) -> Any:
        host, pool = super().build_connection_pool_key_attributes(request, verify, cert)
        key = {**pool, "ssl_context": tls_context()} if host["scheme"] == "https" else pool
        # Other headers select another pool, and that one stays empty.
        return host, {**key, "headers": SINGLE_USE} if _is_single_use(request) else key

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The shared context verifies. The base class would load the authorities again."""
