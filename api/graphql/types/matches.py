"""Where a query's words stand in an article, for a list of search results."""

import time
from collections.abc import Sequence
from functools import partial

import strawberry
from strawberry import field

from api.graphql.batch_loader import BatchLoader
from api.graphql.context import Context
from models.features.full_text import full_text
from models.library.lists import articles
from models.library.lists.details import Details
from models.search import parsing
from models.search.excerpts import Marker

MOST_SECONDS = 1  # of processor time in one request; later articles get no excerpt


@strawberry.type(
    description="In each list, plain pieces and matches take turns, starting with a plain piece."
)
class Matches:
    headline: list[str] = field(description="The whole of `Article.headline`.")
    excerpt: list[str] = field(
        description="About 240 characters around the first match in the text. Empty if its first"
        " 100,000 characters have none, or once a request has spent a second on excerpts."
    )


def matches_in(
    context: Context,
    row: articles.Article,
    loader: BatchLoader[articles.Article],
    query: str,
    language: str | None,
) -> Matches:
    def markers(_: Sequence[articles.Article]) -> tuple[Marker, Marker]:
        tree = parsing.parse(query, language)
        return Marker(tree, "title"), Marker(tree)

    def excerpt() -> list[str]:
        own = loader.load_body("texts", row, partial(Details, context.db))
        of_pages = partial(full_text.column, context.db, name="content")
        return (
            in_text.excerpt(own.column("content").get(row.id) or "")
            or in_text.excerpt(loader.load_body("page texts", row, of_pages).get(row.id) or "")
            or in_text.excerpt(own.column("description").get(row.id) or "")
        )

    in_title, in_text = loader.load(("markers", query, language), markers)
    headline = loader.load("details", partial(Details, context.db)).headline(row)
    if context.matching_seconds > MOST_SECONDS:
        return Matches(headline=[headline], excerpt=[])
    started = time.thread_time()
    found = Matches(headline=in_title.marked(headline), excerpt=excerpt())
    context.matching_seconds += time.thread_time() - started
    return found
