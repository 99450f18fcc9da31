"""Everything, other than an attempt, that moves a source's due time."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from datetime import timedelta
from typing import Any

from sqlalchemy import case, func, literal, select, update

from models.database import AnySelect, Condition, Database, Transaction, columns_for
from models.database.tables import feeds, sources
from models.database.tables.source import ROUTINE, FeedStatus, QueueState
from models.sources.addresses import IS_FETCHED
from models.sources.queue.state import PollingRules, SourceState, due_at, interval
from models.system import change_log, global_settings

# Sources that people ask for are claimed by turn. A user's single requests count up from 0 and
# the rows of a bulk request from here, so no one's long queue stands before another's first feed.
BULK_TURN = 100
STATE_COLUMNS = columns_for(SourceState, sources)
STATE_FIELDS = [field.name for field in fields(SourceState)]
OUT_OF_ROTATION = (FeedStatus.BROKEN, FeedStatus.BLOCKED)


@dataclass(frozen=True, slots=True)
class LockedSource:
    state: SourceState
    place: QueueState
    turn: int
    lease_token: int | None


def rules(tx: Transaction) -> PollingRules:
    chosen = global_settings.load(tx)
    return PollingRules(
        default_interval=timedelta(minutes=chosen.fetch_interval_minutes),
        probe_interval=timedelta(hours=chosen.broken_retry_hours) or None,
        refresh_gap=timedelta(seconds=tx.settings.refresh_gap_seconds),
        retry_base=timedelta(seconds=tx.settings.retry_base_seconds),
        is_adaptive=chosen.adaptive_interval,
    )


def _holding(tx: Transaction) -> AnySelect:
    query = select(*sources.c["id", "place", "turn", "lease_token"], *STATE_COLUMNS)
    query = query.where(tx.among_named(sources.c.id, "ids"))
    return query.order_by(sources.c.id).with_for_update(key_share=True)


def hold(tx: Transaction, ids: Collection[int]) -> dict[int, LockedSource]:
    """Lock sources, and read where they stand."""
    tx.note_locks(sources, ids)
    rows = tx.rows(tx.built_once(_holding), {"ids": list(ids)})
    return {
        id_: LockedSource(SourceState(*state), place, turn, token)
        for id_, place, turn, token, *state in rows
    }


def as_row(source_id: int, state: SourceState, turn: int, rules: PollingRules) -> dict[str, Any]:
    """The state's columns, and those that follow from it."""
    due, every = due_at(state, rules), interval(state, rules)
    return {
        "id": source_id,
        **{name: getattr(state, name) for name in STATE_FIELDS},
        "due_at": due,
        "turn": turn if due and state.asked_at else ROUTINE,
        "interval_seconds": every and int(every.total_seconds()),
    }


def _amend(
    tx: Transaction,
    ids: Collection[int],
    change: Callable[[int, SourceState], SourceState | None],
    turns: Mapping[int, int] | None = None,
) -> list[int]:
    """Apply `change` to each source, passing over those for which it gives None."""
    if not ids:
        return []
    current, rows, noticeable = rules(tx), [], []
    for source_id, held in hold(tx, ids).items():
        if state := change(source_id, held.state):
            turn = min(held.turn, (turns or {}).get(source_id, ROUTINE))
            place = QueueState.OPEN if held.place is QueueState.PARKED else held.place
            rows.append({**as_row(source_id, state, turn, current), "place": place})
            if state.verdict != held.state.verdict:
                noticeable.append(source_id)
    tx.update_many(sources, rows)
    change_log.note_for_subscribers(tx, noticeable)
    return [row["id"] for row in rows]


def _amend_all(
    db: Database, change: Callable[[int, SourceState], SourceState | None], *conditions: Condition
) -> None:
    """Like `_amend`, for any number of sources, in short transactions."""
    ids = [0]
    while ids:
        with db.write() as tx:
            batch = select(sources.c.id).where(sources.c.id > ids[-1], *conditions)
            ids = tx.column(batch.order_by(sources.c.id).limit(1000))
            _amend(tx, ids, change)


def _turns(tx: Transaction, user_id: int, ids: Sequence[int], ahead: int = 0) -> dict[int, int]:
    if ahead or len(ids) != 1:
        return {source_id: BULK_TURN + n for n, source_id in enumerate(ids, ahead)}
    is_waiting = sources.c.place.in_([QueueState.OPEN, QueueState.PARKED])
    theirs = (sources.c.turn < BULK_TURN, tx.unindexed(feeds.c.user_id) == user_id)
    return {ids[0]: tx.count(sources.join(feeds), is_waiting, *theirs)}


def ask(tx: Transaction, user_id: int, ids: Sequence[int]) -> list[int]:
    """Put sources at the front of the queue, and return those that were not passed over."""

    def asked(_: int, state: SourceState) -> SourceState | None:
        may_heal = state.fails_transiently or state.is_missing
        if not state.is_active or (state.status in OUT_OF_ROTATION and not may_heal):
            return None
        return replace(state, asked_at=state.asked_at or tx.now)

    return _amend(tx, ids, asked, _turns(tx, user_id, ids))


def hasten(tx: Transaction, ids: Collection[int]) -> None:
    """Make working sources due now. They keep to the routine lane, and others to their backoff."""
    current = rules(tx)

    def asked(_: int, state: SourceState) -> SourceState | None:
        is_working = state.status in (FeedStatus.OK, FeedStatus.PENDING)
        if state.asked_at or not is_working or not (due := due_at(state, current)):
            return None
        return replace(state, asked_at=min(due, tx.now))  # one that is overdue keeps its place

    _amend(tx, ids, asked)


def ask_anew(tx: Transaction, user_id: int, ids: Sequence[int], ahead: int = 0) -> None:
    """For new followers: fetch the sources that are not working, whatever they did for others."""
    failed = (FeedStatus.PENDING, FeedStatus.FAILING, FeedStatus.BROKEN)
    query = select(sources.c.id).where(tx.among(sources.c.id, ids), sources.c.status.in_(failed))
    is_free = (sources.c.deaths == 0, sources.c.place != QueueState.LEASED)
    wanted = set(tx.column(query.where(*is_free)))
    in_order = [source_id for source_id in ids if source_id in wanted]
    _amend(tx, wanted, lambda _, state: _afresh(tx, state), _turns(tx, user_id, in_order, ahead))


def _afresh(tx: Transaction, state: SourceState) -> SourceState | None:
    """Forget a source's failures and ask for it. During a `Retry-After`, the error stays."""
    if state.status is FeedStatus.BLOCKED:
        return None
    if not (state.not_before and state.not_before > tx.now):
        state = replace(state.without_failures(FeedStatus.PENDING), deaths=0)
    return replace(state, asked_at=state.asked_at or tx.now)


def retry(db: Database, *conditions: Condition) -> None:
    """Give the sources that fail transiently one try now, whatever their backoff."""

    def asked(_: int, state: SourceState) -> SourceState | None:
        is_wanted = state.is_active and state.fails_transiently and not state.asked_at
        return replace(state, asked_at=db.now()) if is_wanted else None

    _amend_all(db, asked, sources.c.strikes > 0, *conditions)


def reset(tx: Transaction, user_id: int, source_id: int) -> None:
    """Clear failures and validators, and ask for the source. A blocked one stays as it is."""
    turns = _turns(tx, user_id, [source_id])
    if _amend(tx, [source_id], lambda _, state: _afresh(tx, state), turns):
        validators = {"etag": None, "last_modified": None, "body_hash": None}
        tx.run(update(sources).where(sources.c.id == source_id).values(validators))


def resume(tx: Transaction, blocked_ids: Collection[int]) -> None:
    _amend(tx, blocked_ids, lambda _, state: state.without_failures(FeedStatus.PENDING))


def follow_subscribers(tx: Transaction, ids: Collection[int]) -> None:
    """Retime sources after a subscription to one of them came, went, or changed its timing."""
    active = select(
        feeds.c.source_id,
        func.min(feeds.c.interval_minutes),
        func.count() > func.count(feeds.c.interval_minutes),
    ).where(tx.among(feeds.c.source_id, ids), ~feeds.c.paused)
    active = active.join_from(feeds, sources).where(IS_FETCHED)
    wishes = {row[0]: row[1:] for row in tx.rows(active.group_by(feeds.c.source_id))}

    def retimed(source_id: int, state: SourceState) -> SourceState:
        minutes, default = wishes.get(source_id, (None, False))
        return replace(state, chosen_minutes=minutes, follows_default=bool(default))

    _amend(tx, ids, retimed)


def change_settings(db: Database, admin_id: int, changes: Mapping[str, int | bool]) -> None:
    """Store global settings, and move the due times that rest on them."""
    with db.write() as tx:
        global_settings.store(tx, admin_id, changes)
    if changes.keys() & {"fetch_interval_minutes", "broken_retry_hours", "adaptive_interval"}:
        _amend_all(db, lambda _, state: state)


def make_due(tx: Transaction, *conditions: Condition) -> None:
    """Make sources in the rotation due now, or when their Retry-After ends."""
    now = literal(tx.now, sources.c.due_at.type)
    later = select(sources.c.id).where(
        sources.c.due_at > now, sources.c.status.not_in(OUT_OF_ROTATION), *conditions
    )
    ids = tx.column(later.order_by(sources.c.id).with_for_update(key_share=True))
    due = case((sources.c.not_before > now, sources.c.not_before), else_=now)
    tx.run(update(sources).where(tx.among(sources.c.id, ids)).values(due_at=due))


def try_once(tx: Transaction, source_id: int) -> None:
    """Give a new source one attempt, even if all of its feeds are paused."""
    is_untried = (sources.c.due_at.is_(None), sources.c.last_fetched_at.is_(None))
    tx.run(update(sources).where(sources.c.id == source_id, *is_untried).values(due_at=tx.now))
