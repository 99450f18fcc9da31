from datetime import datetime

from sqlmodel import Field

from models.database.tables.columns import Declared, Numbered, belongs_to, one_of
from models.database.tables.job import JobStatus


class Upload(Numbered, table=True):
    """A user's latest file to import, and what came of it."""

    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    report: str  # JSON
    error: str | None
    created_at: datetime


class UploadPart(Declared, table=True):
    """A piece of the file, kept until the import has ended."""

    upload_id: int = belongs_to("uploads", primary_key=True, autoincrement=False)
    number: int = Field(primary_key=True)
    content: bytes
