"""Repairs to what 1.0.0 stored."""

from collections.abc import Sequence

from sqlalchemy import func, select

from models.articles import indexing
from models.articles import storage as article_storage
from models.database import Transaction, columns_for, tables
from models.features.stories import stories
from models.library.marks import marks
from models.library.marks.delivery import Offer
from models.sources import storage
from models.workflows.following import merging, subscriptions

feed, mark, url = tables.feeds.c, tables.marks.c, tables.sources.c.url
ARTICLES = select(tables.articles.c.id)


def merge_doubled_feeds(tx: Transaction, user_ids: Sequence[int]) -> None:
    """A user could have several feeds for one URL. The oldest stays."""
    tx.lock_name(storage.LOCK)
    groups = select(feed.user_id, url).join_from(tables.feeds, tables.sources)
    theirs = groups.where(tx.among(feed.user_id, user_ids)).group_by(feed.user_id, url)
    same = groups.with_only_columns(feed.id, feed.source_id).order_by(feed.id)
    doubled = [
        tx.pairs(same.where(feed.user_id == row.user_id, url == row.url))
        for row in tx.rows(theirs.having(func.count() > 1))
    ]
    with subscriptions.changing(tx, [n for group in doubled for n in group.values()], user_ids):
        for oldest, *others in doubled:
            for feed_id in others:
                merging.merge(tx, oldest, feed_id)


def index_anew(tx: Transaction, ids: Sequence[int]) -> None:
    """Give articles today's words and their stories. Until then, their plain words are found."""
    article_storage.lock_sources(tx, ids)
    tx.lock_rows(tables.users, marks.holders(tx, ids))
    with indexing.reindexing(tx, ids):
        held = select(*columns_for(Offer, tables.marks)).where(tx.among(mark.article_id, ids))
        offers = tx.all_as(Offer, held.where(tx.unindexed(mark.feed_id).is_not(None)))
    stories.gather(tx, offers, stories.look_up(tx, stories.keys_of(tx, ids), and_index=True))
