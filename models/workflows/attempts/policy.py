"""What an outcome does to a source. Pure; docs/polling.md has it as a table."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from models.database.tables.source import FeedStatus
from models.sources.failures import Failure, FailureKind
from models.sources.queue import rhythm
from models.sources.queue.state import MAX_STRIKES, PollingRules, SourceState
from models.workflows.attempts.outcomes import Outcome, Success

MAX_JITTER = 0.1
MAX_REFUSALS = 3
MAX_DEATHS = 3
LONGEST_WAIT = timedelta(hours=24)
# A source that has long worked is broken by 404s only after both so long and so many tries. The
# time keeps refreshes from hastening that, and the tries a server that was switched off.
MISSING_FOR, MISSING_TRIES = timedelta(days=3), 16
LONGEST_WAIT_WHILE_MISSING = timedelta(hours=6)


def after(
    state: SourceState, outcome: Outcome, now: datetime, rules: PollingRules, jitter: float
) -> SourceState:
    """Return a source's state after an attempt. `jitter` is a random number from 0 to 1."""
    state = replace(state, last_fetched_at=now, not_before=None, jitter=MAX_JITTER * jitter)
    if isinstance(outcome, Success):
        return _succeeded(state, outcome, now)
    state = replace(
        state,
        error_code=outcome.code,
        error_message=outcome.message,
        error_http_status=outcome.http_status,
        deaths=state.deaths + 1 if outcome.kind is FailureKind.CRASHED else 0,
    )
    if outcome.kind is FailureKind.BLOCKED:
        return replace(state, status=FeedStatus.BLOCKED, asked_at=None)
    return _failed(state, outcome, now, rules)


def with_rhythm(state: SourceState, dates: Sequence[datetime | None], now: datetime) -> SourceState:
    """Return the state with the rhythm that a success's new articles show by their dates."""
    if state.rhythm_since is None:
        return replace(state, rhythm_since=rhythm.first(list(filter(None, dates)), now))
    if not dates:
        return state
    return replace(state, rhythm_since=rhythm.after(state.rhythm_since, len(dates), now))


def _succeeded(state: SourceState, success: Success, now: datetime) -> SourceState:
    if state.last_success_at and not state.rhythm_since:
        # It was fetched before rhythms were kept, so its new articles are not all that it lists.
        state = replace(state, rhythm_since=rhythm.first([], now))
    cache = state.cache_seconds if success.cache_seconds is None else success.cache_seconds
    ttl = success.contents.ttl_seconds if success.contents else state.ttl_seconds
    state = state.without_failures(FeedStatus.OK)
    return replace(state, deaths=0, last_success_at=now, cache_seconds=cache, ttl_seconds=ttl)


def _failed(
    state: SourceState, failure: Failure, now: datetime, rules: PollingRules
) -> SourceState:
    wait = min(rules.retry_base * 2 ** min(state.attempts, 24), LONGEST_WAIT)
    state = replace(state, attempts=state.attempts + 1)
    match failure.kind:
        case FailureKind.THROTTLED:
            is_broken = False
            if failure.retry_after is not None:
                wait = max(timedelta(seconds=failure.retry_after), rules.refresh_gap)
                wait = min(wait, LONGEST_WAIT)
                state = replace(state, not_before=now + wait)
        case FailureKind.TRANSIENT:
            state = replace(state, strikes=state.strikes + 1, refusals=0)
            is_broken = state.strikes >= MAX_STRIKES
        case FailureKind.PERMANENT if state.is_missing:
            wait = min(wait, LONGEST_WAIT_WHILE_MISSING)
            is_overdue = now - (state.last_success_at or now) >= MISSING_FOR
            is_broken = is_overdue and state.attempts >= MISSING_TRIES
            # With all its strikes, it still answers to a refresh after a probe that timed out.
            state = replace(state, refusals=1, strikes=MAX_STRIKES if is_broken else state.strikes)
        case FailureKind.PERMANENT:
            state = replace(state, strikes=state.strikes + 1, refusals=state.refusals + 1)
            has_run_out = state.refusals >= MAX_REFUSALS or state.strikes >= MAX_STRIKES
            is_broken = has_run_out or state.last_success_at is None
        case FailureKind.CRASHED:
            wait = timedelta(0)  # the lease has just taken long enough to run out
            is_broken = state.deaths >= MAX_DEATHS
        case _:
            is_broken = True
    # A probe that fails, for whatever reason, leaves the source as broken as it was.
    is_broken |= state.status is FeedStatus.BROKEN
    status = FeedStatus.BROKEN if is_broken else FeedStatus.FAILING
    return replace(state, status=status, retry_at=now + wait)
