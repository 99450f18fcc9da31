from sqlalchemy import PrimaryKeyConstraint
from sqlmodel import Field, SQLModel

from models.database.tables.columns import belongs_to, table_of


class Picture(SQLModel, table=True):
    __tablename__ = "pictures"

    name: str = Field(primary_key=True)  # a hash of the content
    media_type: str
    content: bytes
    width: int | None
    height: int | None


class KeptPicture(SQLModel, table=True):
    """A picture that a user's star keeps, and counts toward their limit."""

    __tablename__ = "kept_pictures"
    __table_args__ = (PrimaryKeyConstraint("article_id", "user_id", "url_key"),)

    article_id: int = belongs_to("articles")
    user_id: int = belongs_to("users", index=True)
    url_key: bytes  # a hash of the address that it has in the article
    name: str = Field(index=True)
    size: int


pictures = table_of(Picture)
kept_pictures = table_of(KeptPicture)
