from sqlmodel import Field

from models.database.tables.columns import Declared, int64


class Repair(Declared, table=True):
    """A backfill that a migration has asked for, and that has yet to end."""

    name: str = Field(primary_key=True)
    up_to: int = int64()  # the highest ID that is left to do
