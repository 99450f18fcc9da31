from datetime import datetime

from sqlalchemy import Index

from models.database.tables.columns import Numbered, belongs_to, table_of


class Note(Numbered, table=True):
    __indexes__ = (
        Index("ix_notes_article", "article_id", "user_id"),
        Index("ix_notes_user", "user_id", "created_at", "id"),
    )

    user_id: int = belongs_to("users")
    article_id: int = belongs_to("articles")
    quote: str | None
    text: str
    words: str  # of both, as searches see them
    created_at: datetime


notes = table_of(Note)
