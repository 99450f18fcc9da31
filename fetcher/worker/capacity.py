"""How many sources to claim. A few are claimed ahead, so that no free slot waits for a claim."""

import time
from collections import Counter, deque

from fetcher.worker.pool import Stage

LOOK_AHEAD_SECONDS = 0.5


class Capacity:
    """`stages` counts the fetches that are under way."""

    def __init__(self, slots: int) -> None:
        self._slots = slots
        self._last_answers: deque[float] = deque(maxlen=slots // 4)
        # Twice the requests, so that a full set can be under way while the last is being read.
        self.threads = 2 * slots

    def note_answer(self) -> None:
        self._last_answers.append(time.monotonic())

    def room(self, stages: Counter[Stage]) -> int:
        """How many more sources to claim: some ahead, but only while slots turn over quickly."""
        ahead = sum(at > time.monotonic() - LOOK_AHEAD_SECONDS for at in self._last_answers)
        busy = stages.total() - stages[Stage.WAITING]
        return min(self._slots + ahead - stages[Stage.REQUESTING], self.threads - busy)

    def has_enough(self, stages: Counter[Stage]) -> bool:
        """Whether so many stand ready that a later claim, of more at once, is cheaper."""
        return stages[Stage.REQUESTING] > self._slots + self._slots // 8

    def may_wait(self, stages: Counter[Stage]) -> bool:
        """Whether a result should wait for others to share its commit."""
        more_will_come = stages[Stage.REQUESTING] + stages[Stage.READING] > 0
        return more_will_come and 2 * stages[Stage.RECORDING] < self._slots
