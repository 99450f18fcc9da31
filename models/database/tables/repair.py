from sqlmodel import Field, SQLModel

from models.database.tables.columns import int64


class Repair(SQLModel, table=True):
    """A backfill that a migration has asked for, and that has yet to end."""

    __tablename__ = "repairs"

    name: str = Field(primary_key=True)
    up_to: int = int64()  # the highest ID that is left to do
