"""Articles that a user's former reader has seen and deleted, and that their feed still lists.

The former reader cannot name them, so they are known by a time: it had fetched the feed after
`read_before`. An older article that the feed lists, and that the import did not bring, arrives
read. The time is forgotten once the feed has what its source lists, so later articles are news
whatever their dates.
"""

from collections.abc import Collection
from datetime import datetime

from sqlalchemy import exists, false, select, update

from models.articles.identity.fingerprints import unpack_listing
from models.database import Condition, Transaction, tables
from models.database.tables import articles, feeds, missed_articles, sources, tombstones
from models.library.marks import marks
from models.library.marks.delivery import Offer

article, feed, mark, source = articles.c, feeds.c, tables.marks.c, sources.c


def note(tx: Transaction, feed_id: int, read_before: datetime) -> None:
    """Set a feed's time, once an import has stored all that the former reader has of the feed."""
    tx.run(update(feeds).where(feed.id == feed_id).values(read_before=min(read_before, tx.now)))
    _settle(tx, feed_id, [], mark.feed_id == feed_id)


def apply(tx: Transaction, feed_id: int, offers: Collection[Offer]) -> None:
    """Judge the articles that have just been offered to a feed whose time is set."""
    ids = [offer.article_id for offer in offers if offer.feed_id == feed_id]
    _settle(tx, feed_id, ids, tx.among(mark.article_id, ids), tx.unindexed(mark.feed_id) == feed_id)


def _settle(tx: Transaction, feed_id: int, offered: Collection[int], *which: Condition) -> None:
    """Mark the articles read for which there is proof, and forget the time if no more can come."""
    columns = (*feed["user_id", "paused", "read_before"], *source["last_success_at", "listing"])
    [row] = tx.rows(select(*columns).join_from(feeds, sources).where(feed.id == feed_id))
    # An article that had left the feed by then may be older than the user's subscription there.
    is_fetched = bool(row.last_success_at and row.last_success_at > row.read_before)
    listed = list(unpack_listing(row.listing).values()) if is_fetched else []
    came_since = article.created_at > row.read_before
    seen = select(mark.article_id).where(
        *which,
        mark.read == false(),
        ~mark.is_history,
        mark.article_id == article.id,
        article.published_at < row.read_before,
        came_since | tx.among(article.id, listed),
    )
    marks.mute(tx, row.user_id, tx.column(seen))
    is_fetched = is_fetched or bool(tx.count(articles, tx.among(article.id, offered), came_since))
    miss, stone = missed_articles.c, tombstones.c
    is_listed = (miss.article_id == stone.id, stone.unlisted_at.is_(None))
    will_return = exists().where(miss.feed_id == feed_id, *is_listed)
    if is_fetched and not row.paused:
        tx.run(update(feeds).where(feed.id == feed_id, ~will_return).values(read_before=None))
