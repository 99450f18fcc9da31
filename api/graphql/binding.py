"""From the records of `models` to GraphQL objects."""

from collections.abc import Callable
from typing import Any, TypeVar

from models.database.backend import field_names

T = TypeVar("T")


def bind(kind: Callable[..., T], row: object, /, **given: Any) -> T:
    """Each field that is not `given` is the row's attribute of the same name."""
    same = {name: getattr(row, name) for name in field_names(kind) if name not in given}
    return kind(**same, **given)
