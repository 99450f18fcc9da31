from datetime import datetime

from sqlalchemy import Index, PrimaryKeyConstraint
from sqlmodel import SQLModel

from models.tables.columns import NEVER_REUSE_IDS, belongs_to, int64, own_id


class ChangeHead(SQLModel, table=True):
    """How many entries a user's change log has ever had.

    Neither table of the log refers to `users`, so writing it waits for no lock but this row's.
    """

    __tablename__ = "change_heads"

    user_id: int = int64(primary_key=True, autoincrement=False)
    position: int = int64()


class Change(SQLModel, table=True):
    """A run of entries in a user's change log."""

    __tablename__ = "changes"
    __table_args__ = (PrimaryKeyConstraint("user_id", "position"),)

    user_id: int = int64()
    position: int = int64()  # of the last entry, counting from 1
    created_at: datetime
    entries: bytes  # packed article IDs, and feed IDs negated


class Webhook(SQLModel, table=True):
    __tablename__ = "webhooks"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    url: str
    secret: str
    feed_ids: bytes | None  # packed; null is every feed
    free_at: datetime  # a lease while it is being sent to, and a rest after a failure
    last_delivered_at: datetime | None
    last_error: str | None


class Delivery(SQLModel, table=True):
    """New articles of one feed that a webhook has yet to accept."""

    __tablename__ = "deliveries"
    __table_args__ = (Index(None, "webhook_id", "due_at"), NEVER_REUSE_IDS)

    id: int = own_id()
    webhook_id: int = belongs_to("webhooks")
    message_id: str
    feed_id: int = int64()
    article_ids: bytes  # packed
    tries: int
    created_at: datetime
    due_at: datetime
