import strawberry
from strawberry import field

from api.graphql.cost import priced


@strawberry.type(description="A row of an OPML document that was not imported.")
class RejectedFeed:
    url: str
    reason: str


@strawberry.type(description="What `importOpml` did.")
class ImportResult:
    added: int
    existing: int = field(description="Already followed, and left as they were.")
    rejected: list[RejectedFeed] = field(metadata=priced(length=1))  # in the import's flat price
