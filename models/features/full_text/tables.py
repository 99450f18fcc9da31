from sqlalchemy import PrimaryKeyConstraint
from sqlmodel import SQLModel

from models.database.tables.columns import belongs_to, one_of, table_of
from models.database.tables.job import JobStatus


class FullText(SQLModel, table=True):
    """One user's request for an article's full text. Their mark says which text it gave."""

    __tablename__ = "full_texts"
    __table_args__ = (PrimaryKeyConstraint("article_id", "user_id"),)

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users", index=True)
    status: JobStatus = one_of(JobStatus)
    error: str | None
    star_html: str | None  # until it is READY, a star's copy of the feed's body
    selector: str | None  # the feed's, when the text was read


full_texts = table_of(FullText)
