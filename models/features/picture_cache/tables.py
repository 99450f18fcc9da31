from datetime import datetime

from sqlalchemy import Index
from sqlmodel import Field

from models.database.tables.columns import Numbered, belongs_to, one_of, table_of
from models.database.tables.job import JobStatus


class CachedPicture(Numbered, table=True):
    """Each user has their own, since a picture may have been fetched with their secrets."""

    __table_args__ = (
        Index("ix_cached_pictures_url", "user_id", "url_key", unique=True),
        {"sqlite_autoincrement": True},
    )

    user_id: int = belongs_to("users")
    url_key: bytes  # a hash of the address that it has in articles
    status: JobStatus = one_of(JobStatus)
    is_awaited: bool
    asked_at: datetime
    size: int = Field(default=0)
    width: int | None
    height: int | None
    media_type: str | None
    content: bytes | None  # last, so that SQLite reaches the other columns without reading it


cached_pictures = table_of(CachedPicture)
