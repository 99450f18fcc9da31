from sqlalchemy import Index, PrimaryKeyConstraint
from sqlmodel import Field, SQLModel

from models.database.tables.columns import NEVER_REUSE_IDS, belongs_to, own_id


class View(SQLModel, table=True):
    """A named query. With actions, it is a rule."""

    __tablename__ = "views"
    __table_args__ = NEVER_REUSE_IDS

    id: int = own_id()
    user_id: int = belongs_to("users", index=True)
    name: str
    query: str
    mark_read: bool
    star: bool
    add_tags: str  # JSON
    public_name: str | None = Field(unique=True)  # the secret part of its address
    named_feeds: str | None  # JSON; see models.features.views.named_feeds


class Tag(SQLModel, table=True):
    """A user's label on one of their marks. A tag exists while an article has it."""

    __tablename__ = "tags"
    __table_args__ = (
        PrimaryKeyConstraint("article_id", "user_id", "key"),
        Index("ix_tags_user", "user_id", "key", "article_id"),
    )

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users")
    key: str  # the name without case
    name: str
