from sqlmodel import Field

from models.database.tables.columns import Numbered, UsersArticle, belongs_to, table_of


class View(Numbered, table=True):
    """A named query. With actions, it is a rule."""

    user_id: int = belongs_to("users", index=True)
    name: str
    query: str
    mark_read: bool
    star: bool
    add_tags: str  # JSON
    public_name: str | None = Field(unique=True)  # the secret part of its address
    named_feeds: str | None  # JSON; see models.features.views.named_feeds


class WaitingArticle(UsersArticle, table=True):
    """An article that its user's views are to meet again, once its full text has come."""

    matched_views: bytes  # the packed IDs of the views that it is in already
    is_news: bool  # so it may raise an alert


views = table_of(View)
waiting_articles = table_of(WaitingArticle)
