"""Sources on their way through a broker.

A ticket reserves a source and its host for whichever worker gets the message. That worker swaps it
for a lease, which works once, so a doubled message does nothing. A lost one runs out, and its
source is claimed again.
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import select, update

from models.database import Transaction
from models.database.tables import sources
from models.database.tables.source import QueueState
from models.jobs import hosts
from models.sources.queue import claims, leases
from models.sources.queue.leases import ENDED, Lease

source = sources.c


class Ticket(NamedTuple):
    source_id: int
    token: int


def outstanding(tx: Transaction) -> int:
    return tx.count(sources, source.place == QueueState.SENT)


def issue(tx: Transaction, room: int, lanes: claims.Lanes) -> list[Ticket]:
    token = leases.new_token()
    reserved = claims.claim(tx, room, lanes, tx.now, token, _reserve)
    return [Ticket(candidate.id, token) for candidate in reserved]


def _reserve(tx: Transaction, ids: Sequence[int], token: int) -> list[claims.Candidate]:
    if not ids:
        return []
    sent = leases.taking(tx).values(place=QueueState.SENT)
    sent = sent.returning(*source[claims.Candidate._fields])
    reserved = tx.all_as(claims.Candidate, sent, leases.to_take(tx, ids, token))
    return sorted(reserved, key=lambda candidate: ids.index(candidate.id))


def recall(tx: Transaction, tickets: Collection[Ticket]) -> dict[int, str]:
    """Put the sources back in the queue. Returns the host of each whose ticket was still good."""
    tx.assert_name_locked(hosts.QUEUE_LOCK)
    query = select(source.id, source.lease_token, source.host, source.place)
    query = query.where(tx.among(source.id, [ticket.source_id for ticket in tickets]))
    rows = tx.rows(query.order_by(source.id).with_for_update(key_share=True))
    good = [row for row in rows if row.place is QueueState.SENT and row[:2] in tickets]
    back = update(sources).values(place=QueueState.OPEN, **ENDED)
    tx.run(back.where(tx.among(source.id, [row.id for row in good])))
    hosts.release(tx, [hosts.Release(row.host, row.lease_token, tx.now) for row in good])
    return {row.id: row.host for row in good}


def redeem(tx: Transaction, tickets: Collection[Ticket], token: int) -> list[Lease]:
    """Leases for the sources that are still due, and whose hosts nobody has taken meanwhile."""
    host_of = recall(tx, tickets)
    wanted = set(host_of.values())
    # A reservation is shorter than a slow broker's queue, so it may have passed to a later ticket.
    later = select(source.host, source.lease_token).where(source.place == QueueState.SENT)
    reservations = tx.rows(later.where(tx.among(source.host, wanted)))
    hosts.release(tx, [hosts.Release(host, holder, tx.now) for host, holder in reservations])
    busy = hosts.busy(tx, wanted)
    ids = []
    for source_id, host in host_of.items():
        if host not in busy:
            ids.append(source_id)
            if tx.settings.host_spacing_seconds:
                busy[host] = tx.now
    granted = leases.grant(tx, ids, token)
    hosts.take(tx, {lease.host for lease in granted}, token)
    return granted
