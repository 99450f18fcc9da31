"""Tasks that wait, on no thread, for the host of their next request."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from fetcher.worker.pool import Fetch, Task
from models.database import Transaction
from models.jobs import hosts


def cross_host(waiting: Iterable[Task]) -> Counter[str]:
    """By host, how many fetches were sent there by a source on another host."""
    return Counter(t.host for t in waiting if isinstance(t, Fetch) and t.lease.host != t.host)


class Redirects:
    """These go before new work, but those from other hosts take turns with a host's own sources."""

    def __init__(self) -> None:
        self.next_due_at: datetime | None = None
        self._had_a_turn: set[str] = set()  # hosts where more from other hosts are waiting

    def resume(self, tx: Transaction, waiting: list[Task], room: int, token: int) -> list[Task]:
        """Those whose host is free, which they now hold. Only fetches need `room`."""
        busy = hosts.busy(tx, {task.host for task in waiting})
        giving_way = self._had_a_turn - busy.keys()
        busy |= dict.fromkeys(giving_way, tx.now)
        resumed: list[Task] = []
        for task in sorted(waiting, key=lambda task: task.waits_since):
            if task.host not in busy and (room > 0 or not isinstance(task, Fetch)):
                room -= isinstance(task, Fetch)
                task.host_token = token
                resumed.append(task)
                if tx.settings.host_spacing_seconds:
                    busy[task.host] = tx.now
        hosts.take(tx, {task.host for task in resumed}, token)
        left = set(waiting).difference(resumed)
        self._had_a_turn -= giving_way
        self._had_a_turn |= cross_host(resumed).keys() & cross_host(left).keys()
        self.next_due_at = min((busy.get(task.host, tx.now) for task in left), default=None)
        return resumed
