"""Where a worker gets its sources."""

from datetime import datetime
from typing import Protocol

from models.database import Transaction
from models.sources.queue import claims, leases, next_due
from models.sources.queue.leases import Lease


class LeaseProvider(Protocol):
    def claim(self, tx: Transaction, room: int, due_by: datetime, token: int) -> list[Lease]:
        """Lease up to `room` sources, and lock their hosts."""

    def next_due_at(self, tx: Transaction) -> datetime | None:
        """When there may next be something to claim, or a lease that has run out."""


class TableLeases:
    def __init__(self) -> None:
        self._lanes = claims.Lanes()

    def claim(self, tx: Transaction, room: int, due_by: datetime, token: int) -> list[Lease]:
        return claims.claim(tx, room, self._lanes, due_by, token, leases.grant)

    def next_due_at(self, tx: Transaction) -> datetime | None:
        return next_due.earliest(tx, next_due.ANY_WORK)
