"""From the records of `models` to GraphQL objects."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar

from models.database import field_names

T = TypeVar("T")


def bind(kind: Callable[..., T], row: object, /, **given: Any) -> T:
    """Build a GraphQL object from the `given` fields, and the rest from the row's attributes."""
    for name in _other_fields(kind, *given):
        given[name] = getattr(row, name)
    return kind(**given)


@cache
def _other_fields(kind: Callable[..., object], *given: str) -> list[str]:
    return [name for name in field_names(kind) if name not in given]
