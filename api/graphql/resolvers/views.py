"""Views and tags."""

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.reading import Article
from api.graphql.types.views import Tag
from models.articles import articles, tags
from models.articles.selection import MAX_IDS
from models.base.inputs import row_id


@strawberry.type
class Queries:
    @field(description="By name.", metadata=priced(length=100))
    def tags(self, info: Info) -> list[Tag]:
        return [bind(Tag, row) for row in tags.listed(info.context.db, info.context.user.id)]


@strawberry.type
class Mutations:
    @field(
        description="At most 1,000 ids; unknown ones are passed over. Tags match in any case, and"
        " an article can have 50. Returns the articles as they now are.",
        metadata=priced(length_of="ids", longest=MAX_IDS),
    )
    def tag_articles(
        self,
        info: Info,
        ids: list[ID],
        add: list[str] | None = None,
        remove: list[str] | None = None,
    ) -> list[Article]:
        db, user_id, wanted = info.context.db, info.context.user.id, [row_id(one) for one in ids]
        # An article whose feed is gone leaves the user's sight with its last tag.
        before = None if add else articles.with_ids(db, user_id, wanted)
        tags.change(db, user_id, wanted, add or (), remove or ())
        return Article.all_of(articles.with_ids(db, user_id, wanted) if before is None else before)

    @field(description="If a tag called `to` exists, the two are merged.")
    def rename_tag(self, info: Info, name: str, to: str) -> Tag:
        return bind(Tag, tags.rename(info.context.db, info.context.user.id, name, to))

    @field(description="Takes it off every article.")
    def remove_tag(self, info: Info, name: str) -> bool:
        tags.remove(info.context.db, info.context.user.id, name)
        return True
