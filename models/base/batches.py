"""Cutting a collection into parts: by size, or by key."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

T = TypeVar("T")


def batched(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Cut a sequence into parts of this size. Only the last may be shorter."""
    return (items[start : start + size] for start in range(0, len(items), size))


def grouped(pairs: Iterable[Sequence[Any]]) -> dict[Any, list[Any]]:
    """Gather pairs of a key and a value into each key's values. Any other key has none."""
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return groups
