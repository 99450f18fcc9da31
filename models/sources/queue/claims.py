"""Choosing which sources to fetch next.

There are two lanes, each a range of one index: sources that someone asked for, by turn, and
routine ones, stalest first. A due source whose host is busy is parked, which takes it out of that
range until the host comes free. So a claim never wades through one host's backlog, and its cost
does not depend on the size of the table.
"""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, Protocol, TypeVar

from sqlalchemy import bindparam, exists, func, select, update

from models.database import AnySelect, Condition, Transaction, tables
from models.database.tables import feeds, sources, sync_logs
from models.database.tables.source import ROUTINE, QueueState
from models.jobs import hosts

ROUNDS = 4  # each parks the hosts that stood in the way of the last
PARKED_AT_ONCE = 500  # in a round and lane; a longer backlog is left to the next claims
UNTRIED_MS = 2000  # what a source's first fetch is taken to last
source, host = sources.c, tables.hosts.c
NOW, _DUE_BY = (bindparam(name, type_=source.due_at.type) for name in ("now", "due_by"))
HOST_IS_FREE = ~exists().where(host.name == source.host, host.free_at > NOW)
LANES = (source.turn < ROUTINE, source.turn == ROUTINE)


class Candidate(NamedTuple):
    turn: int
    due_at: datetime
    id: int
    host: str


@dataclass
class Lanes:
    """Lets the two lanes take turns, from one claim to the next."""

    asked_is_next: bool = True

    def pick(self, candidates: Iterable[Candidate], room: int, per_host: int) -> list[Candidate]:
        ordered = sorted(candidates)
        asked = deque(candidate for candidate in ordered if candidate.turn < ROUTINE)
        routine = deque(candidate for candidate in ordered if candidate.turn == ROUTINE)
        picked: list[Candidate] = []
        taken = Counter[str]()
        while len(picked) < room and (asked or routine):
            lane = asked if asked and (self.asked_is_next or not routine) else routine
            candidate = lane.popleft()
            if taken[candidate.host] < per_host:
                taken[candidate.host] += 1
                picked.append(candidate)
                self.asked_is_next = lane is routine
        return picked


class OnHost(Protocol):
    @property
    def host(self) -> str: ...


Claimed = TypeVar("Claimed", bound=OnHost)


def claim(
    tx: Transaction,
    room: int,
    lanes: Lanes,
    due_by: datetime,
    token: int,
    grant: Callable[[Transaction, Sequence[int], int], list[Claimed]],
) -> list[Claimed]:
    """Grant leases or tickets for up to `room` due sources, and lock their hosts."""
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    claimed: list[Claimed] = []
    for _ in range(ROUNDS):
        left = room - len(claimed)
        per_host = 1 if tx.settings.host_spacing_seconds else left
        with tx.in_index_order():
            unparked, parked = due_and_open(tx, left, due_by), _parked(tx, left, per_host)
        busy = hosts.busy(tx, {candidate.host for candidate in unparked})
        candidates = [candidate for candidate in unparked if candidate.host not in busy]
        candidates += [candidate for candidate in parked if candidate.due_at <= due_by]
        picked = lanes.pick(candidates, left, per_host)
        granted = grant(tx, [candidate.id for candidate in picked], token)
        hosts.take(tx, {candidate.host for candidate in granted}, token)
        claimed += granted
        if len(claimed) == room:
            break
        passed_over = {candidate.host for candidate in set(unparked).difference(picked)}
        if not _park(tx, hosts.busy(tx, passed_over), due_by):
            break
    return claimed


def queue_at(place: QueueState, *conditions: Condition) -> AnySelect:
    query = select(source.turn, source.due_at, source.id, source.host)
    return query.where(source.place == place, *conditions).order_by(source.turn, source.due_at)


_DUE_AND_OPEN = [
    queue_at(QueueState.OPEN, lane, source.due_at <= _DUE_BY)
    .limit(bindparam("room"))
    .with_for_update(key_share=True, skip_locked=True)
    for lane in LANES
]


def due_and_open(tx: Transaction, room: int, due_by: datetime) -> list[Candidate]:
    values = {"room": room, "due_by": due_by}
    return [found for query in _DUE_AND_OPEN for found in tx.all_as(Candidate, query, values)]


def _first_at(tx: Transaction, names: Collection[str], queue: AnySelect) -> list[Candidate]:
    return tx.all_as(Candidate, tx.for_each(names, lambda name: queue.where(source.host == name)))


_FREE_WITH_PARKED = (
    select(host.name, hosts.HAS_PACE)
    .where(host.has_parked, host.free_at <= NOW)
    .order_by(host.free_at)
    .limit(bindparam("room"))
)


def _parked(tx: Transaction, room: int, per_host: int) -> list[Candidate]:
    """The heads of both lanes at hosts that have come free."""
    has_pace = tx.pairs(_FREE_WITH_PARKED, {"now": tx.now, "room": room})
    found = [head for name in has_pace if has_pace[name] for head in _next_users_heads(tx, name)]
    names = has_pace.keys() - {candidate.host for candidate in found}
    for lane in LANES if names else ():
        found += _first_at(tx, names, queue_at(QueueState.PARKED, lane).limit(per_host))
    if emptied := names - {candidate.host for candidate in found}:
        hosts.note_parked(tx, emptied, False)
    return found


def _next_users_heads(tx: Transaction, name: str) -> list[Candidate]:
    """Return the lanes' heads at a host for the waiting user whom it has served least lately.

    A host with a pace may never catch up with its sources, so users take turns at it. This reads
    all of the host's sources, which its few requests can afford.
    """
    feed, served_at = feeds.c, func.max(source.last_fetched_at)
    is_waiting = func.count().filter(source.place == QueueState.PARKED) > 0
    users = select(feed.user_id).join_from(sources, feeds).where(source.host == name, ~feed.paused)
    in_turn = users.group_by(feed.user_id).having(is_waiting)
    user_id = tx.value(in_turn.order_by(served_at.nulls_first(), feed.user_id).limit(1))
    is_theirs = exists().where(feed.source_id == source.id, feed.user_id == user_id, ~feed.paused)
    heads = (queue_at(QueueState.PARKED, lane, source.host == name, is_theirs) for lane in LANES)
    return [head for query in heads for head in tx.all_as(Candidate, query.limit(1))]


def _park(tx: Transaction, names: Collection[str], due_by: datetime) -> int:
    if not names:
        return 0
    ids: list[int] = []
    each = max(1, PARKED_AT_ONCE // len(names))
    for lane in LANES:
        due = queue_at(QueueState.OPEN, lane, source.due_at <= due_by).limit(each)
        with tx.in_index_order():
            ids += [candidate.id for candidate in _first_at(tx, names, due)]
    still_due = (tx.unindexed(source.place) == QueueState.OPEN, source.due_at <= due_by)
    free = select(source.id).where(tx.among(source.id, ids), *still_due)
    unlocked = source.id.in_(free.with_for_update(key_share=True, skip_locked=True))
    parked = tx.run(update(sources).where(unlocked).values(place=QueueState.PARKED)).rowcount
    hosts.note_parked(tx, names, True)
    return parked


_LAST_DURATION = (
    select(sync_logs.c.duration_ms)
    .where(sync_logs.c.source_id == source.id)
    .order_by(sync_logs.c.id.desc())
    .limit(1)
    .scalar_subquery()
)
_NEXT_QUARANTINED = (
    select(source.id)
    .where(source.place == QueueState.SUSPECT, source.due_at <= _DUE_BY, HOST_IS_FREE)
    .order_by(source.deaths, func.coalesce(_LAST_DURATION, UNTRIED_MS), source.turn, source.due_at)
    .limit(1)
)


def next_quarantined(tx: Transaction, due_by: datetime) -> int | None:
    """Return a source whose lease ran out, and which could be tried now.

    They are tried one at a time, so the quickest go first and do not wait for others' slow sites.
    """
    found: int | None = tx.run(_NEXT_QUARANTINED, {"now": tx.now, "due_by": due_by}).scalar()
    return found
