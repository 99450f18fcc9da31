from datetime import datetime

import strawberry
from strawberry import ID, UNSET, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.types.fetching import Problem
from api.graphql.types.node import Node
from models.base import urls
from models.features.webhooks import webhooks
from models.features.webhooks.addresses import Receiver
from models.features.webhooks.tables import Trigger as Trigger

strawberry.enum(Trigger, description="What makes a webhook send.")


@strawberry.type(description="An address that articles and digests are sent on to.")
class Webhook(Node):
    id: ID
    name: str | None
    address: strawberry.Private[str]
    gets_json: bool = field(description="Else it gets messages for people, or links to save.")
    triggers: list[Trigger] = field(description="With none, it sends only for `sendArticle`.")
    feed_ids: list[ID] | None = field(description="Null is every feed.")
    view_id: ID | None = field(description="Only what this view matches is posted.")
    enabled: bool = field(description="A receiver that answers 410 turns it off.")
    is_testing: bool = field(description="A post of `testWebhook` has yet to be answered.")
    last_delivered_at: datetime | None
    last_error: str | None = field(
        description="Why the last try failed, or that it has lost its feeds or its view."
    )
    problem: Problem | None = field(description="`lastError`, in its parts.")

    @field(description="With `***` for its secrets, and to a READ token for its path and query.")
    def url(self, info: Info) -> str:
        if info.context.signed_in.sees_passwords or not self.gets_json:
            return self.address
        return f"{urls.origin_of(self.address)}/{urls.MASK}"  # often all that it takes to post

    @staticmethod
    def of(row: webhooks.Webhook) -> "Webhook":
        problem = Problem.read(row.last_error)
        return bind(
            Webhook,
            row,
            address=row.url,
            problem=problem,
            last_error=problem and problem.message,
            gets_json=row.receiver is Receiver.PROGRAM,
        )


@strawberry.input(description="An absent field stays as it is.")
class UpdateWebhookInput:
    url: str | None = field(
        default=None, description="`***` keeps the password, on the same server."
    )
    name: str | None = UNSET
    triggers: list[Trigger] | None = None
    feed_ids: list[ID] | None = field(default=UNSET, description="Null is every feed.")
    view_id: ID | None = field(default=UNSET, description="Null is every article.")
    enabled: bool | None = field(default=None, description="Turning it off drops what is waiting.")


@strawberry.type(description="The signing secret is shown this once.")
class NewWebhook:
    secret: str = field(description="Give it to a Standard Webhooks library to verify each post.")
    webhook: Webhook
