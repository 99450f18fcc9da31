from collections.abc import Callable, Sequence
from datetime import datetime
from functools import wraps
from inspect import signature
from itertools import chain
from typing import Annotated, Any, Generic, TypeVar

import strawberry
from strawberry import argument, field

from api.graphql.cost import priced
from models.base.paging import Page, Window

Node = TypeVar("Node")
First = Annotated[int, argument(description="How many to return: 1 to 200.")]
PageSize = Annotated[int | None, argument(description="How many to return: 1 to 200.")]
After = Annotated[str | None, argument(description="The `endCursor` of the page before.")]
Last = Annotated[int | None, argument(description="So many from the end. `first` is then ignored.")]
Before = Annotated[str | None, argument(description="The `startCursor` of the page after.")]
USUAL_SIZE = 20


def window(
    first: PageSize = USUAL_SIZE,
    after: After = None,
    last: Last = None,
    before: Before = None,
    in_usual_order: bool = True,
) -> Window:
    if last is None:
        return Window(USUAL_SIZE if first is None else first, after, in_usual_order, before)
    return Window(last, after, in_usual_order, before, from_end=True)


def paged(resolver: Callable[..., Node]) -> Callable[..., Node]:
    """Give a field the four arguments of a page, which its resolver gets as `part: Window`."""
    *four, _ = signature(window).parameters.values()

    @wraps(resolver)
    def with_window(self: object, **arguments: Any) -> Node:
        part = window(*(arguments.pop(parameter.name) for parameter in four))
        return resolver(self, part=part, **arguments)

    own = signature(resolver)
    shown = chain(*(four if name == "part" else [p] for name, p in own.parameters.items()))
    parameters = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in shown]
    vars(with_window)["__signature__"] = own.replace(parameters=parameters)
    return with_window


@strawberry.type(description="Where a page starts and ends.")
class PageInfo:
    has_next_page: bool = field(description="With `last`: whether `before` was given.")
    has_previous_page: bool = field(description="With `first`: whether `after` was given.")
    start_cursor: str | None = field(
        description="Pass it as `before` for the previous page. Null on an empty page."
    )
    end_cursor: str | None = field(
        description="Pass it as `after` for the next page. Null on an empty page."
    )
    stopped_at: datetime | None = field(
        description="Set if a list with a pattern stopped before the page was full: the timeline"
        " date that it reached. The cursor on that side then goes on from there, even on an empty"
        " page."
    )


@strawberry.type(description="One entry of a page, with its place in the list.")
class Edge(Generic[Node]):
    cursor: str = field(description="Pass it as `after` to go on from this entry.")
    node: Node


@strawberry.type(description="A page of a list. Entries that come and go shift no other page.")
class Connection(Generic[Node]):
    nodes: Sequence[Node] = field(description="The page's entries.", metadata=priced(length=1))
    page: strawberry.Private[Page[Any]]
    count: strawberry.Private[Callable[[], int]]

    @staticmethod
    def of(page: Page[Any], nodes: Sequence[Node]) -> "Connection[Node]":
        assert page.count, "the page has to know how to count its list"
        return Connection(nodes=nodes, page=page, count=page.count)

    @field(description="The same entries, each with a cursor.", metadata=priced(length=1))
    def edges(self) -> list[Edge[Node]]:
        pairs = zip(self.page.rows, self.nodes, strict=True)
        return [Edge(cursor=self.page.cursor_of(row), node=node) for row, node in pairs]

    @field
    def page_info(self) -> PageInfo:
        page = self.page
        start, end = (page.cursor_of(page.rows[n]) if page.rows else None for n in (0, -1))
        if stop := page.stop:
            start, end = (stop.cursor, end) if stop.is_start else (start, stop.cursor)
        return PageInfo(
            has_next_page=page.has_next,
            has_previous_page=page.has_previous,
            start_cursor=start,
            end_cursor=end,
            stopped_at=stop.at if stop else None,
        )

    @field(
        description="Entries on all pages. Counted only when asked for.", metadata=priced(flat=500)
    )
    def total_count(self) -> int:
        return self.count()
