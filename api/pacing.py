"""A client's connection, which bounds how long that client can keep a thread waiting."""

import errno
import re
import select
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, TypeVar

PATIENCE_SECONDS = 30
SLOWEST_BYTES_A_SECOND = 4096
GATHERED_BYTES = 64 * 1024  # of a request, before it gets a thread
CONTENT_LENGTH = re.compile(rb"\r\ncontent-length:[ \t]*(\d{1,18})", re.IGNORECASE)
EXPECT = re.compile(rb"\r\nexpect:", re.IGNORECASE)
T = TypeVar("T")
WhileWaiting = Callable[[], AbstractContextManager[object]]


class Patience:
    """The seconds that a client may still keep us waiting.

    Bytes earn them back, up to the first amount. So a transfer of any size can go on at an honest
    pace, while neither a trickle nor a fast start buys time.
    """

    def __init__(self) -> None:
        self.seconds: float = PATIENCE_SECONDS

    def note_wait(self, seconds: float) -> None:
        self.seconds -= seconds

    def note_bytes(self, count: int) -> None:
        self.seconds = min(PATIENCE_SECONDS, self.seconds + count / SLOWEST_BYTES_A_SECOND)


class PacedSocket(socket.socket):
    """Blocks only where `allowing_waits` lets it, and then only within its client's patience."""

    def __init__(self, plain: socket.socket) -> None:
        super().__init__(plain.family, plain.type, plain.proto, plain.detach())
        super().setblocking(False)
        self._while_waiting: WhileWaiting | None = None
        self.begin_request(b"")

    def begin_request(self, read_ahead: bytes) -> None:
        self.gathered, self._patience = read_ahead, Patience()

    def gather(self) -> bool:
        """Take what has arrived, without waiting. False if the client has gone."""
        try:
            arrived = super().recv(GATHERED_BYTES)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        self.gathered += arrived
        return bool(arrived)

    @property
    def has_request(self) -> bool:
        """Whether the headers have been gathered, and the body too if it is a small one."""
        head, blank_line, body = self.gathered.partition(b"\r\n\r\n")
        if not blank_line:
            return len(head) >= GATHERED_BYTES
        stated = CONTENT_LENGTH.search(head)
        is_body_to_come = stated and len(body) < int(stated[1]) <= GATHERED_BYTES
        return not is_body_to_come or bool(EXPECT.search(head))

    @property
    def has_hung_up(self) -> bool:
        """Whether the client has closed its end, with nothing left to read."""
        try:
            return not super().recv(1, socket.MSG_PEEK)
        except OSError as error:
            return not isinstance(error, BlockingIOError)

    @contextmanager
    def allowing_waits(self, while_waiting: WhileWaiting) -> Iterator[None]:
        self._while_waiting = while_waiting
        try:
            yield
        finally:
            self._while_waiting = None

    def setblocking(self, flag: bool) -> None:
        """Ignored, so that gunicorn cannot lift the deadlines."""

    def settimeout(self, value: float | None) -> None:
        """Ignored for the same reason."""

    def recv(self, size: int, flags: int = 0, /) -> bytes:
        """Read from the client. What was gathered comes whole, as gunicorn keeps any surplus."""
        data, self.gathered = self.gathered, b""
        data = data or self._when_ready(select.POLLIN, super().recv, size, flags)
        self._patience.note_bytes(len(data))
        return data

    def send(self, data: Any, flags: int = 0, /) -> int:
        count = self._when_ready(select.POLLOUT, super().send, data, flags)
        self._patience.note_bytes(count)
        return count

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self.send(rest, flags) :]

    def _when_ready(self, event: int, call: Callable[..., T], *arguments: object) -> T:
        while True:
            try:
                return call(*arguments)
            except BlockingIOError:
                if not self._while_waiting or self._patience.seconds <= 0:
                    # To gunicorn and werkzeug, this is a client that has left.
                    raise OSError(errno.ECONNRESET, "The client is too slow") from None
            poller = select.poll()
            poller.register(self, event)
            with self._while_waiting():
                started = time.monotonic()
                poller.poll(1000 * self._patience.seconds)
                self._patience.note_wait(time.monotonic() - started)
