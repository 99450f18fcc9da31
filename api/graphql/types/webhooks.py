from datetime import datetime

import strawberry
from strawberry import ID, UNSET, field

from api.graphql.binding import bind
from api.graphql.types.fetching import Problem
from api.graphql.types.node import Node
from models.features.webhooks import webhooks


@strawberry.type(description="An address that new articles are posted to.")
class Webhook(Node):
    id: ID
    url: str = field(description="With `***` for its password.")
    feed_ids: list[ID] | None = field(description="Null is every feed.")
    view_id: ID | None = field(description="Only what this view matches is posted.")
    enabled: bool = field(description="A receiver that answers 410 turns it off.")
    is_testing: bool = field(description="A post of `testWebhook` has yet to be answered.")
    last_delivered_at: datetime | None
    last_error: str | None = field(
        description="Why the last try failed, or that it has no feed left. Null after a success."
    )
    problem: Problem | None = field(description="`lastError`, in its parts.")

    @staticmethod
    def of(row: webhooks.Webhook) -> "Webhook":
        problem = Problem.read(row.last_error)
        return bind(Webhook, row, problem=problem, last_error=problem and problem.message)


@strawberry.input(description="An absent field stays as it is.")
class UpdateWebhookInput:
    url: str | None = field(
        default=None, description="`***` keeps the password, on the same server."
    )
    feed_ids: list[ID] | None = field(default=UNSET, description="Null is every feed.")
    view_id: ID | None = field(default=UNSET, description="Null is every article.")
    enabled: bool | None = field(default=None, description="Turning it off drops what is waiting.")


@strawberry.type(description="The signing secret is shown this once.")
class NewWebhook:
    secret: str = field(description="Give it to a Standard Webhooks library to verify each post.")
    webhook: Webhook
