"""What a feed gets of the articles that were there before it came to a source, or was resumed."""

from collections.abc import Collection
from itertools import groupby

from sqlalchemy import select, true

from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.base import urls
from models.database import Transaction, tables
from models.database.tables import articles, feeds, sources, tombstones
from models.feature import features
from models.library.feeds import feeds as feed_rows
from models.library.feeds import former_sources
from models.library.marks import arrivals, marks
from models.library.marks.delivery import Cause
from models.sources import storage
from models.sources.queue import schedule
from models.workflows.deliver import deliver

article, feed = articles.c, feeds.c
mark = tables.marks.c


def attach(tx: Transaction, user_id: int, feed_ids: Collection[int], cause: Cause) -> None:
    """Give feeds what the sources that they have just come to hold."""
    arrivals.miss_all_held(tx, feed_ids)
    secret = select(feed.id).join_from(feeds, sources).where(sources.c.leads_to_secret)
    feed_rows.make_private(tx, user_id, tx.column(secret.where(tx.among(feed.id, feed_ids))))
    take_back_stars(tx, user_id, feed_ids)
    for feature in features():
        feature.on_title(tx, {user_id: feed_ids})
    catch_up(tx, user_id, feed_ids, cause)


def take_back_stars(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Give these feeds the kept articles that outlived a feed of the same source or URL."""
    is_orphan = (mark.user_id == user_id, tx.unindexed(mark.feed_id).is_(None))
    columns = select(*mark["article_id", "feed_url_key", "is_private"], article.source_id)
    orphans = columns.where(mark.article_id == article.id, *is_orphan)
    kept_ids = (select(t.c.article_id).where(t.c.user_id == user_id) for t in marks.keepers())
    kept = orphans.where(mark.starred == true()).union(
        *(orphans.where(mark.article_id.in_(ids)) for ids in kept_ids)
    )
    if not (stars := tx.rows(kept)):
        return
    query = select(feed.id, feed.source_id, sources.c.url).join_from(feeds, sources)
    found = tx.rows(query.where(tx.among(feed.id, feed_ids)))
    by_source = {followed.source_id: followed.id for followed in found}
    by_url = {urls.key_of(followed.url): followed.id for followed in found}
    rows, private = [], set()
    for star in stars:
        if feed_id := by_source.get(star.source_id) or by_url.get(star.feed_url_key):
            rows.append({"article_id": star.article_id, "user_id": user_id, "feed_id": feed_id})
            if star.is_private:
                private.add(feed_id)
            if star.source_id not in by_source:
                former_sources.add(tx, feed_id, {star.source_id: 0})
    marks.amend_each(tx, rows)
    feed_rows.make_private(tx, user_id, private)
    marks.recount(tx, {row["feed_id"] for row in rows})


def catch_up(tx: Transaction, user_id: int, feed_ids: Collection[int], cause: Cause) -> None:
    """Give active feeds what they have missed.

    What was pruned and is still listed comes with the next fetch, which this asks for.
    """
    these = tx.among(feed.id, feed_ids)
    # What a feed missed at a former address may be at its present one too, and comes from there.
    deliver(tx, arrivals.missed(tx, these & (article.source_id == feed.source_id)), cause)
    for feed_id, offers in groupby(sorted(arrivals.missed(tx, these)), lambda offer: offer.feed_id):
        missed = {offer.article_id: offer for offer in offers}
        held = tx.column(select(mark.article_id).where(mark.feed_id == feed_id))
        twins = match_across_sources(*(stored_fingerprints.with_ids(tx, n) for n in (missed, held)))
        deliver(tx, [offer for id_, offer in missed.items() if id_ not in twins], cause)
    is_listed = arrivals.TOMBSTONE_IS_MISSED.where(tombstones.c.unlisted_at.is_(None))
    if source_ids := tx.column(select(feed.source_id).where(these, ~feed.paused, is_listed)):
        storage.amend(tx, source_ids, reread=True)
        schedule.follow_subscribers(tx, source_ids)
        schedule.ask(tx, user_id, source_ids)
