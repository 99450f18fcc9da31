from sqlalchemy import PrimaryKeyConstraint

from models.database.tables.columns import Declared, int64, table_of


class StoryKey(Declared, table=True):
    """The index in which copies are looked up."""

    __table_args__ = (PrimaryKeyConstraint("key", "source_id"), {"sqlite_with_rowid": False})

    key: int = int64()
    source_id: int = int64()
    article_id: int = int64()  # the source's latest with this key; the row goes with it
    is_shared: bool  # by several of the source's articles, so it proves nothing


story_keys = table_of(StoryKey)
