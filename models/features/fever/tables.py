from sqlalchemy import Index

from models.database.tables.columns import Numbered, belongs_to, table_of


class FeverItem(Numbered, table=True):
    """An article in one feed of a user who has a Fever app. Later arrivals have higher IDs."""

    __indexes__ = (
        Index("ix_fever_items_article", "article_id", "feed_id", unique=True),
        Index("ix_fever_items_feed", "feed_id"),
        Index("ix_fever_items_user", "user_id", "id"),
    )

    user_id: int = belongs_to("users")
    feed_id: int = belongs_to("feeds")
    article_id: int = belongs_to("articles")


fever_items = table_of(FeverItem)
