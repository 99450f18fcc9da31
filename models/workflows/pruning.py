"""The daily clear-out, in small transactions so that nobody waits for it."""

from collections.abc import Callable, Iterator
from datetime import datetime, time, timedelta

from sqlalchemy import Table, select

from models.accounts import throttle
from models.articles import page_texts, storage
from models.base.batches import batched
from models.base.errors import Conflict
from models.database import Database, Transaction, tables
from models.database.tables import feeds, sources
from models.feature import features
from models.jobs import hosts, queue
from models.library.marks import arrival_times, arrivals, marks
from models.sources import sync_logs
from models.system import change_log, events, global_settings
from models.system.global_settings import GlobalSettings
from models.workflows import erasing, retention
from models.workflows.archive import uploads
from models.workflows.following import subscriptions

DAILY_AT = time(2)  # UTC
LEASE = timedelta(minutes=10)
SOURCES_AT_ONCE = 100
ARTICLES_AT_ONCE, MARKS_AT_ONCE = 100, 1000


def is_due(last: datetime | None, now: datetime) -> bool:
    """Whether 02:00 has come round since the last pruning."""
    today = datetime.combine(now.date(), DAILY_AT, now.tzinfo)
    return last is None or last < (today if today <= now else today - timedelta(days=1))


def prune(
    db: Database,
    *,
    only_if_due: bool = False,
    worker_id: int | None = None,
    keep_going: Callable[[], bool] = lambda: True,
) -> int | None:
    """Prune, and return how many articles went, or None if it was not due or was stopped."""
    with db.write(lock="pruning") as tx:
        chosen = global_settings.load(tx)
        if only_if_due and not is_due(chosen.last_prune_at, tx.now):
            return None
        if tx.count(tables.global_settings, tables.global_settings.c.pruning_until > tx.now):
            raise Conflict("Another process is pruning right now.")
        global_settings.note_pruning(tx, pruning_by=worker_id)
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
            global_settings.note_pruning(tx, pruning_until=None, **finished)


def _extend_lease(tx: Transaction) -> None:
    global_settings.note_pruning(tx, pruning_until=tx.now + LEASE)


def _steps(db: Database, chosen: GlobalSettings) -> Iterator[int]:
    yield from (0 for _ in erasing.erase_closed(db))
    with db.write() as tx:
        marks.purge_dropped_stars(tx)
    for feed_ids in _batches(db, feeds) if chosen.prune_days else ():
        for user_id, ids in retention.old_marks(db, chosen, feed_ids).items():
            for part in batched(ids, MARKS_AT_ONCE):
                with db.write() as tx:
                    retention.remove_marks(tx, chosen, user_id, part)
                    _extend_lease(tx)
                yield 0
    for source_ids in _batches(db, sources):
        old = retention.old_articles(db, chosen, source_ids) if chosen.prune_days else []
        for part in batched(old, ARTICLES_AT_ONCE):
            with db.write() as tx:
                count = retention.replace_by_tombstones(tx, chosen, source_ids, part)
                _extend_lease(tx)
            yield count
        yield from subscriptions.clear_in_steps(db, source_ids)
        with db.write() as tx:
            tx.lock_rows(sources, source_ids)
            sync_logs.purge_old(tx, source_ids)
            page_texts.purge_unused(tx, source_ids)
            arrivals.forget_misses(tx, storage.expire_tombstones(tx, source_ids))
            _extend_lease(tx)
    for purge in (
        arrival_times.purge_old,
        change_log.purge_old,
        events.purge_old,
        hosts.purge_idle,
        queue.purge_old,
        uploads.purge_old,
        *(feature.purge for feature in features()),
    ):
        with db.write() as tx:
            purge(tx)
    throttle.purge_expired(db)
    for feature in features():
        feature.on_prune(db)


def _batches(db: Database, table: Table) -> Iterator[list[int]]:
    ids, first = [0], select(table.c.id).order_by(table.c.id).limit(SOURCES_AT_ONCE)
    while ids := db.column(first.where(table.c.id > ids[-1])):
        yield ids
