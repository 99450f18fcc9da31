"""Where feeds are parsed: in the worker's process, or in the pool while there is much to read."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from fetcher import children

T = TypeVar("T")
# Starting a process costs about as much as reading a burst.
BURST_BYTES, STEADY_BYTES_A_SECOND = 1_500_000, 200_000
HUGE_BYTES = 8 * 2**20  # after which a process is replaced, to give its memory back
# More threads than this would only fight over the GIL, each with a tree in memory.
parsing_turn = threading.Semaphore(2)


def run_apart(
    function: Callable[..., T], body: bytes, *rest: object, lane: children.Lane | None = None
) -> T:
    """Call `function(body, *rest)` in a child, whose limits bound what a user's selectors cost."""
    name = f"{function.__module__}:{function.__name__}"
    result: T = children.call(
        lane or children.LISTS, name, body, *rest, is_last=len(body) > HUGE_BYTES
    )
    return result


class Parsers:
    def __init__(self, processes: int) -> None:
        self._lane = replace(children.FEEDS, processes=processes)
        self._lock = threading.Lock()
        self._recent_bytes, self._counted_at = 0.0, time.monotonic()

    def run(self, function: Callable[..., T], body: bytes, *rest: object) -> T:
        """Call `function(body, *rest)`, which is pure. Raises `Died` if it ends its process."""
        if not (self._lane.processes and self._is_much(len(body))):
            with parsing_turn:
                return function(body, *rest)
        return run_apart(function, body, *rest, lane=self._lane)

    def close(self) -> None:
        children.close(self._lane)

    def _is_much(self, size: int) -> bool:
        with self._lock:
            now = time.monotonic()
            left = self._recent_bytes - (now - self._counted_at) * STEADY_BYTES_A_SECOND
            self._recent_bytes, self._counted_at = min(max(left, 0) + size, 2 * BURST_BYTES), now
            return self._recent_bytes > BURST_BYTES
