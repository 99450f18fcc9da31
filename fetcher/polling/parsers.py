"""Where feeds are parsed: in the worker's own process, or in others while there is much to read."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, LifoQueue
from typing import TypeVar

from fetcher.child import Child

T = TypeVar("T")
# Starting a process costs about as much as reading a burst.
BURST_BYTES, STEADY_BYTES_A_SECOND = 1_500_000, 200_000
HUGE_BYTES = 8 * 2**20  # after which a process is replaced, to give its memory back
LONGEST_SECONDS = 120  # of a processor
# More threads than this would only fight over the GIL, each with a tree in memory.
parsing_turn = threading.Semaphore(2)


class Parsers:
    def __init__(self, processes: int) -> None:
        self._children = [Child(idle_seconds=30, niceness=5) for _ in range(processes)]
        self._free = LifoQueue[Child]()  # so that those that are not needed stay idle
        for child in self._children:
            self._free.put(child)
        self._lock = threading.Lock()
        self._recent_bytes, self._counted_at = 0.0, time.monotonic()

    def run(self, function: Callable[..., T], body: bytes, *rest: object) -> T:
        """`function(body, *rest)`, which is pure. Raises `Died` if it ends its process."""
        if not (self._children and self._is_much(len(body))):
            with parsing_turn:
                return function(body, *rest)
        child, name = self._free.get(), f"{function.__module__}:{function.__name__}"
        try:
            result: T = child.call(name, body, *rest, cpu_seconds=LONGEST_SECONDS)
            return result
        finally:
            if len(body) > HUGE_BYTES:
                child.close()
            self._free.put(child)

    def close(self) -> None:
        """Ends the idle processes. A busy one ends when this one has."""
        idle = []
        with suppress(Empty):
            while True:
                idle.append(self._free.get_nowait())
        for child in idle:
            child.close()
            self._free.put(child)

    def _is_much(self, size: int) -> bool:
        with self._lock:
            now = time.monotonic()
            left = self._recent_bytes - (now - self._counted_at) * STEADY_BYTES_A_SECOND
            self._recent_bytes, self._counted_at = min(max(left, 0) + size, 2 * BURST_BYTES), now
            return self._recent_bytes > BURST_BYTES
