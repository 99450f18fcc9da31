"""GraphQL over server-sent events, in the protocol's "distinct connections" mode."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace

from flask import Response, request

from api import errors
from api.graphql import running
from api.graphql.context import Context
from api.graphql.live.topics import Fetches, Topic
from api.graphql.live.watcher import Ending, Listener, Watcher
from api.graphql.requests import Operation
from api.graphql.running import Reply
from models.base.errors import Unauthenticated, Unavailable

EVENT_STREAM = "text/event-stream"
PING_SECONDS = 15  # proxies close a connection that is silent for a minute or so
PING, COMPLETE = b":\n\n", b"event: complete\ndata:\n\n"


def _next(reply: Reply) -> bytes:
    return b"event: next\ndata: %b\n\n" % reply.as_json()


def of_one(reply: Reply) -> Response:
    """A query, a mutation, or a subscription that could not start."""
    return Response(_next(reply) + COMPLETE, mimetype=EVENT_STREAM)


def start(watcher: Watcher, context: Context, operation: Operation, topic: Topic) -> Response:
    connection = request.environ.get("gunicorn.socket") or request.environ.get("werkzeug.socket")
    listener = Listener(context.signed_in, connection, isinstance(topic, Fetches))
    stream = _Stream(watcher, listener, replace(context, db=watcher.db), operation, topic)
    response = Response(stream.frames(), mimetype=EVENT_STREAM)
    response.headers["X-Accel-Buffering"] = "no"  # for nginx
    watcher.add(listener)
    response.call_on_close(lambda: watcher.remove(listener))
    request.environ["feedloom.is_stream"] = True
    return response


@dataclass
class _Stream:
    _watcher: Watcher
    _listener: Listener
    _context: Context
    _operation: Operation
    _topic: Topic

    def frames(self) -> Iterator[bytes]:
        for frame in self._frames():
            self._listener.writing_since = time.monotonic()
            yield frame
            self._listener.writing_since = None
        self._listener.writing_since = time.monotonic()  # the server has the end to write

    def _frames(self) -> Iterator[bytes]:
        """Yield the stream's frames. An end without `complete` makes a client connect again."""
        listener = self._listener
        yield PING  # which sends the headers
        while not listener.ending:
            for reply in self._replies():
                yield _next(reply)
                if reply.data is None:  # to go on would leave a gap
                    if reply.errors[0]["extensions"]["code"] != Unavailable.code:
                        yield COMPLETE
                    return
            while not listener.wake.wait(PING_SECONDS):
                yield PING
            listener.wake.clear()
        if listener.ending is Ending.TOKEN_ENDED:
            ended = Unauthenticated("The token of this stream has expired or been revoked.")
            yield _next(Reply(None, [errors.shown(ended)])) + COMPLETE

    def _replies(self) -> Iterator[Reply]:
        """All that is waiting. Neither a turn nor a database connection is held across a yield."""
        listener, has_more = self._listener, True
        while has_more and not listener.ending:
            try:
                with self._watcher.turn(listener):
                    events, has_more = self._topic.read(self._context, listener)
            except Exception as error:
                yield Reply(None, [errors.shown(error)])
                return
            for event in events:
                with self._watcher.turn(listener):
                    if listener.ending:
                        return
                    reply = running.for_event(replace(self._context), self._operation, event)
                yield reply
