"""A pool of threads that can shrink again after a burst.

The standard pool keeps its idle threads for ever, and glibc lets each hoard up to 240 KB of freed
memory. After a burst of hundreds of threads, that looks like a leak.
"""

from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial


class Threads:
    """For one thread to hand work to."""

    def __init__(self, most: int, name: str) -> None:
        self._new_pool = partial(ThreadPoolExecutor, most, name)
        self._pool = self._new_pool()

    def submit(self, work: Callable[..., object], *arguments: object) -> Future[object]:
        return self._pool.submit(work, *arguments)

    def shrink(self) -> None:
        """End the idle threads now, and the others once their work is done."""
        retired, self._pool = self._pool, self._new_pool()
        retired.shutdown(wait=False)

    def shutdown(self, *, wait: bool) -> None:
        self._pool.shutdown(wait)
