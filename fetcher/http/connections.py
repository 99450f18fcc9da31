"""Connections that resolve a name once, pass the address guard and obey the current deadline."""

import socket
import ssl
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache
from typing import Any

import certifi
from requests import PreparedRequest
from requests.adapters import HTTPAdapter
from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection

from fetcher.http import addresses, deadlines, failures
from fetcher.http.addresses import Network

Address = tuple[socket.AddressFamily, Any]
NEXT_ADDRESS_AFTER = 5  # seconds; a dead IPv6 route should leave time for IPv4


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


def _pool_classes(allowed: Sequence[Network] | None) -> dict[str, type[HTTPConnectionPool]]:
    """With None, any address will do: those connections go to the operator's proxy."""

    class Guarded(HTTPConnection):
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
        return host, {**pool, "ssl_context": tls_context()} if host["scheme"] == "https" else pool

    def cert_verify(self, conn: Any, url: str, verify: Any, cert: Any) -> None:
        """The shared context verifies. The base class would load the authorities again."""
