from sqlmodel import Field, SQLModel

from models.database.tables.columns import int64


class Repair(SQLModel, table=True):
    """Work on an older release's data that a migration has left to `models.upgrades`."""

    __tablename__ = "repairs"

    name: str = Field(primary_key=True)
    last_id: int = int64()  # of the rows that are done
