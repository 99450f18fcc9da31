import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.cost import priced
from api.graphql.types.fetching import FetchError
from api.graphql.types.reading import Feed
from models.accounts.tokens import Caller
from models.database.tables.job import JobStatus
from models.database.tables.source import FetchErrorCode
from models.features.discoveries import discoveries


@strawberry.type(description="A feed that `discover` has found.")
class Candidate:
    url: str = field(description="Give it to `addFeed`.")
    title: str
    feed: Feed | None = field(description="The caller's feed, if they follow this already.")
    latest_titles: list[str] = field(description="Up to three, newest first.")


@strawberry.type(description="A search for the feeds behind an address. It is kept for a day.")
class Discovery:
    id: ID
    status: JobStatus
    error: FetchError | None = field(description="Why it FAILED, as it does if there is no feed.")
    candidates: list[Candidate] = field(
        description="The main feed first.", metadata=priced(length=10)
    )

    @staticmethod
    def of(row: discoveries.Discovery, caller: Caller) -> "Discovery":
        error = row.error and FetchError.of(
            FetchErrorCode(row.error["code"]), row.error["message"], row.error["status"]
        )
        candidates = [
            bind(
                Candidate,
                found,
                url=caller.shown_url(found.url),
                feed=found.feed and Feed.of(found.feed),
            )
            for found in row.candidates
        ]
        return bind(Discovery, row, error=error or None, candidates=candidates)
