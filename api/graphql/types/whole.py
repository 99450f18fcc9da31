"""What an article has beyond its feed's text."""

from functools import partial

import strawberry
from strawberry import field

from api.graphql.batch_loader import BatchLoader
from api.graphql.context import Info
from api.graphql.cost import priced
from models.database.tables.job import JobStatus
from models.features.full_text import full_text
from models.library.lists import articles

strawberry.enum(JobStatus, description="PENDING until the worker has done it.")
strawberry.enum(full_text.KeptStatus, description="Whether a star has its article's page.")


@strawberry.type(description="A file that comes with an article. It stays on its publisher's site.")
class Enclosure:
    url: str
    mime_type: str | None = field(description="As the feed gives it, or such as `image/*`.")
    size_bytes: float | None
    duration_seconds: int | None


@strawberry.type(description="The article as its web page has it.")
class FullText:
    status: JobStatus
    error: str | None = field(description="Why it FAILED.")
    row: strawberry.Private[articles.Article]
    loader: strawberry.Private[BatchLoader[articles.Article]]

    @field(description="Once READY. Sanitised, like `Article.html`.", metadata=priced(each=10))
    def html(self, info: Info) -> str | None:
        return self._column(info, "html")

    @field(description="The running text, without captions.", metadata=priced(each=10))
    def content(self, info: Info) -> str | None:
        return self._column(info, "content")

    def _column(self, info: Info, name: str) -> str | None:
        load = partial(full_text.column, info.context.db, name=name)
        return self.loader.load_body(("full text", name), self.row, load).get(self.row.id)
