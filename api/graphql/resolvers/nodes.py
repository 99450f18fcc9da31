from collections.abc import Sequence

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Context, Info
from api.graphql.types.accounts import User
from api.graphql.types.folders import Folder
from api.graphql.types.node import Node, read_node_id
from api.graphql.types.reading import Article, Feed
from api.graphql.types.views import Tag, View
from api.graphql.types.webhooks import Webhook
from models.accounts import users
from models.base.errors import Forbidden
from models.base.inputs import row_id
from models.features.views import views
from models.features.webhooks import webhooks
from models.library.feeds import feeds, folders
from models.library.lists import articles
from models.library.marks import tags


def _visible(context: Context, kind: str, key: str) -> Sequence[Node]:
    """List objects of a type that the caller may see, including any that has this key."""
    db, user = context.db, context.user
    match kind:
        case "Article":
            return Article.all_of(articles.with_ids(db, user.id, [row_id(key)]))
        case "Feed":
            return Feed.all_of(feeds.with_ids(db, user.id, [row_id(key)]))
        case "Folder":
            nested = key.startswith("1")
            return Folder.all_of(folders.listed(db, user.id, nested=nested), nested)
        case "Tag":
            return [bind(Tag, row) for row in tags.listed(db, user.id)]
        case "View":
            return [View.of(row) for row in views.listed(db, user.id)]
        case "Webhook":
            return [Webhook.of(row) for row in webhooks.listed(db, user.id)]
        case "User":
            try:
                return [User.of(users.with_id(context.admins_db, row_id(key)) or user)]
            except Forbidden:
                return [User.of(user)]
    return []


@strawberry.type
class Queries:
    @field(description="Null unless you may see it.")
    def node(self, info: Info, node_id: ID) -> Node | None:
        kind, key = read_node_id(node_id)
        return next((node for node in _visible(info.context, kind, key) if node.key() == key), None)
