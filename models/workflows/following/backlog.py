"""What a feed gets of the articles that were there before it came to a source, or was resumed."""

from collections.abc import Collection
from functools import partial
from itertools import groupby

from sqlalchemy import delete, exists, func, select, true, update

from models.articles import indexing
from models.articles.identity import stored_fingerprints
from models.articles.identity.across_sources import match_across_sources
from models.base import urls
from models.database import Transaction
from models.database.tables import articles, feeds, missed_articles, sources, tags, tombstones
from models.database.tables import former_sources as former_table
from models.database.tables import marks as mark_table
from models.features.full_text import full_text
from models.features.stories import stories
from models.features.views import named_feeds, rules
from models.features.webhooks import posts
from models.library.feeds import feeds as feed_rows
from models.library.feeds import former_sources
from models.library.marks import arrivals, marks
from models.sources.queue import schedule
from models.system import change_log

ARTICLES_AT_ONCE = 1000
article, feed, former = articles.c, feeds.c, former_table.c
mark, miss = mark_table.c, missed_articles.c


def attach(tx: Transaction, user_id: int, feed_ids: Collection[int], *, log: bool) -> None:
    """Give feeds what the sources that they have just come to hold."""
    these = tx.among(feed.id, feed_ids)
    was_here = (former.feed_id == feed.id, former.source_id == feed.source_id)
    left_after = func.coalesce(select(former.last_article_id).where(*was_here).scalar_subquery(), 0)
    for table in (articles, tombstones):
        since = select(feed.id, table.c.id).where(
            these, table.c.source_id == feed.source_id, table.c.id > left_after
        )
        new = tx.upsert(missed_articles).from_select(["feed_id", "article_id"], since)
        tx.run(new.on_conflict_do_nothing())
    tx.run(
        delete(former_table).where(tx.among(former.feed_id, feed_ids), exists().where(*was_here))
    )
    take_back_stars(tx, user_id, feed_ids)
    named_feeds.follow_titles(tx, user_id, feed_ids)
    catch_up(tx, user_id, feed_ids, log=log)


def take_back_stars(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Stars and tags that outlived a feed of the same source or URL go to these feeds."""
    orphans = select(*mark["article_id", "feed_url_key", "is_private"], article.source_id).where(
        mark.article_id == article.id,
        mark.user_id == user_id,
        tx.unindexed(mark.feed_id).is_(None),
    )
    tagged = select(tags.c.article_id).where(tags.c.user_id == user_id)
    kept = orphans.where(mark.starred == true()).union(orphans.where(mark.article_id.in_(tagged)))
    if not (stars := tx.rows(kept)):
        return
    query = select(feed.id, feed.source_id, sources.c.url).join_from(feeds, sources)
    found = tx.rows(query.where(tx.among(feed.id, feed_ids)))
    by_source = {one.source_id: one.id for one in found}
    by_url = {urls.key_of(one.url): one.id for one in found}
    rows, private = [], set()
    for star in stars:
        if feed_id := by_source.get(star.source_id) or by_url.get(star.feed_url_key):
            rows.append({"article_id": star.article_id, "user_id": user_id, "feed_id": feed_id})
            if star.is_private:
                private.add(feed_id)
            if star.source_id not in by_source:
                former_sources.add(tx, feed_id, {star.source_id: 0})
    tx.update_many(mark_table, rows)
    feed_rows.make_private(tx, user_id, private)
    marks.recount(tx, {row["feed_id"] for row in rows})
    change_log.note_articles(tx, ((user_id, row["article_id"]) for row in rows))


def catch_up(
    tx: Transaction,
    user_id: int,
    feed_ids: Collection[int],
    *,
    log: bool = True,
    post: bool = False,
) -> None:
    """Give active feeds what they have missed. With `post`, webhooks get it too.

    What was pruned and is still listed comes with the next fetch, which this asks for.
    """
    these = tx.among(feed.id, feed_ids)
    # What a feed missed at a former address may be at its present one too, and comes from there.
    given = arrivals.make_marks(
        tx, arrivals.missed(tx, these & (article.source_id == feed.source_id))
    )
    for feed_id, offers in groupby(sorted(arrivals.missed(tx, these)), lambda one: one.feed_id):
        missed = {one.article_id: one for one in offers}
        held = tx.column(select(mark.article_id).where(mark.feed_id == feed_id))
        twins = match_across_sources(
            *(stored_fingerprints.with_ids(tx, ids) for ids in (missed, held))
        )
        given += arrivals.make_marks(tx, [one for n, one in missed.items() if n not in twins])
    awaiting_text = full_text.want_for_feeds(tx, given)
    for start in range(0, len(given), ARTICLES_AT_ONCE):
        part = given[start : start + ARTICLES_AT_ONCE]
        ids = [one.article_id for one in part]
        words = partial(indexing.words_for, tx, user_id, ids)
        views = rules.apply(tx, part, words, awaiting_text, set(ids) if post else ())
        candidates = stories.look_up(tx, stories.keys_of(tx, ids), and_index=False)
        views.note_read(stories.read_if_folded(tx, stories.gather(tx, part, candidates)))
        posts.queue_posts(tx, part if post else [], views)
    if log:
        change_log.note_arrivals(tx, [(user_id, one.article_id) for one in given])
    is_listed = exists().where(
        miss.feed_id == feed.id,
        miss.article_id == tombstones.c.id,
        tombstones.c.source_id == feed.source_id,
        tombstones.c.unlisted_at.is_(None),
    )
    if source_ids := tx.column(select(feed.source_id).where(these, ~feed.paused, is_listed)):
        tx.run(update(sources).where(tx.among(sources.c.id, source_ids)).values(reread=True))
        schedule.follow_subscribers(tx, source_ids)
        schedule.ask(tx, user_id, source_ids)
