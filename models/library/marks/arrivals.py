"""Giving articles to feeds. Every mark is made here, and each feed gets each article once."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, exists, select, tuple_

from models.database import Transaction
from models.database.backend import Condition
from models.database.tables import articles, feeds, missed_articles
from models.database.tables import marks as mark_table
from models.library.feeds import former_sources
from models.library.marks import arrival_times, marks, seen_elsewhere
from models.library.marks.offers import Offer, by_feed

article, feed, miss = articles.c, feeds.c, missed_articles.c


def to_followers(tx: Transaction, new: Collection[Mapping[str, Any]]) -> list[Offer]:
    """Offers of newly stored articles. Paused feeds are noted to have missed them."""
    if not new:
        return []
    by_source = defaultdict(list)
    for row in new:
        by_source[row["source_id"]].append(row)
    followers = select(*feed["id", "user_id", "source_id", "paused"])
    offers, misses = [], []
    for one in tx.rows(followers.where(tx.among(feed.source_id, by_source))):
        for row in by_source[one.source_id]:
            if one.paused:
                misses.append({"feed_id": one.id, "article_id": row["id"]})
            else:
                offers.append(Offer(one.id, one.user_id, row["id"], row["timeline_at"]))
    tx.insert_many(missed_articles, misses)
    return offers


def missed(tx: Transaction, which: Condition) -> list[Offer]:
    """Offers of the stored articles that active feeds have missed, which are then struck off."""
    is_due = (
        miss.feed_id == feed.id,
        miss.article_id == article.id,
        ~feed.paused,
        which,
    )
    is_held = exists().where(
        mark_table.c.article_id == article.id, mark_table.c.user_id == feed.user_id
    )
    query = select(miss.feed_id, feed.user_id, miss.article_id, article.timeline_at)
    offers = tx.all_as(Offer, query.where(*is_due, ~is_held).order_by(article.id))
    keys = select(miss.feed_id, miss.article_id).where(*is_due).correlate(None)
    tx.run(delete(missed_articles).where(tuple_(miss.feed_id, miss.article_id).in_(keys)))
    return offers


def make_marks(tx: Transaction, offers: Collection[Offer]) -> list[Offer]:
    """Returns the offers that were taken: all but articles that a feed had at another address."""
    if not offers:
        return []
    repeats = former_sources.repeats(tx, {n: set(ids) for n, ids in by_feed(offers).items()})
    taken = [one for one in offers if (one.feed_id, one.article_id) not in repeats]
    unread = {"arrived_at": arrival_times.stamp(tx), "read": False, "starred": False}
    tx.insert_many(mark_table, [one._asdict() | unread for one in taken])
    counts = Counter(one.feed_id for one in taken)
    for feed_id in marks.add_unread(tx, {one.feed_id: counts[one.feed_id] for one in offers}):
        seen_elsewhere.apply(tx, feed_id, offers)
    return taken
