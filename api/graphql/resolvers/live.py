"""A subscription's document runs once to open its topic, then once with each event as its root."""

from collections.abc import Callable
from typing import Annotated, TypeVar

import strawberry
from strawberry import ID, argument, field

from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.live.topics import Arrivals, ChangePages, Fetches, Opened, Topic
from api.graphql.types.changes import Changes
from api.graphql.types.inputs import ArticleFilter, row_ids
from api.graphql.types.reading import Article, Feed
from models.base.inputs import MAX_IDS

T = TypeVar("T")


def _event(info: Info, kind: type[T], topic: Callable[[], Topic]) -> T:
    event: object = info.root_value
    if isinstance(event, kind):
        return event
    raise Opened(topic())


@strawberry.type(description="Sent over a WebSocket, or to `Accept: text/event-stream`.")
class Subscription:
    @field(description="Each article that reaches you from now on, if it matches as it arrives.")
    def article_arrived(self, info: Info, filter: ArticleFilter | None = None) -> Article:
        return _event(info, Article, lambda: Arrivals(info.context, filter))

    @field(description="After each attempt at one of these feeds, or at any of the caller's.")
    def feed_fetched(self, info: Info, feed_ids: list[ID] | None = None) -> Feed:
        return _event(info, Feed, lambda: Fetches(row_ids(feed_ids)))

    @field(
        description="What `changes` would give, as it happens. Without a cursor, the first event"
        " brings one.",
        metadata=priced(longest=MAX_IDS, shared_by=2),
    )
    def changed(
        self,
        info: Info,
        after: Annotated[str | None, argument(description="The last `cursor` you got.")] = None,
        first: Annotated[int, argument(description="At most, in an event: 1 to 1,000.")] = 500,
    ) -> Changes:
        return _event(info, Changes, lambda: ChangePages(info.context, after, first))
