"""Choosing which sources to fetch next.

There are two lanes, each a range of one index: sources that someone asked for, by turn, and
routine ones, stalest first. A due source whose host is busy is parked, which takes it out of that
range until the host comes free. So a claim never wades through one host's backlog, and its cost
does not depend on the size of the table.

Every write here happens under the queue's lock.
"""

from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple, Protocol, TypeVar

from sqlalchemy import ColumnElement, bindparam, exists, func, select, update

from models.database import Transaction
from models.database.backend import AnySelect, Condition
from models.polling import hosts
from models.tables import hosts as host_table
from models.tables import sources
from models.tables.polling import ROUTINE, Place

ROUNDS = 4  # each parks the hosts that stood in the way of the last
source, host = sources.c, host_table.c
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
        asked = deque(one for one in ordered if one.turn < ROUTINE)
        routine = deque(one for one in ordered if one.turn == ROUTINE)
        picked: list[Candidate] = []
        taken = Counter[str]()
        while len(picked) < room and (asked or routine):
            lane = asked if asked and (self.asked_is_next or not routine) else routine
            one = lane.popleft()
            if taken[one.host] < per_host:
                taken[one.host] += 1
                picked.append(one)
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
    claimed: list[Claimed] = []
    for _ in range(ROUNDS):
        left = room - len(claimed)
        per_host = 1 if tx.settings.host_spacing_seconds else left
        unparked = _open(tx, left, due_by)
        busy = hosts.busy(tx, {one.host for one in unparked})
        candidates = [one for one in unparked if one.host not in busy]
        candidates += [one for one in _parked(tx, left, per_host) if one.due_at <= due_by]
        picked = lanes.pick(candidates, left, per_host)
        granted = grant(tx, [one.id for one in picked], token)
        hosts.take(tx, {one.host for one in granted}, token)
        claimed += granted
        if len(claimed) == room:
            break
        passed_over = {one.host for one in set(unparked).difference(picked)}
        if not _park(tx, hosts.busy(tx, passed_over)):
            break
    return claimed


def _queue(place: Place, *conditions: Condition) -> AnySelect:
    query = select(source.turn, source.due_at, source.id, source.host)
    return query.where(source.place == place, *conditions).order_by(source.turn, source.due_at)


def _open(tx: Transaction, room: int, due_by: datetime) -> list[Candidate]:
    found: list[Candidate] = []
    for lane in LANES:
        query = _queue(Place.OPEN, lane, source.due_at <= due_by).limit(room)
        found += tx.records(Candidate, query.with_for_update(key_share=True, skip_locked=True))
    return found


def _parked(tx: Transaction, room: int, per_host: int) -> list[Candidate]:
    """The heads of both lanes at hosts that have come free."""
    free = select(host.name).where(host.has_parked, host.free_at <= tx.now)
    names = tx.column(free.order_by(host.free_at).limit(room))
    found: list[Candidate] = []
    for lane in LANES if names else ():

        def heads(name: ColumnElement[Any], lane: Condition = lane) -> AnySelect:
            return _queue(Place.PARKED, source.host == name, lane).limit(per_host)

        found += tx.records(Candidate, tx.for_each(names, heads))
    if emptied := set(names).difference(one.host for one in found):
        tx.run(update(host_table).where(tx.among(host.name, emptied)).values(has_parked=False))
    return found


def _park(tx: Transaction, names: Collection[str]) -> int:
    if not names:
        return 0
    parked = 0
    for lane in LANES:
        due = select(source.id).where(
            tx.among(source.host, names), source.place == Place.OPEN, lane, source.due_at <= tx.now
        )
        theirs = source.id.in_(due.with_for_update(key_share=True, skip_locked=True))
        parked += tx.run(update(sources).where(theirs).values(place=Place.PARKED)).rowcount
    tx.run(update(host_table).where(tx.among(host.name, names)).values(has_parked=True))
    return parked


def next_suspect(tx: Transaction, due_by: datetime) -> int | None:
    """A source whose lease ran out, and which could be tried now."""
    query = select(source.id).where(
        source.place == Place.SUSPECT, source.due_at <= due_by, ~hosts.is_busy(tx, source.host)
    )
    found: int | None = tx.value(query.order_by(source.deaths, source.due_at).limit(1))
    return found


_NOW = bindparam("now", type_=source.due_at.type)
_HOST_IS_FREE = ~exists().where(host.name == source.host, host.free_at > _NOW)


def _earliest(time: ColumnElement[Any], *conditions: Condition) -> ColumnElement[Any]:
    return select(func.min(time)).where(*conditions).scalar_subquery()


def _chance_in(lane: Condition) -> ColumnElement[Any]:
    """An import is ordered by turn, so its earliest time is sought only if none of it is due."""
    due = _queue(Place.OPEN, lane, source.due_at <= _NOW).with_only_columns(source.due_at).limit(1)
    earliest = _earliest(source.due_at, source.place == Place.OPEN, lane)
    return func.coalesce(due.scalar_subquery(), earliest)


TO_HAND_OUT = select(
    *map(_chance_in, LANES),
    _earliest(host.free_at, host.has_parked),
    _earliest(source.lease_expires_at, source.place == Place.SENT),
)
AFTER_DEATHS = select(
    _earliest(source.due_at, source.place == Place.SUSPECT, _HOST_IS_FREE),
    _earliest(source.lease_expires_at, source.place == Place.LEASED),
)
ANY_WORK = select(*TO_HAND_OUT.selected_columns, *AFTER_DEATHS.selected_columns)


def next_chance(tx: Transaction, kind: AnySelect) -> datetime | None:
    """When there may next be work of one of the kinds above. An idle worker runs only this."""
    return min(filter(None, tx.run(kind, {"now": tx.now}).one()), default=None)


def next_chance_for(tx: Transaction, due_by: datetime) -> datetime | None:
    """Like `next_chance`, for the sources that were due by then."""
    if next_suspect(tx, due_by) or _open(tx, 1, due_by):
        return tx.now
    waiting = exists().where(
        source.host == host.name, source.place == Place.PARKED, source.due_at <= due_by
    )
    at: datetime | None = tx.value(select(func.min(host.free_at)).where(host.has_parked, waiting))
    return at


def count_due(tx: Transaction, due_by: datetime) -> int:
    return tx.count(sources, source.place != Place.LEASED, source.due_at <= due_by)
