"""A source's health, and when that makes it due. Pure, and shared by the worker and the API."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from models.database.tables.source import FeedStatus, FetchErrorCode
from models.sources.queue import rhythm

LONGEST_HINT = timedelta(hours=6)
MAX_STRIKES = 10
LONG_WORKED = timedelta(days=1)
LAST_DEATH = 5  # probes give a source two more chances, and then it kills no more workers


@dataclass(frozen=True, slots=True)
class PollingRules:
    default_interval: timedelta
    probe_interval: timedelta | None
    refresh_gap: timedelta
    retry_base: timedelta
    is_adaptive: bool = False


@dataclass(frozen=True, slots=True)
class SourceState:
    created_at: datetime
    status: FeedStatus = FeedStatus.PENDING
    error_code: FetchErrorCode | None = None
    error_message: str | None = None
    error_http_status: int | None = None
    attempts: int = 0  # failures in a row
    strikes: int = 0  # those of them that count toward BROKEN
    refusals: int = 0  # those of them, the last ones, that waiting is unlikely to fix
    deaths: int = 0
    last_fetched_at: datetime | None = None
    last_success_at: datetime | None = None
    asked_at: datetime | None = None  # someone wants a fetch that has not started yet
    retry_at: datetime | None = None
    not_before: datetime | None = None  # Retry-After
    jitter: float = 0  # drawn once per attempt, so that rescheduling does not move the due time
    cache_seconds: int = 0
    ttl_seconds: int = 0
    chosen_minutes: int | None = None  # the shortest interval that an active subscriber has set
    follows_default: bool = False  # an active subscriber has set none
    rhythm_since: datetime | None = None  # see `rhythm`

    @property
    def is_active(self) -> bool:
        return self.follows_default or self.chosen_minutes is not None

    @property
    def fails_transiently(self) -> bool:
        """Whether it is failing or broken for a reason that may pass, such as a timeout."""
        was_turned_away = self.error_code in (FetchErrorCode.GONE, FetchErrorCode.RATE_LIMITED)
        if was_turned_away or self.refusals or self.deaths:
            return False
        broke_by_strikes = self.status is FeedStatus.BROKEN and self.strikes >= MAX_STRIKES
        return self.status is FeedStatus.FAILING or broke_by_strikes

    @property
    def is_missing(self) -> bool:
        """Whether it answers 404 after it has long worked, which some sites do for days."""
        worked_for = (self.last_success_at or self.created_at) - self.created_at
        return self.error_code is FetchErrorCode.NOT_FOUND and worked_for >= LONG_WORKED

    @property
    def verdict(self) -> tuple[object, ...]:
        """What a client's copy of a feed shows of this, and has to hear of when it changes."""
        return self.status, self.error_code, self.error_message, self.error_http_status

    def without_failures(self, status: FeedStatus) -> "SourceState":
        return replace(
            self,
            status=status,
            error_code=None,
            error_message=None,
            error_http_status=None,
            attempts=0,
            strikes=0,
            refusals=0,
            retry_at=None,
        )


def interval(state: SourceState, rules: PollingRules) -> timedelta | None:
    wishes = []
    if state.chosen_minutes is not None:
        wishes.append(timedelta(minutes=state.chosen_minutes))
    if state.follows_default:
        hint = timedelta(seconds=max(state.cache_seconds, state.ttl_seconds))
        usual = rules.default_interval
        if rules.is_adaptive and state.rhythm_since and state.last_success_at:
            usual = rhythm.interval(state.rhythm_since, state.last_success_at, usual)
        wishes.append(max(usual, min(hint, LONGEST_HINT)))
    return min(wishes, default=None)


def due_at(state: SourceState, rules: PollingRules) -> datetime | None:
    """Work out when a source is next due, or None while it is out of the rotation."""
    every, last = interval(state, rules), state.last_fetched_at
    if every is None or state.status is FeedStatus.BLOCKED:
        return None
    if last is None:
        return state.asked_at or state.created_at
    if state.asked_at or state.status is FeedStatus.PENDING:
        due = max(state.asked_at or last, last + rules.refresh_gap)
    elif state.status is FeedStatus.BROKEN:
        is_hopeless = state.error_code is FetchErrorCode.GONE or state.deaths >= LAST_DEATH
        if rules.probe_interval is None or is_hopeless:
            return None
        due = last + rules.probe_interval
    else:
        due = state.retry_at or last + every * (1 + state.jitter)
    return max(due, state.not_before or due)
