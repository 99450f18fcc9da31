from collections.abc import Collection

from sqlalchemy import delete

from models.database import Transaction
from models.feature import Feature
from models.features.fever.tables import fever_items


def _forget(tx: Transaction, user_id: int, ids: Collection[int]) -> None:
    tx.run(delete(fever_items).where(tx.of_user(fever_items, user_id, ids)))


FEVER = Feature(
    tables=[fever_items],
    on_withdraw=_forget,
    left_out={"fever_items": "Apps start afresh on the next server."},
)
