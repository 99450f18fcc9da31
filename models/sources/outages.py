"""The server's own outage: noticing that nearly every fetch fails, and recovering afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import select

from models.database import Database, Transaction, from_row
from models.database.tables import sources, sync_logs
from models.database.tables.source import FeedStatus, QueueState
from models.sources.queue import schedule
from models.sources.queue.state import SourceState
from models.system import events

RECENT_ATTEMPTS = 100  # a count and not a time, since backoff leaves hours without any
MIN_FAILING = 5
FAILING_PER_WORKING = 9
SAME_TIME = timedelta(days=1)  # sources on the longest interval last worked this much earlier
BEGAN, ENDED = "outage_began", "outage_ended"


@dataclass(frozen=True, slots=True)
class Outage:
    since: datetime  # about when fetches last worked
    failing: dict[int, SourceState]

    def next_probe(self, tried_by: datetime) -> int | None:
        """The source that was tried longest ago, unless any has been tried after `tried_by`."""
        tries = sorted(
            (state.last_fetched_at, source_id)
            for source_id, state in self.failing.items()
            if state.last_fetched_at and state.fails_transiently
        )
        return tries[0][1] if len(tries) >= MIN_FAILING and tries[-1][0] <= tried_by else None


def detect(recent: Mapping[int, SourceState]) -> Outage | None:
    """Whether nearly all of the sources that were tried recently have stopped working. Pure."""
    working = sum(state.status is FeedStatus.OK for state in recent.values())
    failing = [
        (source_id, state)
        for source_id, state in recent.items()
        if state.fails_transiently or (state.attempts and state.last_success_at)
    ]
    if len(failing) < MIN_FAILING:
        return None
    # The third latest success, since a source or two may have worked during the outage.
    successes = sorted(state.last_success_at for _, state in failing if state.last_success_at)
    since = min(successes[-3:] or [state.created_at for _, state in failing])
    # Sources that died long before, or never worked, count only to make up the minimum.
    failing = [pair for pair in failing if (pair[1].last_fetched_at or since) >= since]
    failing.sort(key=lambda pair: pair[1].last_success_at or since - SAME_TIME, reverse=True)
    count = max(MIN_FAILING, sum(at > since - SAME_TIME for at in successes))
    counted = dict(failing[:count])
    is_outage = len(counted) >= max(MIN_FAILING, FAILING_PER_WORKING * working)
    return Outage(since, counted) if is_outage else None


def current(tx: Transaction) -> Outage | None:
    newest = select(sync_logs.c.source_id).order_by(sync_logs.c.id.desc()).limit(RECENT_ATTEMPTS)
    query = select(sources.c.id, *schedule.STATE_COLUMNS)
    rows = tx.rows(query.where(tx.among(sources.c.id, set(tx.column(newest)))))
    states = {row.id: from_row(SourceState, row) for row in rows}
    return detect({source_id: state for source_id, state in states.items() if state.is_active})


def watch(db: Database) -> None:
    """During an outage, probe one source at a time. After it, retry all that failed in it.

    The events keep its start and end, so that a restart in between loses nothing.
    """
    with db.read() as tx:
        outage, began, ended = current(tx), events.latest(tx, BEGAN), events.latest(tx, ENDED)
    if began and not (ended and ended.id > began.id):
        if not outage:
            _recover(db, began, ended)
    elif outage:
        with db.write() as tx:
            events.record(tx, BEGAN, None, outage.since.isoformat())
    pause = timedelta(seconds=db.settings.retry_base_seconds)
    if outage and (probe := outage.next_probe(tx.now - pause)):
        schedule.retry(db, sources.c.id == probe, sources.c.place != QueueState.LEASED)


def _recover(db: Database, began: events.Event, last_end: events.Event | None) -> None:
    since, log = datetime.fromisoformat(began.detail or ""), sync_logs.c
    recovered = select(log.id).where(
        log.created_at >= began.created_at, log.attempt > 1, log.error_code.is_(None)
    )
    with db.read() as tx:
        # The retries of a large dead site look like a new outage, and must not cause more of them.
        is_repeat = last_end and since < last_end.created_at and not tx.rows(recovered.limit(1))
    if not is_repeat:
        schedule.retry(db, sources.c.last_fetched_at.between(since, tx.now))
    with db.write() as tx:
        events.record(tx, ENDED, None)
