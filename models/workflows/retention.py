"""Which articles the pruning removes.

It takes an article from each user by that user's own marks and settings, so nobody keeps one longer
because someone else does. The article itself goes once nobody has it.
"""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import ColumnElement, exists, false, func, or_, select

from models.articles import storage
from models.base.batches import grouped
from models.database import Condition, Database, Transaction, tables
from models.database.tables import articles, dropped_stars, feeds, missed_articles, sources, users
from models.features.webhooks import posts
from models.library.marks import marks
from models.system.global_settings import GlobalSettings
from models.workflows import store

article, feed, mark, miss = articles.c, feeds.c, tables.marks.c, missed_articles.c


def _cutoff(tx: Transaction, chosen: GlobalSettings) -> datetime:
    return tx.now - timedelta(days=chosen.prune_days)


def _feed_keeps(tx: Transaction, arrived_at: ColumnElement[datetime]) -> Condition:
    age = (tx.now.timestamp() - tx.epoch_seconds(arrived_at)) / 86_400
    return (feed.keep_days == 0) | (feed.keep_days >= age)


def _is_recent_enough_unread(
    tx: Transaction, chosen: GlobalSettings, arrived_at: ColumnElement[datetime]
) -> Condition:
    since = tx.now - timedelta(days=chosen.keep_unread_days)
    return arrived_at > since if chosen.keep_unread_days else false()


def _mark_has_expired(tx: Transaction, chosen: GlobalSettings) -> Condition:
    """Select the marks that are too old. An article's age counts from its arrival."""
    arrived_at = tx.unindexed(mark.arrived_at)
    return (arrived_at < _cutoff(tx, chosen)) & ~or_(
        marks.is_kept(),
        mark.is_history,
        marks.IS_SAVED,
        ~mark.read & _is_recent_enough_unread(tx, chosen, arrived_at),
        exists()
        .where(feed.id == mark.feed_id, _feed_keeps(tx, arrived_at))
        .correlate(tables.marks),
    )


def old_marks(
    db: Database, chosen: GlobalSettings, feed_ids: Collection[int]
) -> dict[int, list[int]]:
    """By user, the articles that these feeds need not keep."""
    newest_first = (mark.timeline_at.desc(), mark.article_id.desc())
    place = func.row_number().over(partition_by=mark.feed_id, order_by=newest_first)
    with db.read() as tx:
        is_old = _mark_has_expired(tx, chosen).label("old")
        ranked = select(*marks.KEY, place.label("place"), is_old)
        rank = ranked.where(tx.among(mark.feed_id, feed_ids)).subquery().c
        old = select(rank.user_id, rank.article_id)
        rows = tx.rows(old.where(rank.place > chosen.keep_per_feed, rank.old))
        unposted = posts.unposted(tx) if rows else ()
    return grouped(row for row in rows if tuple(row) not in unposted)


def remove_marks(tx: Transaction, chosen: GlobalSettings, user_id: int, ids: Sequence[int]) -> None:
    """Take old articles from the user, except any that the user has just chosen to keep."""
    tx.lock_rows(users, [user_id])
    marks.withdraw(tx, tx.of_user(tables.marks, user_id, ids), _mark_has_expired(tx, chosen))


def _is_wanted(tx: Transaction, chosen: GlobalSettings) -> Condition:
    """Select the articles that someone has, may get back by an undo, or has yet to get."""
    is_due = _is_recent_enough_unread(tx, chosen, article.created_at)
    is_due |= article.created_at >= _cutoff(tx, chosen)
    is_due |= _feed_keeps(tx, article.created_at)
    reasons = [
        (mark.article_id == article.id,),
        (dropped_stars.c.article_id == article.id,),
        (miss.article_id == article.id, miss.feed_id == feed.id, is_due),
    ]
    return or_(*(exists().where(*reason).correlate(articles) for reason in reasons))


def old_articles(db: Database, chosen: GlobalSettings, source_ids: Collection[int]) -> list[int]:
    """The articles that nobody has, but for each source's newest, which a new follower gets."""
    newest_first = (article.timeline_at.desc(), article.id.desc())
    place = func.row_number().over(partition_by=article.source_id, order_by=newest_first)
    with db.read() as tx:
        ranked = select(article.id, article.timeline_at, place.label("place"))
        rank = ranked.where(tx.among(article.source_id, source_ids)).subquery().c
        is_old = rank.timeline_at < _cutoff(tx, chosen)
        old = select(rank.id).where(rank.place > chosen.keep_per_feed, is_old)
        unwanted = old.join(articles, article.id == rank.id).where(~_is_wanted(tx, chosen))
        return tx.column(unwanted.order_by(rank.id))


def replace_by_tombstones(
    tx: Transaction, chosen: GlobalSettings, source_ids: Collection[int], ids: Sequence[int]
) -> int:
    """Remove the articles that are still unwanted, and return how many they were."""
    tx.lock_rows(sources, source_ids)
    these = select(article.id).where(tx.among(article.id, ids))
    unwanted = tx.column(these.where(~_is_wanted(tx, chosen)))
    storage.bury(tx, unwanted)
    store.remove(tx, unwanted)
    return len(unwanted)
