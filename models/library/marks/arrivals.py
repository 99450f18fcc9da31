"""Which articles feeds are due to get, so that each feed gets each article once."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import delete, exists, func, literal, select, tuple_

from models.articles.drafts import Row
from models.base.batches import grouped
from models.database import AnySelect, Condition, Transaction, tables
from models.database.tables import articles, feeds, missed_articles, tombstones
from models.library.feeds import former_sources
from models.library.marks import arrival_times, marks, seen_elsewhere
from models.library.marks.delivery import Offer, by_feed

article, feed, miss = articles.c, feeds.c, missed_articles.c
TOMBSTONE_IS_MISSED = exists().where(
    miss.article_id == tombstones.c.id,
    miss.feed_id == feed.id,
    feed.source_id == tombstones.c.source_id,
    ~feed.paused,
)


def to_followers(tx: Transaction, new: Collection[Mapping[str, Any]]) -> list[Offer]:
    """Offer new articles to their sources' feeds, and note that paused feeds have missed them."""
    if not new:
        return []
    by_source = grouped((row["source_id"], row) for row in new)
    followers = select(*feed["id", "user_id", "source_id", "paused"])
    offers, misses = [], []
    for followed in tx.rows(followers.where(tx.among(feed.source_id, by_source))):
        for row in by_source[followed.source_id]:
            if followed.paused:
                misses.append({"feed_id": followed.id, "article_id": row["id"]})
            else:
                offers.append(Offer(followed.id, followed.user_id, row["id"], row["timeline_at"]))
    tx.insert_many(missed_articles, misses)
    return offers


def missed(tx: Transaction, which: Condition) -> list[Offer]:
    """Offer active feeds the stored articles that they have missed, and strike those off."""
    is_due = (miss.feed_id == feed.id, miss.article_id == article.id, ~feed.paused, which)
    mark = tables.marks.c
    is_held = exists().where(mark.article_id == article.id, mark.user_id == feed.user_id)
    query = select(miss.feed_id, feed.user_id, miss.article_id, article.timeline_at)
    offers = tx.all_as(Offer, query.where(*is_due, ~is_held).order_by(article.id))
    keys = select(miss.feed_id, miss.article_id).where(*is_due).correlate(None)
    tx.run(delete(missed_articles).where(tuple_(miss.feed_id, miss.article_id).in_(keys)))
    return offers


def make_marks(
    tx: Transaction, offers: Collection[Offer], imported: Mapping[int, Row] | None, is_news: bool
) -> list[Offer]:
    """Make the marks, for `deliver` alone. Returns the offers that were taken.

    A feed turns down the articles that it had at another address.
    """
    if not offers:
        return []
    by_id = {feed_id: set(ids) for feed_id, ids in by_feed(offers).items()}
    repeats = set() if imported else former_sources.repeats(tx, by_id)
    taken = [offer for offer in offers if (offer.feed_id, offer.article_id) not in repeats]
    unread = {"arrived_at": arrival_times.stamp(tx), "read": False, "starred": False}
    rows = [offer._asdict() | unread | {"is_news": is_news} for offer in taken]
    if imported:
        rows = [row | imported[offer.article_id] for row, offer in zip(rows, taken, strict=True)]
    tx.insert_many(tables.marks, rows)
    counts = Counter(row["feed_id"] for row in rows if not row["read"])
    for feed_id in marks.add_unread(tx, {id_: counts[id_] for id_ in by_id if id_}):
        if not imported:
            seen_elsewhere.apply(tx, feed_id, offers)
    return taken


def miss_all_held(tx: Transaction, feed_ids: Collection[int]) -> None:
    """Note that feeds which have just come to a source lack what it holds, or has pruned."""
    former = tables.former_sources.c
    was_here = (former.feed_id == feed.id, former.source_id == feed.source_id)
    left_after = func.coalesce(select(former.last_article_id).where(*was_here).scalar_subquery(), 0)
    for table in (articles, tombstones):
        is_there = (tx.among(feed.id, feed_ids), table.c.source_id == feed.source_id)
        _add_misses(tx, select(feed.id, table.c.id).where(*is_there, table.c.id > left_after))
    is_back = (tx.among(former.feed_id, feed_ids), exists().where(*was_here))
    tx.run(delete(tables.former_sources).where(*is_back))


def hand_over_misses(tx: Transaction, feed_id: int, heir_id: int) -> None:
    _add_misses(tx, select(literal(heir_id), miss.article_id).where(miss.feed_id == feed_id))


def _add_misses(tx: Transaction, pairs: AnySelect) -> None:
    new = tx.upsert(missed_articles).from_select(["feed_id", "article_id"], pairs)
    tx.run(new.on_conflict_do_nothing())


def forget_misses(tx: Transaction, article_ids: Collection[int]) -> None:
    """Forget that feeds have missed articles which no feed can get any more."""
    tx.run(delete(missed_articles).where(tx.among(miss.article_id, article_ids)))
