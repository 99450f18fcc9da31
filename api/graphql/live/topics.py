"""What a stream can be about. A topic reads the next events, and remembers where it is."""

from collections.abc import Sequence

from api.graphql.context import Context
from api.graphql.live.watcher import Listener
from api.graphql.types.changes import Changes
from api.graphql.types.inputs import ArticleFilter, checked
from api.graphql.types.reading import Article, Feed
from models.base.inputs import MAX_FEED_IDS, check_ids
from models.base.paging import MAX_FIRST
from models.library.feeds import feeds
from models.workflows import changes, live

Batch = tuple[Sequence[object], bool]  # the events, and whether more may be waiting


class Arrivals:
    """New articles. The filter is read anew each time, as a view that it names may be edited."""

    def __init__(self, context: Context, given: ArticleFilter | None) -> None:
        self._given = given
        self._reader = live.ArrivalReader(context.db, context.user.id, checked(context, given))

    def read(self, context: Context, _: Listener) -> Batch:
        found, has_more = self._reader.read(context.db, checked(context, self._given))
        return Article.all_of(found), has_more


class Fetches:
    def __init__(self, feed_ids: list[int] | None) -> None:
        check_ids("feedIds", feed_ids or (), MAX_FEED_IDS)
        self._wanted = None if feed_ids is None else set(feed_ids)

    def read(self, context: Context, listener: Listener) -> Batch:
        taken = [listener.fetched.pop() for _ in range(min(MAX_FIRST, len(listener.fetched)))]
        ids = [n for n in taken if self._wanted is None or n in self._wanted]
        found = feeds.with_ids(context.db, context.user.id, ids) if ids else []
        return Feed.all_of(found), bool(listener.fetched)


class ChangePages:
    """Pages of changes. Without a cursor, the first event is empty and brings one."""

    def __init__(self, context: Context, after: str | None, first: int) -> None:
        found = changes.since(context.db, context.user.id, after, first)  # refuses a bad cursor
        self._opening = [Changes.of(found)] if after is None else []
        self._cursor, self._first = found.cursor if after is None else after, first

    def read(self, context: Context, _: Listener) -> Batch:
        if self._opening:
            return [self._opening.pop()], True
        found = changes.since(context.db, context.user.id, self._cursor, self._first)
        events = [] if found.cursor == self._cursor else [Changes.of(found)]
        self._cursor = found.cursor
        return events, found.has_more


Topic = Arrivals | Fetches | ChangePages


class Opened(Exception):
    """Ends a subscription's first run, which only checks the document and finds its topic."""

    def __init__(self, topic: Topic) -> None:
        self.topic = topic
