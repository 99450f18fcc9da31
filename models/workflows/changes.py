"""What a client has to apply to its copy."""

from dataclasses import dataclass

from models.base import inputs
from models.base.paging import Keyset
from models.database import Database
from models.library.feeds import feeds
from models.library.lists import articles
from models.system import change_log


@dataclass(frozen=True)
class Changes:
    articles: list[articles.Article]
    new_article_ids: list[int]
    removed_article_ids: list[int]
    feeds: list[feeds.Feed]
    removed_feed_ids: list[int]
    has_views: bool
    cursor: str
    has_more: bool


def since(db: Database, user_id: int, after: str | None, first: int) -> Changes:
    """Return what the log says was touched, each thing as it is now or as removed."""
    inputs.within("first", first, 1, inputs.MAX_IDS)
    cursors = Keyset[int](f"changes {user_id}", (int,), lambda position: (position,))
    position = None if after is None else cursors.read(after)[0]
    assert position is None or isinstance(position, int)
    with db.read() as tx:
        touched = change_log.read(tx, user_id, position, first)
    seen = articles.with_ids(db, user_id, touched.article_ids) if touched.article_ids else []
    followed = feeds.with_ids(db, user_id, touched.feed_ids) if touched.feed_ids else []
    seen_ids = {article.id for article in seen}
    return Changes(
        seen,
        sorted(seen_ids.intersection(touched.arrived_ids)),
        sorted(set(touched.article_ids) - seen_ids),
        followed,
        sorted(set(touched.feed_ids) - {feed.id for feed in followed}),
        touched.has_views,
        cursors.cursor_of(touched.position),
        touched.has_more,
    )
