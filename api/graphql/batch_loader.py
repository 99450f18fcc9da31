"""Batching. Strawberry's DataLoader needs an event loop; this needs none."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Generic, Self, TypeVar, cast

from api.graphql.binding import bind

R = TypeVar("R")
T = TypeVar("T")

BODIES_AT_ONCE = 50


class BatchLoader(Generic[R]):
    """The rows of one list. The first to be asked for a nested field loads it for them all."""

    def __init__(self, rows: Sequence[R]) -> None:
        self._rows = rows
        self._loaded: dict[Hashable, Any] = {}

    def load(self, key: Hashable, for_all: Callable[[Sequence[R]], T]) -> T:
        if key not in self._loaded:
            self._loaded[key] = for_all(self._rows)
        return cast(T, self._loaded[key])

    def load_body(self, key: Hashable, row: R, for_some: Callable[[Sequence[R]], T]) -> T:
        """Load for only the row's part of the list, so that too large a reply ends early."""
        places = self.load("places", lambda rows: {id(row): n for n, row in enumerate(rows)})
        start = places[id(row)] // BODIES_AT_ONCE * BODIES_AT_ONCE
        return self.load((key, start), lambda rows: for_some(rows[start : start + BODIES_AT_ONCE]))


class Batched:
    """A GraphQL type whose objects share a `loader` with the others of their list."""

    @classmethod
    def all_of(cls, rows: Sequence[object]) -> list[Self]:
        loader = BatchLoader(rows)
        return [bind(cls, row, loader=loader) for row in rows]

    @classmethod
    def of(cls, row: object) -> Self:
        return cls.all_of([row])[0]
