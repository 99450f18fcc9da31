from collections.abc import Sequence
from functools import partial
from typing import Annotated

import strawberry
from strawberry import ID, field

from api.graphql.batch_loader import Batched, BatchLoader
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.node import Node
from models.features.views import views
from models.library.lists import unread_counts
from models.search.terms import tag_key

Fold = Annotated[bool | None, strawberry.argument(description="Counts each story once.")]
QUERY = "In the query language; see `ArticleFilter.query`."


@strawberry.type(description="A feed, folder or tag that a view's query names.")
class NameInView:
    kind: str = field(description="`feed`, `folder` or `tag`.")
    name: str
    is_missing: bool = field(description="You have no such feed or folder, so it matches nothing.")


@strawberry.type(
    description="A named query. Its actions, if it has any, apply to each article that arrives and"
    " matches."
)
class View(Node, Batched):
    id: ID
    name: str
    query: str = field(description=QUERY)
    mark_read: bool
    star: bool
    add_tags: list[str]
    public_name: strawberry.Private[str | None]
    loader: strawberry.Private[BatchLoader[views.View]]

    @field(description="Null unless it is published. Add .atom, .rss or .json.")
    def public_url(self, info: Info) -> str | None:
        return self.public_name and f"{info.context.site}public/{self.public_name}"

    @field(description="Why its public address answers with an error, while it does.")
    def publishing_problem(self, info: Info) -> str | None:
        problems = self.loader.load("problems", partial(views.publishing_problems, info.context.db))
        return problems.get(int(self.id))

    @field(description="In the order of its query.", metadata=priced(length=3))
    def names(self, info: Info) -> list[NameInView]:
        used = self.loader.load("names", partial(views.names_used, info.context.db))[int(self.id)]
        return [NameInView(kind=t.kind, name=t.name, is_missing=lacks) for t, lacks in used.items()]

    @field(
        description="Of what it matches in the feeds that you follow.", metadata=priced(flat=2000)
    )
    def unread_count(self, info: Info, fold: Fold = None) -> int:
        count = self._count(info)
        return count.stories if fold else count.articles

    @field(
        description="Whether `unreadCount` may be too low, because the query has a pattern and"
        " selects so many unread articles that only the newest were tried.",
        metadata=priced(flat=2000),
    )
    def is_count_partial(self, info: Info) -> bool:
        return self._count(info).is_partial

    def _count(self, info: Info) -> unread_counts.Count:
        def for_all(rows: Sequence[views.View]) -> dict[int, unread_counts.Count]:
            db, user_id = info.context.db, info.context.user.id
            counts = unread_counts.of_queries(db, user_id, [row.meaning for row in rows])
            return {row.id: count for row, count in zip(rows, counts, strict=True)}

        return self.loader.load("unread", for_all)[int(self.id)]


@strawberry.input(description="The whole of a view.")
class ViewInput:
    name: str
    query: str = field(description=QUERY)
    mark_read: bool = field(default=False, description="Mutes what matches.")
    star: bool = False
    add_tags: list[str] = field(default_factory=list, description="At most 10.")


@strawberry.type(description="A name that some of your articles carry.")
class Tag(Node):
    name: str
    article_count: int

    def key(self) -> str:
        return tag_key(self.name)
