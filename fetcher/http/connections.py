"""Connections that resolve a name once, pass the address guard and obey the current deadline.

HTTP/1.1 does not say which request a reply is for, so a site's second answer to one user's feed
would be read as the next user's. No test tells a secret address from a public one for certain, so
every request has a connection of its own.
"""

import http.client
import socket
import ssl
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from io import BufferedReader
from typing import Any, cast

import certifi
from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from fetcher.http import addresses, deadlines, failures
from fetcher.http.addresses import Network

Address = tuple[socket.AddressFamily, Any]
NEXT_ADDRESS_AFTER = 5  # seconds; a dead IPv6 route should leave time for IPv4
MAX_INTERIM_REPLIES = 100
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
    """The final reply to a request, with bounded headers."""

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


class _NoReuse(HTTPConnectionPool):
    """A pool that opens a connection for each request, and keeps none."""

    def _get_conn(self, timeout: float | None = None) -> Any:
        return self._new_conn()

    def _put_conn(self, conn: Any) -> None:
        if conn:
            conn.close()


def _pool_classes(allowed: Sequence[Network] | None) -> dict[str, type[HTTPConnectionPool]]:
    """With None, any address will do: those connections go to the operator's proxy."""

    class Guarded(HTTPConnection):
        response_class = _FinalResponse

        def _new_conn(self) -> socket.socket:
            found = resolve(self.host.strip("[]"), self.port)
            if allowed is not None:
                found = [entry for entry in found if addresses.may_connect(entry[1][0], allowed)]
            if not found:
                raise failures.private_address(self.host)
            return _connect(found)

    class GuardedTls(Guarded, HTTPSConnection):
        pass

    class Pool(_NoReuse):
        ConnectionCls = Guarded

    class TlsPool(_NoReuse, HTTPSConnectionPool):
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
    def __init__(self, allowed: Sequence[Network]) -> None:
        super().__init__(pool_connections=64, pool_maxsize=1)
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
        return host, {**pool, "ssl_context": tls_context()} if host["scheme"] == "https" else pool

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The shared context verifies. The base class would load the authorities again."""
