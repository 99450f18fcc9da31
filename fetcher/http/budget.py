"""One memory budget for all the bodies in flight, from their first byte until they are stored."""

import threading

FREE_BYTES = 256 * 1024  # of each body, so that ordinary feeds never wait behind huge ones


class Budget:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.used = 0
        # One body at a time may overdraw, or half-read bodies could wait on each other for ever.
        self.overdrawn_by: Share | None = None
        self.changed = threading.Condition()


class Share:
    """What one flow holds of the budget."""

    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._held = 0

    def grow_to(self, size: int, wait: float = 0) -> bool:
        budget, more = self._budget, size - FREE_BYTES - self._held
        if more <= 0:
            return True
        with budget.changed:
            if not budget.changed.wait_for(
                lambda: budget.used + more <= budget.limit or budget.overdrawn_by in (None, self),
                wait,
            ):
                return False
            if budget.used + more > budget.limit:
                budget.overdrawn_by = self
            budget.used += more
            self._held += more
            return True

    def release(self) -> None:
        budget = self._budget
        if self._held:
            with budget.changed:
                budget.used -= self._held
                self._held = 0
                if budget.overdrawn_by is self:
                    budget.overdrawn_by = None
                budget.changed.notify_all()
