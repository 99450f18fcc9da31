from datetime import datetime

from sqlmodel import SQLModel

from models.database.tables.columns import (
    NEVER_REUSE_IDS,
    added_flag,
    belongs_to,
    one_of,
    own_id,
    table_of,
)
from models.database.tables.job import JobStatus


class Summary(SQLModel, table=True):
    __tablename__ = "summaries"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    content: str | None
    error: str | None
    article_count: int
    created_at: datetime
    is_cut_off: bool = added_flag()


summaries = table_of(Summary)
