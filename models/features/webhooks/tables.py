from datetime import datetime
from enum import StrEnum

from sqlmodel import Field

from models.database.tables.columns import Numbered, added_flag, belongs_to, int64, table_of


class Trigger(StrEnum):
    ARRIVED = "ARRIVED"
    STARRED = "STARRED"
    TAGGED = "TAGGED"
    DIGEST = "DIGEST"


class Webhook(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    url: str
    secret: str
    feed_ids: bytes | None  # packed; null is every feed
    view_id: int | None = int64(nullable=True)
    is_off: bool = added_flag()
    last_delivered_at: datetime | None
    last_error: str | None
    name: str | None
    triggers: str = Field(sa_column_kwargs={"server_default": "ARRIVED"})  # between spaces
    has_lost_view: bool = added_flag()


webhooks = table_of(Webhook)
