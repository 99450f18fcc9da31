"""The right to fetch a source, which one worker holds at a time."""

import secrets
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import product
from typing import Any

from sqlalchemy import Executable, Update, bindparam, case, func, or_, select, update

from models.base.batches import grouped
from models.database import Transaction
from models.database.backend import Condition, columns_for
from models.database.tables import sources
from models.database.tables.source import ROUTINE, QueueState, SourceKind
from models.sources.addresses import Address
from models.sources.queue import schedule
from models.sources.queue.schedule import LockedSource

source = sources.c
TOKENS_OF_A_WORKER = 2**32
ENDED = {"lease_token": None, "lease_expires_at": None, "on_trial": False}


@dataclass(frozen=True, slots=True)
class Lease:
    """All that an attempt needs to know of its source."""

    id: int
    lease_token: int
    kind: SourceKind
    url: str
    host: str
    title: str | None
    site_url: str | None
    description: str | None
    etag: str | None
    last_modified: str | None
    body_hash: bytes | None
    listing: bytes
    on_trial: bool
    reread: bool
    has_stored: bool
    last_success_at: datetime | None
    error_http_status: int | None
    full_fetch_at: datetime | None
    asks_since_full_fetch: int | None
    has_stuck_validators: bool
    leads_to_secret: bool
    image_url: str | None
    icon_sought_at: datetime | None
    selectors: str | None
    headers: str | None = field(repr=False)

    @property
    def address(self) -> Address:
        return Address(self.url, self.headers, self.kind, self.selectors)


COLUMNS = columns_for(Lease, sources)


_IS_ASKED = case((source.asked_at.is_(None), 0), else_=1)
_ASKS_WITH_THIS = func.coalesce(source.asks_since_full_fetch, 0) + _IS_ASKED


def new_token() -> int:
    return secrets.randbits(63)


def new_worker_id() -> int:
    return new_token() // TOKENS_OF_A_WORKER * TOKENS_OF_A_WORKER


def tokens_of(worker_id: int) -> range:
    """Return the range that a worker draws its tokens from, so that a token tells its holder."""
    return range(worker_id, min(worker_id + TOKENS_OF_A_WORKER, 2**63))


def _unlocked(*conditions: Condition) -> Update:
    """An update that passes over rows which another transaction holds, so it never waits."""
    rows = select(source.id).where(*conditions).with_for_update(key_share=True, skip_locked=True)
    return update(sources).where(source.id.in_(rows))


def _expiry(tx: Transaction) -> datetime:
    return tx.now + timedelta(seconds=tx.settings.lease_seconds)


def taking(tx: Transaction) -> Update:
    """Put a token on those of some sources that are due, and that nobody holds."""
    is_free = tx.unindexed(source.place).not_in([QueueState.LEASED, QueueState.SENT])
    free = _unlocked(tx.among_named(source.id, "ids"), is_free, source.due_at <= bindparam("now"))
    return free.values(lease_token=bindparam("token"), lease_expires_at=bindparam("expiry"))


def to_take(tx: Transaction, ids: Sequence[int], token: int) -> dict[str, Any]:
    """Return the parameters of `taking`."""
    return {"ids": list(ids), "now": tx.now, "token": token, "expiry": _expiry(tx)}


def _granting(tx: Transaction) -> Executable:
    leased = taking(tx).values(
        place=QueueState.LEASED,
        on_trial=bindparam("is_on_trial"),
        asked_at=None,
        turn=ROUTINE,
        asks_since_full_fetch=_ASKS_WITH_THIS,
    )
    return leased.returning(*COLUMNS)


def grant(
    tx: Transaction, ids: Sequence[int], token: int, *, from_quarantine: bool = False
) -> list[Lease]:
    if not ids:
        return []
    values = to_take(tx, ids, token) | {"is_on_trial": from_quarantine}
    granted = {lease.id: lease for lease in tx.all_as(Lease, tx.built_once(_granting), values)}
    return [granted[source_id] for source_id in ids if source_id in granted]


def _are(tx: Transaction, leases: Collection[Lease]) -> tuple[Condition, Condition]:
    ids, tokens = [lease.id for lease in leases], {lease.lease_token for lease in leases}
    return tx.among(source.id, ids), tx.among(source.lease_token, tokens)


def renew(tx: Transaction, leases: Collection[Lease]) -> None:
    if leases:
        tx.run(_unlocked(*_are(tx, leases)).values(lease_expires_at=_expiry(tx)))


def expire(tx: Transaction, tokens: range) -> None:
    """Let the leases with these tokens run out now."""
    held = (source.place == QueueState.LEASED, source.lease_token.between(tokens[0], tokens[-1]))
    tx.lock_rows(sources, tx.column(select(source.id).where(*held)))
    tx.run(update(sources).where(*held).values(lease_expires_at=tx.now))


def release(tx: Transaction, leases: Collection[Lease]) -> None:
    """End leases with nothing recorded. The sources are still due."""
    place: Any = case((source.on_trial, QueueState.SUSPECT.value), else_=QueueState.OPEN.value)
    tx.lock_rows(sources, [lease.id for lease in leases])
    tx.run(update(sources).where(*_are(tx, leases)).values(place=place, **ENDED))


def still_held(tx: Transaction, leases: Collection[Lease]) -> dict[Lease, LockedSource]:
    """Lock the sources, and leave out those that were removed or leased again meanwhile."""
    locked = schedule.hold(tx, [lease.id for lease in leases])
    held = {(source_id, found.lease_token) for source_id, found in locked.items()}
    return {lease: locked[lease.id] for lease in leases if (lease.id, lease.lease_token) in held}


def settle(tx: Transaction, rows: Sequence[dict[str, Any]], held: Iterable[LockedSource]) -> None:
    """End leases, writing each source's new columns. `held` has the same sources as they were."""
    for row in rows:
        row |= {**ENDED, "place": QueueState.SUSPECT if row["deaths"] else QueueState.OPEN}
    unchanged = schedule.STATE_FIELDS  # most of them, after a 304
    for row, before in zip(rows, held, strict=True):
        unchanged = [name for name in unchanged if row[name] == getattr(before.state, name)]
    for row, name in product(rows, unchanged):
        del row[name]
    for alike in grouped((tuple(row), row) for row in rows).values():
        tx.update_many(sources, alike)


_ANY_EXPIRED = select(func.count()).where(
    or_(source.place == QueueState.LEASED, source.place == QueueState.SENT),
    source.lease_expires_at <= bindparam("now"),
)


def reopen_expired_tickets(tx: Transaction) -> None:
    expired = _unlocked(source.place == QueueState.SENT, source.lease_expires_at <= tx.now)
    tx.run(expired.values(place=QueueState.OPEN, **ENDED))


def quarantine_expired(tx: Transaction) -> list[Lease]:
    """Quarantine the sources whose leases ran out, and return those that had been already."""
    if not tx.run(_ANY_EXPIRED, {"now": tx.now}).scalar():
        return []
    reopen_expired_tickets(tx)
    expired = (source.place == QueueState.LEASED, source.lease_expires_at <= tx.now)
    tx.run(_unlocked(*expired, ~source.on_trial).values(place=QueueState.SUSPECT, **ENDED))
    return tx.all_as(Lease, select(*COLUMNS).where(*expired, source.on_trial))
