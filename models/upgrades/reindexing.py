"""Indexing anew what 1.0.0 stored, newest first. Until then, its plain words are still found."""

from sqlalchemy import select, update

from models.articles import indexing
from models.base import telemetry
from models.database import Database
from models.database.backend import columns_for
from models.database.tables import articles, global_settings, sources, users
from models.database.tables import marks as mark_table
from models.features.stories import stories
from models.library.marks import marks
from models.library.marks.offers import Offer

ARTICLES_AT_ONCE = 200
BATCHES_IN_A_ROW = 25
article, mark, LAST = articles.c, mark_table.c, global_settings.c.reindex_up_to


def left(db: Database) -> int:
    """The ID of the next article, and so the most that can be left."""
    with db.read() as tx:
        return tx.value(select(LAST)) or 0


def next_batch(db: Database) -> bool:
    """Returns whether there may be more."""
    if not left(db):
        return False
    with db.write() as tx:
        tx.lock_name("reindexing")
        rest = select(article.id, article.source_id).where(
            article.id <= (tx.value(select(LAST)) or 0)
        )
        ids = tx.pairs(rest.order_by(article.id.desc()).limit(ARTICLES_AT_ONCE))
        tx.lock_rows(sources, ids.values())
        tx.lock_rows(users, marks.holders(tx, ids))
        with indexing.reindexing(tx, ids):
            held = select(*columns_for(Offer, mark_table)).where(tx.among(mark.article_id, ids))
            offers = tx.all_as(Offer, held.where(tx.unindexed(mark.feed_id).is_not(None)))
        stories.gather(tx, offers, stories.look_up(tx, stories.keys_of(tx, ids), and_index=True))
        tx.run(update(global_settings).values(reindex_up_to=min(ids) - 1 if ids else None))
        return bool(ids)


def start(db: Database) -> None:
    """All of a small database, so that it is ready for the first request. The worker goes on."""
    if most := left(db):  # a warning, which every command shows, since this takes seconds
        telemetry.log.warning(telemetry.fields("reindexing", at_most_left=most))
    for _ in range(BATCHES_IN_A_ROW):
        if not next_batch(db):
            return
