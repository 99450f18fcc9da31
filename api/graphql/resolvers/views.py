"""Views and tags."""

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.inputs import NamesFrom, checked_names
from api.graphql.types.reading import Article
from api.graphql.types.views import Tag, View, ViewInput
from models.base.inputs import MAX_IDS, row_id
from models.features.views import views
from models.library.lists import articles
from models.library.marks import tags


@strawberry.type
class Queries:
    @field(
        description="Oldest first, the order in which their actions apply.",
        metadata=priced(length=views.MAX_VIEWS),
    )
    def views(self, info: Info) -> list[View]:
        return View.all_of(views.listed(info.context.db, info.context.user.id))

    @field(description="Null unless it is yours.")
    def view(self, info: Info, id: ID) -> View | None:
        theirs = views.listed(info.context.db, info.context.user.id)
        return next((View.of(row) for row in theirs if row.id == row_id(id)), None)

    @field(description="By name.", metadata=priced(length=100))
    def tags(self, info: Info) -> list[Tag]:
        return [bind(Tag, row) for row in tags.listed(info.context.db, info.context.user.id)]


@strawberry.type
class Mutations:
    @field(description="Its actions apply to what arrives from now on; see `applyView`.")
    def create_view(
        self, info: Info, input: ViewInput, names_from: NamesFrom | None = None
    ) -> View:
        db, user_id, wanted = info.context.db, info.context.user.id, bind(views.Definition, input)
        return View.of(views.save(db, user_id, wanted, names_from=checked_names(names_from)))

    @field(description="Replaces every field. Marks that it has made stay.")
    def update_view(self, info: Info, id: ID, input: ViewInput) -> View:
        wanted = bind(views.Definition, input)
        return View.of(views.save(info.context.db, info.context.user.id, wanted, row_id(id)))

    @field(
        description="Lets anyone who has its `publicUrl` read the view as a feed. Unpublishing ends"
        " that address for good."
    )
    def publish_view(self, info: Info, id: ID, published: bool) -> View:
        return View.of(views.publish(info.context.db, info.context.user.id, row_id(id), published))

    @field(description="A webhook that it narrows is turned off.")
    def remove_view(self, info: Info, id: ID) -> bool:
        views.remove(info.context.db, info.context.user.id, row_id(id))
        return True

    @field(
        description="Applies its actions to the articles that are there already, and gives their"
        " number.",
        metadata=priced(flat=5000),
    )
    def apply_view(self, info: Info, id: ID) -> int:
        return views.apply(info.context.db, info.context.user.id, row_id(id))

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
        db, user_id, wanted = info.context.db, info.context.user.id, [row_id(id_) for id_ in ids]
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
