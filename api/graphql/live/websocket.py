"""A WebSocket on a request's own connection and thread, which carries JSON messages."""

import json
import select
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from flask import request
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import ProtocolError

from api import server
from models.base.errors import BadInput, Unavailable

WRITE_SECONDS = 30
FRAMES_A_MINUTE = 10_000  # pings cost no request, so they need a limit of their own


@dataclass
class Closing(Exception):
    """Ends the connection, and tells the client why."""

    code: int
    reason: str


class WebSocket:
    def __init__(self, protocol: str, longest: int) -> None:
        """Accept the request's handshake, or raise an error that can still be sent over HTTP."""
        if not (connection := server.connection()):
            raise Unavailable("This web server has no WebSockets. Use server-sent events.")
        self.connection, self.longest = connection, longest
        self._wire = WSConnection(ConnectionType.SERVER)
        self._text, self._length, self._inbox = list[str](), 0, deque[str]()
        self._frames, self._minute = 0, 0
        headers = [(name.encode(), value.encode("latin-1")) for name, value in request.headers]
        try:
            self._wire.initiate_upgrade_connection(headers, "/")
        except ProtocolError as error:
            raise BadInput("request", f"is no WebSocket handshake: {error}.") from None
        [offer] = self._wire.events()
        if not (isinstance(offer, events.Request) and protocol in offer.subprotocols):
            raise BadInput("Sec-WebSocket-Protocol", f"must offer {protocol}.")
        connection.settimeout(WRITE_SECONDS)
        self._bell, self._rope = socket.socketpair()
        self._rope.setblocking(False)
        with suppress(OSError):  # which the first read meets again
            self._write(events.AcceptConnection(protocol))

    def _write(self, event: events.Event) -> None:
        self.connection.sendall(self._wire.send(event))

    def send(self, **message: object) -> None:
        self._write(events.TextMessage(json.dumps(message, separators=(",", ":"))))

    def ping(self) -> None:
        self._write(events.Ping())

    def ring(self) -> None:
        """End a `wait`, from any thread."""
        with suppress(OSError):  # it has been rung often enough, or is closed
            self._rope.send(b"!")

    def wait(self, seconds: float) -> None:
        """Wait until the client sends something, or somebody rings."""
        poller = select.poll()
        for end in (self.connection, self._bell):
            poller.register(end, select.POLLIN)
        ready = dict(poller.poll(0 if self._inbox else 1000 * max(seconds, 0)))
        if self._bell.fileno() in ready:
            self._bell.recv(65_536)
        if self.connection.fileno() in ready and not self._inbox:
            self._wire.receive_data(self.connection.recv(65_536) or None)
            for event in self._wire.events():
                self._take(event)

    def _take(self, event: events.Event) -> None:
        minute = int(time.monotonic() // 60)
        self._frames, self._minute = self._frames * (minute == self._minute) + 1, minute
        if self._frames > FRAMES_A_MINUTE:
            raise Closing(1008, "Too many messages")
        if isinstance(event, events.CloseConnection):
            raise Closing(event.code, "")
        if isinstance(event, events.Ping):
            self._write(event.response())
        elif isinstance(event, events.BytesMessage):
            raise Closing(4400, "Messages must be text")
        elif isinstance(event, events.TextMessage):
            self._text.append(event.data)
            self._length += len(event.data)
            if self._length > self.longest:
                raise Closing(1009, f"A message may have {self.longest:,} characters")
            if event.message_finished:
                self._inbox.append("".join(self._text))
                self._text, self._length = [], 0

    def received(self) -> Iterator[Any]:
        """Yield the messages that `wait` has read."""
        while self._inbox:
            try:
                message = json.loads(self._inbox.popleft())
            except (ValueError, RecursionError):
                raise Closing(4400, "Messages must be JSON") from None
            yield message

    def close(self, why: Closing) -> None:
        with suppress(OSError, ProtocolError), self._bell, self._rope:
            self._write(events.CloseConnection(why.code, why.reason))
            self.connection.shutdown(socket.SHUT_WR)
