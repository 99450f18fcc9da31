"""What a feed gets of the articles that were there before it came to a source, or was resumed."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import delete, exists, func, select, true, update

from models.articles import arrivals, former_sources, marks
from models.database import Transaction
from models.database.tables import articles, feeds, missed_articles, sources, tombstones
from models.database.tables import former_sources as former_table
from models.database.tables import marks as mark_table
from models.sources import schedule
from models.system import change_log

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
    _take_back(tx, user_id, feed_ids)
    catch_up(tx, user_id, feed_ids, log=log)


def _take_back(tx: Transaction, user_id: int, feed_ids: Collection[int]) -> None:
    """Marks that the user still has from these sources or addresses go to these feeds."""
    query = select(feed.id, feed.source_id, sources.c.key).join_from(feeds, sources)
    found = tx.rows(query.where(tx.among(feed.id, feed_ids)))
    by_source, by_key = {one.source_id: one.id for one in found}, {one.key: one.id for one in found}
    held = select(*mark["article_id", "feed_id", "feed_url_key"], article.source_id)
    held = held.where(mark.article_id == article.id)
    stars = held.where(
        mark.user_id == user_id, mark.starred == true(), tx.unindexed(mark.feed_id).is_(None)
    )
    at_source = held.where(
        tx.among(article.source_id, by_source), tx.unindexed(mark.user_id) == user_id
    )
    rows, touched, elsewhere = {}, set(), defaultdict[int, dict[int, int]](dict)
    for one in (*tx.rows(stars), *tx.rows(at_source)):
        feed_id = by_source.get(one.source_id) or by_key.get(one.feed_url_key)
        if feed_id not in (None, one.feed_id):
            rows[one.article_id] = {
                "article_id": one.article_id,
                "user_id": user_id,
                "feed_id": feed_id,
            }
            touched |= {feed_id, one.feed_id or feed_id}
            if one.source_id not in by_source:
                elsewhere[feed_id][one.source_id] = 0
    for feed_id, last_article_ids in elsewhere.items():
        former_sources.add(tx, feed_id, last_article_ids)
    if rows:
        tx.update_many(mark_table, list(rows.values()))
        marks.recount(tx, touched)
        change_log.note_articles(tx, ((user_id, article_id) for article_id in rows))


def catch_up(
    tx: Transaction, user_id: int, feed_ids: Collection[int], *, log: bool = True
) -> list[arrivals.Offer]:
    """Give active feeds what they have missed, and return it.

    What was pruned and is still listed comes with the next fetch, which this asks for.
    """
    these = tx.among(feed.id, feed_ids)
    given = arrivals.make_marks(tx, arrivals.missed(tx, these))
    if log:
        change_log.note_articles(tx, ((user_id, one.article_id) for one in given))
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
    return given
