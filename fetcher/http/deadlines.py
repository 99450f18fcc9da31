"""A deadline for a whole request. A socket's timeout starts again with each byte that drips in."""

import os
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

PRECISION = 0.05


class Deadline:
    def __init__(self, seconds: float) -> None:
        self.at = time.monotonic() + seconds
        self.is_cut = False
        self._socket: socket.socket | None = None
        self._lock = threading.Lock()

    @property
    def left(self) -> float:
        return 0 if self.is_cut else max(0, self.at - time.monotonic())

    def guard(self, sock: socket.socket | None) -> None:
        """Holds a duplicate of the socket, since starting TLS detaches the original."""
        with self._lock:
            if self._socket:
                self._socket.close()
            self._socket = sock and socket.socket(fileno=os.dup(sock.fileno()))

    def cut(self) -> None:
        with self._lock, suppress(OSError):
            self.is_cut = True
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """For time that the site is not to blame for."""
        left, self.at = self.left, float("inf")
        try:
            yield
        finally:
            self.at = time.monotonic() + left


current: ContextVar[Deadline] = ContextVar("deadline")


class Watchdog:
    """Cuts the sockets of overdue requests. Its thread runs only while there are requests."""

    def __init__(self) -> None:
        self.is_closed = False
        self._watched: set[Deadline] = set()
        self._lock = threading.Lock()
        self._is_running = False

    @contextmanager
    def watch(self, seconds: float) -> Iterator[Deadline]:
        deadline = Deadline(seconds)
        current.set(deadline)
        with self._lock:
            self._watched.add(deadline)
            if not self._is_running:
                self._is_running = True
                threading.Thread(target=self._patrol, name="watchdog", daemon=True).start()
        try:
            yield deadline
        finally:
            with self._lock:
                self._watched.discard(deadline)
            deadline.guard(None)

    def _patrol(self) -> None:
        while True:
            time.sleep(PRECISION)
            with self._lock:
                self._is_running = bool(self._watched)
                if not self._is_running:
                    return
                overdue = [watch for watch in self._watched if self.is_closed or not watch.left]
            for deadline in overdue:
                deadline.cut()
