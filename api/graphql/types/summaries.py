from datetime import datetime
from enum import StrEnum

import strawberry
from strawberry import ID, field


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
    article_count: int = field(description="How many articles it was written from.")
    is_cut_off: bool = field(description="The model reached its limit; `content` ends in […].")
    created_at: datetime
