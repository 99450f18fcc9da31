from datetime import datetime

from models.database.tables.columns import Numbered, added_flag, belongs_to, int64, table_of


class Webhook(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    url: str
    secret: str
    feed_ids: bytes | None  # packed; null is every feed
    view_id: int | None = int64(nullable=True)
    is_off: bool = added_flag()
    last_delivered_at: datetime | None
    last_error: str | None


webhooks = table_of(Webhook)
