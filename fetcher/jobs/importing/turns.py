"""A worker's imports take turns, so none waits long, and together they cost what one does."""

import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

TURN_SECONDS = 0.5
# After a turn, the imports rest this many times as long as the worker's other threads computed.
REST_FACTOR = 10


class Turns:
    """A lock that is handed on in the order in which it was asked for."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._line = deque[int]()  # of threads; the first has the turn
        self._began = self._others_before = 0.0

    @contextmanager
    def taking(self, on_new_turn: Callable[[], object]) -> Iterator[Callable[[], None]]:
        """Wait for a turn. Gives a function to call often, which passes on a turn that is over."""

        def pause() -> None:
            if (lasted := time.monotonic() - self._began) >= TURN_SECONDS:
                others = _seconds_of_other_threads() - self._others_before
                time.sleep(max(0, min(lasted, REST_FACTOR * others)))
                self._leave()
                self._enter()
                on_new_turn()

        self._enter()
        try:
            on_new_turn()
            yield pause
        finally:
            self._leave()

    def _enter(self) -> None:
        with self._changed:
            self._line.append(threading.get_ident())
            self._changed.wait_for(lambda: self._line[0] == threading.get_ident())
        self._began, self._others_before = time.monotonic(), _seconds_of_other_threads()

    def _leave(self) -> None:
        with self._changed:
            self._line.popleft()
            self._changed.notify_all()


def _seconds_of_other_threads() -> float:
    return time.process_time() - time.thread_time()
