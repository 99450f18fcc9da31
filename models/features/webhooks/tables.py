from datetime import datetime

from sqlmodel import SQLModel

from models.database.tables.columns import (
    NEVER_REUSE_IDS,
    added_flag,
    belongs_to,
    int64,
    own_id,
    table_of,
)


class Webhook(SQLModel, table=True):
    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    url: str
    secret: str
    feed_ids: bytes | None  # packed; null is every feed
    view_id: int | None = int64(nullable=True)
    is_off: bool = added_flag()
    last_delivered_at: datetime | None
    last_error: str | None


webhooks = table_of(Webhook)
