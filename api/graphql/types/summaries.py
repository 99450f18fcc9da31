from datetime import datetime
from enum import StrEnum

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.types.fetching import Problem
from models.features.digests import summaries


@strawberry.enum(description="PENDING until the worker has the model's answer.")
class SummaryStatus(StrEnum):
    """The schema's name for a digest's `JobStatus`, whose members equal these."""

    PENDING = "PENDING"
    READY = "READY"
    FAILED = "FAILED"


@strawberry.type(description="A digest of 24 hours of articles, written by a language model.")
class Summary:
    id: ID
    status: SummaryStatus
    content: str | None = field(description="Once READY. Plain text; never show it as HTML.")
    error: str | None = field(description="Why it FAILED.")
    problem: Problem | None = field(description="`error`, in its parts.")
    article_count: int = field(description="How many articles it was written from.")
    is_cut_off: bool = field(description="The model reached its limit; `content` ends in […].")
    created_at: datetime

    @staticmethod
    def of(row: summaries.Summary) -> "Summary":
        problem = Problem.read(row.error)
        return bind(Summary, row, problem=problem, error=problem and problem.message)
