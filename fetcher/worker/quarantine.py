"""Finding the source that kills workers.

A source whose lease ran out is quarantined. A worker tries those one at a time, beside its other
work, and a death counts only against the one that it was trying.
"""

from collections.abc import Iterable
from datetime import datetime

from fetcher.http import failures
from fetcher.worker.pool import Fetch
from models.database import Transaction
from models.jobs import hosts
from models.sources.failures import FailureKind
from models.sources.queue import claims, leases
from models.sources.queue.leases import Lease
from models.workflows.attempts.outcomes import Attempt

CRASH = failures.internal(
    "The worker died again while it was fetching this feed", FailureKind.CRASHED
)


def crashes(tx: Transaction) -> list[Attempt]:
    """Quarantine what dead workers held. Returns the attempts that their deaths count against."""
    return [Attempt(lease, CRASH) for lease in leases.quarantine_expired(tx)]


def has_room(fetches: Iterable[Fetch]) -> bool:
    return not any(fetch.lease.on_trial for fetch in fetches)


def claim(tx: Transaction, due_by: datetime, token: int) -> list[Lease]:
    source_id = claims.next_quarantined(tx, due_by)
    granted = leases.grant(tx, [source_id], token, from_quarantine=True) if source_id else []
    hosts.take(tx, [lease.host for lease in granted], token)
    return granted
