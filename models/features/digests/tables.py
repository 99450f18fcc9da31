from datetime import datetime

from sqlmodel import Field

from models.database.tables.columns import Numbered, added_flag, belongs_to, int64, one_of, table_of
from models.database.tables.job import JobStatus


class Summary(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    content: str | None
    error: str | None  # while it is PENDING, why the model has yet to answer
    article_count: int
    created_at: datetime
    is_cut_off: bool = added_flag()
    view_id: int | None = int64(nullable=True)
    since: datetime | None  # these three are null in a digest of 1.1.0 or before
    until: datetime | None
    left_out_count: int | None  # of the period's articles, past the limit
    uses_model: bool = added_flag()
    topics: str | None  # JSON; see `models.features.digests.topics`


class SummarySchedule(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    view_id: int | None = belongs_to("views", nullable=True)
    time: str
    time_zone: str
    weekdays: str  # their digits, from 1 for Monday
    instructions: str | None
    language: str | None
    next_at: datetime = Field(index=True)
    covered_until: datetime | None  # by its last digest


class TopicPreference(Numbered, table=True):
    """A topic of which a user wants more or less. Its own words let it outlive pruning."""

    user_id: int = belongs_to("users", index=True)
    wants_more: bool
    title: str
    text: str
    created_at: datetime


summaries = table_of(Summary)
summary_schedules, topic_preferences = table_of(SummarySchedule), table_of(TopicPreference)
