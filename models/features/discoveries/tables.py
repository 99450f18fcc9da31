from datetime import datetime

from sqlmodel import SQLModel

from models.database.tables.columns import NEVER_REUSE_IDS, belongs_to, one_of, own_id, table_of
from models.database.tables.job import JobStatus


class Discovery(SQLModel, table=True):
    """A user's search for the feeds behind an address."""

    __tablename__ = "discoveries"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    result: str  # JSON: the candidates, or the error
    created_at: datetime


discoveries = table_of(Discovery)
