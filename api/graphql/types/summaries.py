from datetime import datetime

import strawberry
from strawberry import ID, field

from models.database.tables.job import SummaryStatus

strawberry.enum(SummaryStatus, description="PENDING until the worker has the model's answer.")


@strawberry.type(description="A digest of 24 hours of articles, written by a language model.")
class Summary:
    id: ID
    status: SummaryStatus
    content: str | None = field(description="Once READY. Plain text; never show it as HTML.")
    error: str | None = field(description="Why it FAILED.")
    article_count: int = field(description="How many articles it was written from.")
    is_cut_off: bool = field(description="The model reached its limit; `content` ends in […].")
    created_at: datetime
