import strawberry
from strawberry import ID, UNSET, field

from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.inputs import optional_id, row_ids
from api.graphql.types.webhooks import NewWebhook, Trigger, UpdateWebhookInput, Webhook
from models.base.inputs import KEEP, row_id
from models.features.webhooks import webhooks


@strawberry.type
class Queries:
    @field(description="Oldest first.", metadata=priced(length=20))
    def webhooks(self, info: Info) -> list[Webhook]:
        return [Webhook.of(row) for row in webhooks.listed(info.context.db, info.context.user.id)]


@strawberry.type
class Mutations:
    @field(
        description="Sends articles of these feeds, or of all, to `url`; by default as they arrive."
        " A new feed's backlog is not sent. With `viewId`, only what that view matches is."
    )
    def add_webhook(
        self,
        info: Info,
        url: str,
        feed_ids: list[ID] | None = None,
        view_id: ID | None = None,
        triggers: list[Trigger] | None = None,
        name: str | None = None,
    ) -> NewWebhook:
        db, user_id = info.context.db, info.context.user.id
        secret, added = webhooks.add(
            db, user_id, url, row_ids(feed_ids), optional_id(view_id), triggers, name
        )
        return NewWebhook(secret=secret, webhook=Webhook.of(added))

    @field(description="What is waiting goes to a new URL at once.")
    def update_webhook(self, info: Info, id: ID, input: UpdateWebhookInput) -> Webhook:
        db, user_id = info.context.db, info.context.user.id
        feed_ids = KEEP if input.feed_ids is UNSET else row_ids(input.feed_ids)
        view_id = KEEP if input.view_id is UNSET else optional_id(input.view_id)
        name = KEEP if input.name is UNSET else input.name
        changed = webhooks.change(
            db,
            user_id,
            row_id(id),
            input.url,
            feed_ids,
            input.enabled,
            view_id,
            input.triggers,
            name,
        )
        return Webhook.of(changed)

    @field(
        description="Queues one test: a signed post of the type `webhook.test`, a message, or a"
        " check of the login. Once `isTesting` is false again, `lastError` has the result."
    )
    def test_webhook(self, info: Info, id: ID) -> Webhook:
        return Webhook.of(webhooks.test(info.context.db, info.context.user.id, row_id(id)))

    @field(description="Sends one article now, whatever the webhook's triggers.")
    def send_article(self, info: Info, article_id: ID, webhook_id: ID) -> bool:
        webhooks.send(info.context.db, info.context.user.id, row_id(webhook_id), row_id(article_id))
        return True

    @field(description="What it had yet to be sent is dropped.")
    def remove_webhook(self, info: Info, id: ID) -> bool:
        webhooks.remove(info.context.db, info.context.user.id, row_id(id))
        return True
