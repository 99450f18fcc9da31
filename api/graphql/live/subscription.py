"""One open subscription, whichever protocol carries its events."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from api import errors
from api.graphql import running
from api.graphql.context import Context
from api.graphql.live.topics import Topic
from api.graphql.live.watcher import Listener, Watcher
from api.graphql.requests import Operation
from api.graphql.running import Reply
from models.base.errors import Unauthenticated, Unavailable

PING_SECONDS = 15  # proxies close a connection that is silent for a minute or so
TOKEN_ENDED = Unauthenticated("The token of this stream has expired or been revoked.")


@dataclass
class Subscription:
    watcher: Watcher
    listener: Listener
    context: Context
    operation: Operation
    topic: Topic

    def replies(self) -> Iterator[Reply]:
        """All that is waiting. Neither a turn nor a database connection is held across a yield.

        A reply without data has to be the last that is sent, since to go on would leave a gap.
        """
        listener, has_more = self.listener, True
        while has_more and not listener.ending:
            try:
                with self.watcher.turn(listener):
                    events, has_more = self.topic.read(self.context, listener)
            except Exception as error:
                yield Reply(None, [errors.shown(error)])
                return
            for event in events:
                with self.watcher.turn(listener):
                    if listener.ending:
                        return
                    reply = running.for_event(replace(self.context), self.operation, event)
                yield reply


def is_outage(reply: Reply) -> bool:
    """Whether a subscription has failed in a way after which its client should connect again."""
    return reply.data is None and reply.errors[0]["extensions"]["code"] == Unavailable.code
