import strawberry
from strawberry import field

from api.graphql.cost import priced


@strawberry.type(description="A row of an OPML document that was not imported, or not whole.")
class RejectedFeed:
    url: str
    reason: str


@strawberry.type(description="What `importOpml` did.")
class ImportResult:
    added: int
    existing: int = field(description="Already followed. They take only settings that they lack.")
    rejected: list[RejectedFeed] = field(metadata=priced(length=1))  # in the import's flat price
    left_behind: list[RejectedFeed] = field(
        description="Settings and filters that followed feeds did not get.",
        metadata=priced(length=1),
    )
