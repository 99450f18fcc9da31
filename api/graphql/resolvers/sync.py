from typing import Annotated

import strawberry
from strawberry import ID, argument, field

from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.inputs import row_ids
from api.graphql.types.sync import Changes, NewWebhook, Webhook
from models.inputs import row_id
from models.reading.selection import MAX_IDS
from models.sync import changes, webhooks


@strawberry.type
class Queries:
    @field(
        description="What changed since a cursor, for clients that keep a copy. Without one: no"
        " changes, and the cursor of now. One that is too old is RESYNC_REQUIRED.",
        metadata=priced(longest=MAX_IDS, shared_by=2),
    )
    def changes(
        self,
        info: Info,
        after: Annotated[str | None, argument(description="The last answer's `cursor`.")] = None,
        first: Annotated[int, argument(description="At most this many: 1 to 1,000.")] = 500,
    ) -> Changes:
        return Changes.of(changes.since(info.context.db, info.context.user.id, after, first))

    @field(description="Oldest first.", metadata=priced(length=20))
    def webhooks(self, info: Info) -> list[Webhook]:
        return [Webhook.of(row) for row in webhooks.listed(info.context.db, info.context.user.id)]


@strawberry.type
class Mutations:
    @field(
        description="Posts the new articles of these feeds, or of all, to `url` as signed JSON. A"
        " new feed's backlog is not sent."
    )
    def add_webhook(self, info: Info, url: str, feed_ids: list[ID] | None = None) -> NewWebhook:
        secret, added = webhooks.add(info.context.db, info.context.user.id, url, row_ids(feed_ids))
        return NewWebhook(secret=secret, webhook=Webhook.of(added))

    @field(description="What it had yet to be sent is dropped.")
    def remove_webhook(self, info: Info, id: ID) -> bool:
        webhooks.remove(info.context.db, info.context.user.id, row_id(id))
        return True
