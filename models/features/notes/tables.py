from datetime import datetime

from sqlalchemy import Index

from models.database.tables.columns import NEVER_REUSE_IDS, Declared, belongs_to, own_id, table_of


class Note(Declared, table=True):
    __table_args__ = (
        Index("ix_notes_article", "article_id", "user_id"),
        Index("ix_notes_user", "user_id", "created_at", "id"),
        NEVER_REUSE_IDS,
    )

    id: int = own_id()
    user_id: int = belongs_to("users")
    article_id: int = belongs_to("articles")
    quote: str | None
    text: str
    words: str  # of both, as searches see them
    created_at: datetime


notes = table_of(Note)
