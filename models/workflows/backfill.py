"""Work on stored rows that takes too long for a migration, or needs more of the product.

A migration asks for a backfill with a row in `repairs`. The backfill goes down through its IDs in
short transactions, so it goes on where it was interrupted, and several processes can share it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, select, update

from models.database import AnySelect, Database, Transaction
from models.database.tables import repairs


@dataclass
class Backfill:
    name: str
    ids: AnySelect  # of what it goes through
    mend: Callable[[Transaction, Sequence[int]], None]
    at_once: int

    def next_batch(self, db: Database) -> bool:
        """Mend the highest IDs that are left. Returns whether there may be more."""
        this, [id_] = repairs.c.name == self.name, self.ids.selected_columns
        with db.write(lock="repairs") as tx:
            if (up_to := tx.value(select(repairs.c.up_to).where(this))) is None:
                return False
            rest = self.ids.where(id_ <= up_to).order_by(id_.desc())
            if ids := tx.column(rest.limit(self.at_once)):
                self.mend(tx, ids)
                tx.run(update(repairs).where(this).values(up_to=ids[-1] - 1))
            else:
                tx.run(delete(repairs).where(this))
            return bool(ids)


def due(db: Database) -> dict[str, int]:
    """The backfills that have yet to end, with the highest ID that each has left."""
    return {row.name: row.up_to for row in db.rows(select(repairs))}
