from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

import strawberry

from api.graphql.cost import priced
from models.base.paging import Page

Node = TypeVar("Node")
First = Annotated[int, strawberry.argument(description="How many to return: 1 to 200.")]
After = Annotated[
    str | None, strawberry.argument(description="The `endCursor` of the page before.")
]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool
    end_cursor: str | None = strawberry.field(
        description="Pass it as `after` for the next page. Null on an empty page."
    )


@strawberry.type(description="One entry of a page, with its place in the list.")
class Edge(Generic[Node]):
    cursor: str = strawberry.field(description="Pass it as `after` to go on from this entry.")
    node: Node


@strawberry.type(description="A page of a list. Entries that come and go shift no other page.")
class Connection(Generic[Node]):
    nodes: Sequence[Node] = strawberry.field(
        description="The page's entries.", metadata=priced(length=1)
    )
    page: strawberry.Private[Page[Any]]
    count: strawberry.Private[Callable[[], int]]

    @strawberry.field(
        description="The same entries, each with a cursor.", metadata=priced(length=1)
    )
    def edges(self) -> list[Edge[Node]]:
        pairs = zip(self.page.rows, self.nodes, strict=True)
        return [Edge(cursor=self.page.cursor_of(row), node=node) for row, node in pairs]

    @strawberry.field
    def page_info(self) -> PageInfo:
        last = self.page.cursor_of(self.page.rows[-1]) if self.nodes else None
        return PageInfo(has_next_page=self.page.has_next, end_cursor=last)

    @strawberry.field(
        description="Entries on all pages. Counted only when asked for.", metadata=priced(flat=500)
    )
    def total_count(self) -> int:
        return self.count()
