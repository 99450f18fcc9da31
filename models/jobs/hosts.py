"""One request at a time to each host name, spaced, across all workers.

A job that asks no publisher holds its key in the same table, so the same lock serves both.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta

from sqlalchemy import bindparam, delete, func, select, update

from models.database import AnySelect, Transaction
from models.database.tables import hosts, sources
from models.jobs import pace
from models.jobs.pace import Pace

QUEUE_LOCK = "queue"
HAS_PACE = hosts.c.refused_at.is_not(None)
_PACE = hosts.c["pause_seconds", "replies_since", "refused_at"]


@dataclass(frozen=True, slots=True)
class Release:
    host: str
    token: int
    free_at: datetime


def _busy(tx: Transaction) -> AnySelect:
    query = select(hosts.c.name, hosts.c.free_at).where(hosts.c.free_at > bindparam("now"))
    return query.where(tx.among_named(hosts.c.name, "names"))


def busy(tx: Transaction, names: Collection[str]) -> dict[str, datetime]:
    """Those of the hosts that may not be asked now, with the time when they may."""
    return tx.pairs(tx.built_once(_busy), {"now": tx.now, "names": list(names)}) if names else {}


def longest_turn(tx: Transaction) -> timedelta:
    """How long one request can keep a host busy."""
    return timedelta(seconds=tx.settings.fetch_timeout_seconds + tx.settings.host_spacing_seconds)


def take(tx: Transaction, names: Collection[str], token: int) -> None:
    """Lock free hosts. Should the holder die, the lock ends when its request would have."""
    if tx.settings.host_spacing_seconds:
        set_free_at(tx, dict.fromkeys(names, tx.now + longest_turn(tx)), token)


def release(tx: Transaction, releases: Sequence[Release]) -> dict[str, Pace]:
    """Unlock hosts, but for those whose lock has run out and passed to another holder.

    Returns the paces of the hosts that have one, which saves the caller a query.
    """
    if not releases:
        return {}
    query = select(hosts.c.name, hosts.c.holder, *_PACE)
    rows = tx.rows(query.where(tx.among(hosts.c.name, [r.host for r in releases])))
    holders = {row.name: row.holder for row in rows}
    set_free_at(tx, {r.host: r.free_at for r in releases if holders.get(r.host) == r.token})
    return {row.name: Pace(*row[2:]) for row in rows if row.refused_at}


def set_pace(tx: Transaction, name: str, new: Pace | None) -> None:
    tx.assert_name_locked(QUEUE_LOCK)
    values = asdict(new) if new else dict.fromkeys(_PACE.keys())
    tx.run(update(hosts).where(hosts.c.name == name).values(values))


def has_pace(tx: Transaction, name: str) -> bool:
    return bool(tx.count(hosts, hosts.c.name == name, HAS_PACE))


def expire(tx: Transaction, tokens: range) -> None:
    """Unlock what these tokens hold, after the pause that follows any request."""
    tx.assert_name_locked(QUEUE_LOCK)
    free_at = tx.now + timedelta(seconds=tx.settings.host_spacing_seconds)
    held = (hosts.c.holder.between(tokens[0], tokens[-1]), hosts.c.free_at > free_at)
    tx.run(update(hosts).where(*held).values(free_at=free_at, holder=None))


def postpone(tx: Transaction, waits: Mapping[str, datetime]) -> None:
    """Keep everyone off hosts that have asked for a pause."""
    already = busy(tx, waits)
    set_free_at(tx, {name: at for name, at in waits.items() if at > already.get(name, tx.now)})


def set_free_at(
    tx: Transaction, free_at: Mapping[str, datetime], holder: int | None = None
) -> None:
    tx.assert_name_locked(QUEUE_LOCK)
    if free_at:
        new = tx.upsert(hosts)
        changes = {"free_at": new.excluded.free_at, "holder": new.excluded.holder}
        rows = [
            {"name": name, "free_at": at, "holder": holder, "has_parked": False}
            for name, at in free_at.items()
        ]
        upsert = new.on_conflict_do_update(index_elements=["name"], set_=changes)
        tx.connection.execute(upsert, rows)


def demand(tx: Transaction, names: Collection[str]) -> dict[str, float]:
    """The requests a second that each host's sources need to keep their intervals."""
    query = select(sources.c.host, func.sum(1.0 / sources.c.interval_seconds))
    query = query.where(tx.among(sources.c.host, names), sources.c.due_at.is_not(None))
    rates = {host: float(rate or 0) for host, rate in tx.rows(query.group_by(sources.c.host))}
    return {name: rates.get(name, 0.0) for name in names}


def purge_idle(tx: Transaction) -> None:
    tx.lock_name(QUEUE_LOCK)
    has_no_pace = ~HAS_PACE | (hosts.c.refused_at < tx.now - pace.MEMORY)
    tx.run(delete(hosts).where(~hosts.c.has_parked, hosts.c.free_at < tx.now, has_no_pace))


def note_parked(tx: Transaction, names: Collection[str], has_parked: bool) -> None:
    """Note whether sources are waiting for these hosts to come free."""
    tx.run(hosts.update().where(tx.among(hosts.c.name, names)).values(has_parked=has_parked))
