"""GraphQL over a WebSocket, in the protocol `graphql-transport-ws`.

One thread serves all of a connection's operations. Each subscription counts as a stream, and a
connection that has none counts as one.
"""

import errno
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from flask import Response, request, stream_with_context
from strawberry.types.graphql import OperationType

from api import credentials, errors, shares, site
from api.graphql import requests, running
from api.graphql.context import Context
from api.graphql.live.subscription import PING_SECONDS, TOKEN_ENDED, Subscription, is_outage
from api.graphql.live.topics import Fetches
from api.graphql.live.watcher import Ending, Listener, Watcher
from api.graphql.live.websocket import Closing, WebSocket
from api.graphql.running import Reply
from models.accounts.tokens import Caller
from models.base.errors import UserError

PROTOCOL = "graphql-transport-ws"
GREETING_SECONDS, LONGEST_GREETING, LONGEST_ID = 5, 16_000, 200
FORBIDDEN, TRY_LATER, GOING_AWAY = 4403, 1013, 1001


class _Switched(Response):
    """The server is to read this body to its end, although a 101 has none."""

    default_status = 101

    def get_app_iter(self, environ: object) -> Iterable[bytes]:
        return self.response  # type: ignore[return-value]


def start(watcher: Watcher) -> Response:
    """Greet the client as part of its request, so that a stranger's connections are few."""
    session = _Session(watcher, WebSocket(PROTOCOL, LONGEST_GREETING))
    with session.closing_on_errors():
        session.greet()

    def body() -> Iterator[bytes]:
        with session.closing_on_errors():
            while session.is_open:
                session.take_turn()
        yield from ()
        raise ConnectionResetError(errno.ECONNRESET, "")  # so that the server writes nothing more

    request.environ["feedloom.is_stream"] = True
    return _Switched(stream_with_context(body()))


class _Wake(threading.Event):
    def __init__(self, socket: WebSocket) -> None:
        super().__init__()
        self._socket = socket

    def set(self) -> None:
        super().set()
        self._socket.ring()


class _Session:
    def __init__(self, watcher: Watcher, socket: WebSocket) -> None:
        self._watcher, self._socket, self.is_open = watcher, socket, True
        self._idle: Listener | None = None  # hears of the token's end while nothing else does
        self._subscriptions: dict[str, Subscription] = {}
        self._pending: dict[str, Iterator[Reply]] = {}  # of the subscriptions that were woken
        self._ping_at = time.monotonic() + PING_SECONDS

    @contextmanager
    def closing_on_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not isinstance(why := error, Closing):
                is_gone = isinstance(error, OSError)
                why = Closing(TRY_LATER, "" if is_gone else errors.shown(error)["message"])
            self.is_open = False
            self._socket.close(why)
            for listener in self._listeners():
                self._watcher.remove(listener)

    def greet(self) -> None:
        """Wait for `connection_init`, whose token takes the place of the request's own."""
        deadline = time.monotonic() + GREETING_SECONDS
        while (left := deadline - time.monotonic()) > 0:
            with shares.waiting():
                self._socket.wait(left)
            for message in self._socket.received():
                match message:
                    case {"type": "connection_init"}:
                        return self._admit(message.get("payload"))
                    case {"type": "subscribe"}:
                        raise Closing(4401, "Unauthorized")
                self._answer(message)
        raise Closing(4408, "Connection initialisation timeout")

    def _admit(self, payload: object) -> None:
        if (given := _authorization_in(payload)) is not None:
            request.environ["HTTP_AUTHORIZATION"] = given
        self._caller = self._authenticate()
        self._stay_listed()
        self._socket.longest = request.max_content_length or LONGEST_GREETING
        self._send(type="connection_ack")

    def _authenticate(self) -> Caller:
        """Look the credentials up anew, since a connection outlasts changes to an account."""
        request.environ.pop("feedloom.holders", None)
        if caller := credentials.authenticate(self._watcher.db, is_counted=True):
            return caller
        raise Closing(FORBIDDEN, 'Send a valid token, as {"Authorization": "Bearer TOKEN"}')

    def _listen(self, wants_fetches: bool = False) -> Listener:
        connection, wake = self._socket.connection, _Wake(self._socket)
        listener = Listener(self._caller, connection, wants_fetches, is_two_way=True, wake=wake)
        self._watcher.add(listener)
        return listener

    def _listeners(self) -> list[Listener]:
        return [*filter(None, [self._idle]), *(n.listener for n in self._subscriptions.values())]

    def _stay_listed(self) -> None:
        if not self._listeners():
            self._idle = self._listen()

    def _send(self, **message: object) -> None:
        """The watcher hangs up on a client that takes too long over a message."""
        listeners = self._listeners()[:1]
        for listener in listeners:
            listener.writing_since = time.monotonic()
        self._socket.send(**message)
        for listener in listeners:
            listener.writing_since = None

    def take_turn(self) -> None:
        """Answer the client, and send one event of each subscription that has any."""
        self._socket.wait(0 if self._pending else self._ping_at - time.monotonic())
        self._close_if_ended()
        for message in self._socket.received():
            self._answer(message)
        for id_, subscription in list(self._subscriptions.items()):
            if id_ not in self._pending and subscription.listener.wake.is_set():
                subscription.listener.wake.clear()
                self._pending[id_] = subscription.replies()
            if id_ in self._pending:
                self._send_event(id_, next(self._pending[id_], None))
        if time.monotonic() >= self._ping_at:
            self._ping_at = time.monotonic() + PING_SECONDS
            self._socket.ping()

    def _close_if_ended(self) -> None:
        endings = {listener.ending for listener in self._listeners()} - {None}
        if Ending.TOKEN_ENDED in endings:
            for id_ in self._subscriptions:
                self._send(id=id_, type="error", payload=[errors.shown(TOKEN_ENDED)])
            raise Closing(FORBIDDEN, str(TOKEN_ENDED))
        if endings:
            raise Closing(GOING_AWAY, "The server is stopping")

    def _answer(self, message: Any) -> None:
        match message:
            case {"type": "subscribe", "id": str(id_), "payload": dict(given)}:
                if len(id_) > LONGEST_ID:
                    raise Closing(4400, f"An id may have {LONGEST_ID} characters")
                if id_ in self._subscriptions:
                    raise Closing(4409, "A subscription with this id exists already")
                self._operate(id_, given)
            case {"type": "complete", "id": str(id_)}:
                self._drop(id_)
            case {"type": "ping"}:
                self._send(type="pong")
            case {"type": "pong"}:
                pass
            case {"type": "connection_init"}:
                raise Closing(4429, "Too many initialisation requests")
            case _:
                raise Closing(4400, f"That is no message of {PROTOCOL}")

    def _operate(self, id_: str, given: dict[str, Any]) -> None:
        """Run an operation, which counts as a request."""
        try:
            with shares.as_request_of(self._caller.user.email):
                caller = self._authenticate()
                context = Context(self._watcher.db, caller, credentials.client(), site.url())
                operation = requests.checked(context, given)
                reply = running.run(replace(context), operation, list(OperationType))
            if not isinstance(reply, Reply):
                if self._idle:
                    self._watcher.remove(self._idle)
                    self._idle = None
                listener = self._listen(isinstance(reply, Fetches))
                opened = Subscription(self._watcher, listener, context, operation, reply)
                self._subscriptions[id_], self._pending[id_] = opened, opened.replies()
                return
        except UserError as error:
            self._stay_listed()
            reply = running.refusal(error)
        if reply.has_run:
            self._send(id=id_, type="next", payload=reply.body)
            self._send(id=id_, type="complete")
        else:
            self._send(id=id_, type="error", payload=reply.errors)

    def _send_event(self, id_: str, reply: Reply | None) -> None:
        if reply is None:
            del self._pending[id_]
            self._socket.ring()  # it may have been woken again meanwhile
        elif reply.data is not None:
            self._send(id=id_, type="next", payload=reply.body)
        elif is_outage(reply):
            raise Closing(TRY_LATER, reply.errors[0]["message"])
        else:
            self._send(id=id_, type="error", payload=reply.errors)
            self._drop(id_)

    def _drop(self, id_: str) -> None:
        if subscription := self._subscriptions.pop(id_, None):
            self._pending.pop(id_, None)
            self._watcher.remove(subscription.listener)
            self._stay_listed()


def _authorization_in(payload: object) -> str | None:
    """Find the token in `connection_init`, under any of the names that clients use."""
    given = {k.lower(): v for k, v in payload.items()} if isinstance(payload, dict) else {}
    if isinstance(given.get("headers"), dict):
        given |= {name.lower(): value for name, value in given["headers"].items()}
    value = given.get("authorization") or given.get("token") or given.get("authtoken")
    words = value.split() if isinstance(value, str) else None
    return f"Bearer {words[-1]}" if words else None
