from collections.abc import Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")


def batched(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Cut a sequence into parts of this size. Only the last may be shorter."""
    return (items[start : start + size] for start in range(0, len(items), size))
