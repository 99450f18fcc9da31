"""GraphQL over server-sent events, in the protocol's "distinct connections" mode."""

import time
from collections.abc import Iterator
from dataclasses import replace

from flask import Response, request

from api import server
from api.graphql import running
from api.graphql.context import Context
from api.graphql.live.subscription import PING_SECONDS, TOKEN_ENDED, Subscription, is_outage
from api.graphql.live.topics import Fetches, Topic
from api.graphql.live.watcher import Ending, Listener, Watcher
from api.graphql.requests import Operation
from api.graphql.running import Reply

EVENT_STREAM = "text/event-stream"
PING, COMPLETE = b":\n\n", b"event: complete\ndata:\n\n"


def _next(reply: Reply) -> bytes:
    return b"event: next\ndata: %b\n\n" % reply.as_json()


def of_one(reply: Reply) -> Response:
    """A query, a mutation, or a subscription that could not start."""
    return Response(_next(reply) + COMPLETE, mimetype=EVENT_STREAM)


def start(watcher: Watcher, context: Context, operation: Operation, topic: Topic) -> Response:
    listener = Listener(context.signed_in, server.connection(), isinstance(topic, Fetches))
    opened = Subscription(watcher, listener, replace(context, db=watcher.db), operation, topic)
    response = Response(_timed(listener, _frames(opened)), mimetype=EVENT_STREAM)
    response.headers["X-Accel-Buffering"] = "no"  # for nginx
    watcher.add(listener)
    response.call_on_close(lambda: watcher.remove(listener))
    request.environ["feedloom.is_stream"] = True
    return response


def _timed(listener: Listener, frames: Iterator[bytes]) -> Iterator[bytes]:
    for frame in frames:
        listener.writing_since = time.monotonic()
        yield frame
        listener.writing_since = None
    listener.writing_since = time.monotonic()  # the server has the end to write


def _frames(subscription: Subscription) -> Iterator[bytes]:
    """Yield the stream's frames. An end without `complete` makes a client connect again."""
    listener = subscription.listener
    yield PING  # which sends the headers
    while not listener.ending:
        for reply in subscription.replies():
            yield _next(reply)
            if reply.data is None:
                if not is_outage(reply):
                    yield COMPLETE
                return
        while not listener.wake.wait(PING_SECONDS):
            yield PING
        listener.wake.clear()
    if listener.ending is Ending.TOKEN_ENDED:
        yield _next(running.refusal(TOKEN_ENDED)) + COMPLETE
