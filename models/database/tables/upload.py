from datetime import datetime

from sqlmodel import Field, SQLModel

from models.database.tables.columns import NEVER_REUSE_IDS, belongs_to, one_of, own_id
from models.database.tables.job import JobStatus


class Upload(SQLModel, table=True):
    """A user's latest file to import, and what came of it."""

    __tablename__ = "uploads"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    report: str  # JSON
    error: str | None
    created_at: datetime


class UploadPart(SQLModel, table=True):
    """A piece of the file, kept until the import has ended."""

    __tablename__ = "upload_parts"

    upload_id: int = belongs_to("uploads", primary_key=True, autoincrement=False)
    number: int = Field(primary_key=True)
    content: bytes
