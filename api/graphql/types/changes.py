import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import STATEMENT, priced
from api.graphql.types.reading import Article, Feed
from api.graphql.types.views import View
from models.features.views import views
from models.workflows import changes


@strawberry.type(description="Each thing is given as it is now, so applying it twice does no harm.")
class Changes:
    articles: list[Article] = field(
        description="Added, edited or marked.", metadata=priced(flat=STATEMENT, length=1)
    )
    new_article_ids: list[ID] = field(
        description="Those of `articles` that have arrived; the others were edited or marked."
    )
    removed_article_ids: list[ID] = field(description="Pruned, or gone with their feed.")
    feeds: list[Feed] = field(
        description="Added, or changed in settings, address, title or status; not merely fetched"
        " or read. A client lists a new feed's older articles itself.",
        metadata=priced(flat=STATEMENT, length=1),
    )
    removed_feed_ids: list[ID]
    has_views: strawberry.Private[bool]
    cursor: str = field(description="Keep it, and pass it as `after` next time.")
    has_more: bool = field(description="Whether to ask again at once.")

    @field(
        description="All of them, if any was added, changed or removed.",
        metadata=priced(flat=1000, length=1),
    )
    def views(self, info: Info) -> list[View] | None:
        db, user_id = info.context.db, info.context.user.id
        return View.all_of(views.listed(db, user_id)) if self.has_views else None

    @staticmethod
    def of(found: changes.Changes) -> "Changes":
        articles, feeds = Article.all_of(found.articles), Feed.all_of(found.feeds)
        return bind(Changes, found, articles=articles, feeds=feeds)
