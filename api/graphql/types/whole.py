"""What an article has beyond its feed's text."""

from functools import partial

import strawberry
from strawberry import ID, field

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


@strawberry.type(description="A picture that an article shows.")
class Picture:
    url: str = field(description="As the article has it.")
    status: JobStatus = field(description="PENDING also until `fetchPictures` asks for it.")
    src: str | None = field(
        description="Once READY: a path on this server, which needs your token or cookie. It is"
        " `url` itself if the operator has turned the cache off."
    )
    width: int | None
    height: int | None


@strawberry.input(description="A picture that a reader has come to, or soon will.")
class WantedPicture:
    article_id: ID
    url: str | None = field(default=None, description="Null stands for the article's first three.")
    is_awaited: bool = field(default=True, description="Else it waits for its host's spacing.")
