from datetime import datetime

from models.database.tables.columns import Numbered, added_flag, belongs_to, one_of, table_of
from models.database.tables.job import JobStatus


class Summary(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    content: str | None
    error: str | None
    article_count: int
    created_at: datetime
    is_cut_off: bool = added_flag()


summaries = table_of(Summary)
