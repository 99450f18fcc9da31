from collections.abc import Iterable
from datetime import datetime

import strawberry
from strawberry import ID, field

from api.graphql.cost import STATEMENT, priced
from api.graphql.types.reading import Article, Feed
from models.sync import changes, webhooks


def _ids(numbers: Iterable[int]) -> list[ID]:
    return [ID(str(number)) for number in numbers]


@strawberry.type(description="Each thing is given as it is now, so applying it twice does no harm.")
class Changes:
    articles: list[Article] = field(
        description="Added, edited or marked.", metadata=priced(flat=STATEMENT, length=1)
    )
    removed_article_ids: list[ID] = field(description="Pruned, or gone with their feed.")
    feeds: list[Feed] = field(
        description="Added, or changed in settings, address, title or status; not merely fetched"
        " or read. A client lists a new feed's older articles itself.",
        metadata=priced(flat=STATEMENT, length=1),
    )
    removed_feed_ids: list[ID]
    cursor: str = field(description="Keep it, and pass it as `after` next time.")
    has_more: bool = field(description="Whether to ask again at once.")

    @staticmethod
    def of(found: changes.Changes) -> "Changes":
        return Changes(
            articles=Article.all_of(found.articles),
            removed_article_ids=_ids(found.removed_article_ids),
            feeds=Feed.all_of(found.feeds),
            removed_feed_ids=_ids(found.removed_feed_ids),
            cursor=found.cursor,
            has_more=found.has_more,
        )


@strawberry.type(description="An address that new articles are posted to.")
class Webhook:
    id: ID
    url: str
    feed_ids: list[ID] | None = field(description="Null is every feed.")
    last_delivered_at: datetime | None
    last_error: str | None = field(description="Why the last try failed; null after a success.")

    @staticmethod
    def of(row: webhooks.Webhook) -> "Webhook":
        return Webhook(
            id=ID(str(row.id)),
            url=row.url,
            feed_ids=None if row.feed_ids is None else _ids(row.feed_ids),
            last_delivered_at=row.last_delivered_at,
            last_error=row.last_error,
        )


@strawberry.type(description="The signing secret is shown this once.")
class NewWebhook:
    secret: str = field(description="Give it to a Standard Webhooks library to verify each post.")
    webhook: Webhook
