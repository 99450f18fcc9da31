"""The daily clear-out, in small transactions so that nobody waits for it."""

from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import datetime, time, timedelta

from sqlalchemy import delete, exists, func, or_, select, update

from models.accounts import deletion, throttle
from models.articles import arrival_times, fingerprints, follow_ups, ingest, kept_pictures, marks
from models.base.errors import Conflict
from models.database import Database, Transaction
from models.database.backend import Condition
from models.database.tables import (
    articles,
    dropped_stars,
    feeds,
    missed_articles,
    sources,
    tags,
    tombstones,
    users,
)
from models.database.tables import global_settings as settings_row
from models.database.tables import marks as mark_table
from models.feeds import subscriptions
from models.jobs import hosts, queue
from models.sources import health, icons, sync_logs
from models.system import change_log, events, global_settings
from models.system.global_settings import GlobalSettings
from models.workflows import discoveries
from models.workflows.moving import uploads

DAILY_AT = time(2)  # UTC
TOMBSTONE_LIFE = timedelta(days=90)
LEASE = timedelta(minutes=10)
SOURCES_AT_ONCE = 100
ARTICLES_AT_ONCE = 100


def is_due(last: datetime | None, now: datetime) -> bool:
    """Whether 02:00 has come round since the last pruning."""
    today = datetime.combine(now.date(), DAILY_AT, now.tzinfo)
    return last is None or last < (today if today <= now else today - timedelta(days=1))


def prune(
    db: Database, *, only_if_due: bool = False, keep_going: Callable[[], bool] = lambda: True
) -> int | None:
    """Returns how many articles went, or None if it was not due or was told to stop."""
    with db.write() as tx:
        tx.lock_name("pruning")
        chosen = global_settings.load(tx)
        if only_if_due and not is_due(chosen.last_prune_at, tx.now):
            return None
        if tx.count(settings_row, settings_row.c.pruning_until > tx.now):
            raise Conflict("Another process is pruning right now.")
        _extend_lease(tx)
    removed, finished = 0, {}
    try:
        for count in _steps(db, chosen):
            removed += count
            if not keep_going():
                return None
        finished = {"last_prune_at": db.now()}
        return removed
    finally:
        with db.write() as tx:
            tx.run(update(settings_row).values(pruning_until=None, **finished))


def _extend_lease(tx: Transaction) -> None:
    tx.run(update(settings_row).values(pruning_until=tx.now + LEASE))


def _steps(db: Database, chosen: GlobalSettings) -> Iterator[int]:
    yield from (0 for _ in deletion.erase_closed(db))
    with db.write() as tx:
        marks.purge_dropped_stars(tx)
    for source_ids in _batches_of_sources(db):
        old = _old_articles(db, source_ids, chosen) if chosen.prune_days else []
        for start in range(0, len(old), ARTICLES_AT_ONCE):
            with db.write() as tx:
                count = _replace_by_tombstones(
                    tx, chosen, source_ids, old[start : start + ARTICLES_AT_ONCE]
                )
                _extend_lease(tx)
            yield count
        yield from subscriptions.clear_in_steps(db, source_ids)
        with db.write() as tx:
            tx.lock_rows(sources, source_ids)
            sync_logs.purge_old(tx, source_ids)
            is_old = tombstones.c.unlisted_at <= tx.now - TOMBSTONE_LIFE
            expired = delete(tombstones).where(tx.among(tombstones.c.source_id, source_ids), is_old)
            ids = tx.column(expired.returning(tombstones.c.id))
            tx.run(delete(missed_articles).where(tx.among(missed_articles.c.article_id, ids)))
            _extend_lease(tx)
    for purge in (
        arrival_times.purge_old,
        change_log.purge_old,
        discoveries.purge_old,
        events.purge_old,
        health.purge_silent,
        hosts.purge_idle,
        icons.purge_unused,
        kept_pictures.purge_unstarred,
        queue.purge_old,
        uploads.purge_old,
    ):
        with db.write() as tx:
            purge(tx)
    throttle.purge_expired(db)


def _batches_of_sources(db: Database) -> Iterator[list[int]]:
    ids = [0]
    while True:
        rest = select(sources.c.id).where(sources.c.id > ids[-1]).order_by(sources.c.id)
        with db.read() as tx:
            ids = tx.column(rest.limit(SOURCES_AT_ONCE))
        if not ids:
            return
        yield ids


def _old_articles(db: Database, source_ids: Collection[int], chosen: GlobalSettings) -> list[int]:
    article = articles.c
    age = func.row_number().over(
        partition_by=article.source_id, order_by=(article.timeline_at.desc(), article.id.desc())
    )
    with db.read() as tx:
        ranked = select(article.id, article.timeline_at, age.label("age"))
        rank = ranked.where(tx.among(article.source_id, source_ids)).subquery().c
        cutoff = tx.now - timedelta(days=chosen.prune_days)
        old = select(rank.id).where(rank.age > chosen.keep_per_feed, rank.timeline_at < cutoff)
        unwanted = old.join(articles, article.id == rank.id).where(~_is_wanted(tx, chosen))
        ids = tx.column(unwanted.order_by(rank.id))
        unposted = follow_ups.unposted(tx) if ids else ()
        return [one for one in ids if one not in unposted]


def _is_wanted(tx: Transaction, chosen: GlobalSettings) -> Condition:
    """Someone has starred or tagged it, has yet to read it, or keeps its feed's articles longer."""
    article, feed, mark, miss = articles.c, feeds.c, mark_table.c, missed_articles.c
    marked, missed = mark.article_id == article.id, miss.article_id == article.id
    age = (tx.now.timestamp() - tx.epoch_seconds(article.timeline_at)) / 86_400
    is_kept = (feed.keep_days == 0) | (feed.keep_days >= age)
    reasons = [
        (marked, mark.starred),
        (tags.c.article_id == article.id,),
        (dropped_stars.c.article_id == article.id,),
        (marked, mark.feed_id == feed.id, is_kept),
        (missed, miss.feed_id == feed.id, is_kept),
    ]
    if chosen.keep_unread_days:
        since = tx.now - timedelta(days=chosen.keep_unread_days)
        reasons += [
            (marked, ~mark.read, mark.arrived_at > since),
            (missed, article.created_at > since),
        ]
    return or_(*(exists().where(*reason).correlate(articles) for reason in reasons))


def _replace_by_tombstones(
    tx: Transaction, chosen: GlobalSettings, source_ids: Collection[int], ids: Sequence[int]
) -> int:
    tx.lock_rows(sources, source_ids)
    tx.lock_rows(users, marks.holders(tx, ids))  # so that no mark changes before the delete
    unwanted = select(*articles.c["id", "source_id", "identity", "ordinal", "likeness", "traits"])
    rows = tx.rows(unwanted.where(tx.among(articles.c.id, ids), ~_is_wanted(tx, chosen)))
    owners = select(sources.c.listing).where(
        tx.among(sources.c.id, {row.source_id for row in rows})
    )
    listed = {
        n for packed in tx.column(owners) for n in fingerprints.unpack_listing(packed).values()
    }
    tx.insert_many(
        tombstones,
        [{**row._asdict(), "unlisted_at": None if row.id in listed else tx.now} for row in rows],
    )
    ingest.remove(tx, [row.id for row in rows])
    return len(rows)
