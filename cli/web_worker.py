"""gunicorn's threaded worker, changed so that a slow client cannot take a thread for nothing.

gunicorn reads a request's headers on a thread, with no deadline, and waits in its main loop for a
client's goodbye. Here a connection is parked in the main loop's poller during both.
"""

import resource
import selectors
import signal
import socket
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any
from wsgiref.types import WSGIApplication

from gunicorn.http.errors import LimitRequestLine
from gunicorn.workers.gthread import TConn, ThreadWorker

from api import pacing
from api.pacing import PacedSocket
from api.shares import Shares
from models.accounts import throttle
from models.base import runtime
from models.base.threads import Threads

OTHER_FILES = 100
GOODBYE_SECONDS = 2
TIDY_EVERY_SECONDS = 30
URL_TOO_LONG = (
    "HTTP/1.1 414 URI Too Long\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
    "The address is over {:,} bytes long. Send its parameters with POST."
)


class Worker(ThreadWorker):  # type: ignore[misc]
    wsgi: WSGIApplication
    tpool: Threads

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._deadlines: dict[TConn, float] = {}  # of the parked connections, the oldest first
        self._clients: dict[TConn, str] = {}  # of the same
        self._next_tidying = time.monotonic() + TIDY_EVERY_SECONDS

    def get_thread_pool(self) -> Threads:
        return Threads(self.cfg.threads, "request")

    def load_wsgi(self) -> None:
        super().load_wsgi()
        self.wsgi = Shares(self.wsgi)
        bells = 2 * self.cfg.threads  # a WebSocket's thread is woken through a pair of sockets
        files = _allow_open_files(self.cfg.worker_connections + bells + OTHER_FILES)
        self.worker_connections = min(self.cfg.worker_connections, files - OTHER_FILES)
        self.max_keepalived = min(self.cfg.worker_connections - self.cfg.threads, files // 2)

    def init_signals(self) -> None:
        """Leave SIGHUP to the parents, since a closing terminal sends it to every process."""
        super().init_signals()
        signal.signal(signal.SIGHUP, signal.SIG_IGN)

    def notify(self) -> None:
        """At each turn of the main loop: give back, now and then, what a burst has needed."""
        super().notify()
        if time.monotonic() >= self._next_tidying:
            self.tpool.shrink()
            runtime.give_back_memory()
            self._next_tidying = time.monotonic() + TIDY_EVERY_SECONDS

    def handle_quit(self, sig: int, frame: object) -> None:
        """Let requests finish at a Ctrl-C too, as at a SIGTERM."""
        self.handle_exit(sig, frame)

    def is_parent_alive(self) -> bool:
        """Stop as at a SIGTERM if the parent was killed, or open streams would never end."""
        if super().is_parent_alive():
            return True
        self.alive = False
        return False

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        if isinstance(exc, LimitRequestLine):
            with suppress(OSError):
                client.sendall(URL_TOO_LONG.format(self.cfg.limit_request_line).encode())
        else:
            super().handle_error(req, client, addr, exc)

    def enqueue_req(self, conn: TConn) -> None:
        """Called for a new connection, and for a kept one that has something to read."""
        if self.cfg.is_ssl or self.cfg.protocol != "http" or "h2" in self.cfg.http_protocols:
            super().enqueue_req(conn)  # only gunicorn can read these
            return
        if conn.parser:
            conn.sock.begin_request(conn.parser.unreader.take_buffered())
        else:
            conn.sock, conn.data_ready = PacedSocket(conn.sock), True
        self._gather(conn)

    def _gather(self, conn: TConn) -> None:
        if not (conn.sock.has_request or conn.sock.gather()):
            self._drop(conn)
        elif conn.sock.has_request:
            self._unpark(conn)
            super().enqueue_req(conn)
        else:
            seconds = pacing.PATIENCE_SECONDS if conn.sock.gathered else self.cfg.keepalive
            self._park(conn, seconds or pacing.PATIENCE_SECONDS, self._gather)

    def finish_request(self, conn: TConn, fs: Future[object]) -> None:
        is_ours = isinstance(conn.sock, PacedSocket)
        if not is_ours or fs.cancelled() or fs.exception() or fs.result():
            super().finish_request(conn, fs)
            return
        # To close a connection that has unread bytes would reset it, and lose the reply's end.
        try:
            conn.sock.shutdown(socket.SHUT_WR)
        except OSError:
            self._drop(conn)
        else:
            self._park(conn, GOODBYE_SECONDS, self._discard)

    def _discard(self, conn: TConn) -> None:
        conn.sock.gathered = b""
        if not conn.sock.gather():
            self._drop(conn)

    def murder_pending(self) -> None:
        """Called at each turn of the main loop, also while it stops."""
        super().murder_pending()
        now = time.monotonic()
        if not self.alive:
            latest = now + GOODBYE_SECONDS
            self._deadlines = {conn: min(at, latest) for conn, at in self._deadlines.items()}
        for conn in [conn for conn, deadline in self._deadlines.items() if deadline <= now]:
            self._drop(conn)
        if self._clients and self.nr_conns >= self.worker_connections:  # or nobody could connect
            [(greediest, _)] = Counter(self._clients.values()).most_common(1)
            self._drop(next(conn for conn, client in self._clients.items() if client == greediest))

    def _park(self, conn: TConn, seconds: float, on_bytes: Callable[[TConn], None]) -> None:
        """Parking a connection again can only bring its deadline forward."""
        deadline = time.monotonic() + seconds
        if conn not in self._deadlines:
            self.poller.register(conn.sock, selectors.EVENT_READ, lambda _: on_bytes(conn))
            self._clients[conn] = throttle.client_of(conn.client[0] if conn.client else None)
        self._deadlines[conn] = min(deadline, self._deadlines.get(conn, deadline))

    def _unpark(self, conn: TConn) -> None:
        if self._clients.pop(conn, None):
            del self._deadlines[conn]
            self.poller.unregister(conn.sock)

    def _drop(self, conn: TConn) -> None:
        self._unpark(conn)
        self.nr_conns -= 1
        conn.close()


def _allow_open_files(wanted: int) -> int:
    """Returns how many of them the system allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = min(wanted, hard) if hard > 0 else wanted
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed
