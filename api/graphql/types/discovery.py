from datetime import datetime
from typing import Any

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.cost import priced
from api.graphql.types.fetching import FetchError
from api.graphql.types.reading import Feed
from api.graphql.types.selectors import FeedKind, Selectors
from models.accounts.tokens import Caller
from models.database.tables.job import JobStatus
from models.database.tables.source import FetchErrorCode
from models.features.discoveries import discoveries


@strawberry.type(description="An item of a candidate, as it would become an article.")
class PreviewItem:
    title: str = field(description="Or the first words of an item that has none.")
    link: str | None
    date: datetime | None
    excerpt: str
    image_url: str | None

    @staticmethod
    def of(item: dict[str, Any]) -> "PreviewItem":
        date: Any = item["date"] and datetime.fromisoformat(item["date"])
        return PreviewItem(**{**item, "date": date})


@strawberry.type(description="A feed or a list that `discover` has found.")
class Candidate:
    url: str = field(description="Give it to `addFeed`, with `kind` and `selectors`.")
    title: str
    kind: FeedKind
    selectors: Selectors | None
    feed: Feed | None = field(description="The caller's feed, if they follow this already.")
    latest_titles: list[str] = field(description="Up to three: the newest, or a list's first.")
    item_count: int
    items: list[PreviewItem] = field(description="Up to five.", metadata=priced(length=5))

    @staticmethod
    def of(found: discoveries.Candidate, caller: Caller) -> "Candidate":
        return bind(
            Candidate,
            found,
            url=caller.shown_url(found.url),
            kind=FeedKind[found.kind],
            selectors=Selectors.of(found.selectors),
            feed=found.feed and Feed.of(found.feed),
            latest_titles=[item["title"] for item in found.items[:3] if item["title"]],
            items=[PreviewItem.of(item) for item in found.items],
        )


@strawberry.type(description="A search for the feeds behind an address. It is kept for a day.")
class Discovery:
    id: ID
    status: JobStatus
    error: FetchError | None = field(description="Why it FAILED, as it does if there is no feed.")
    is_article: bool = field(description="The address is of one article, which `savePage` takes.")
    list_kind: FeedKind | None = field(
        description="PAGE or JSON, if the reply is one: the `kind` to try where it has no feed."
    )
    candidates: list[Candidate] = field(
        description="The main feed, or the best list, first.", metadata=priced(length=10)
    )

    @staticmethod
    def of(row: discoveries.Discovery, caller: Caller) -> "Discovery":
        error = row.error and FetchError.of(
            FetchErrorCode(row.error["code"]), row.error["message"], row.error["status"]
        )
        candidates = [Candidate.of(found, caller) for found in row.candidates]
        kind = FeedKind[row.list_kind] if row.list_kind else None
        return bind(Discovery, row, error=error or None, candidates=candidates, list_kind=kind)
