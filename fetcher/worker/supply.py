"""Where a worker gets its sources."""

from datetime import datetime
from typing import Protocol

from models.database import Transaction
from models.polling import chances, claims, leases
from models.polling.leases import Lease


class Supply(Protocol):
    def claim(self, tx: Transaction, room: int, due_by: datetime, token: int) -> list[Lease]:
        """Lease up to `room` sources, and lock their hosts."""

    def next_chance(self, tx: Transaction) -> datetime | None:
        """When there may next be something to claim, to reap or to try alone."""


class FromTable:
    def __init__(self) -> None:
        self._lanes = claims.Lanes()

    def claim(self, tx: Transaction, room: int, due_by: datetime, token: int) -> list[Lease]:
        return claims.claim(tx, room, self._lanes, due_by, token, leases.grant)

    def next_chance(self, tx: Transaction) -> datetime | None:
        return chances.earliest(tx, chances.ANY_WORK)
