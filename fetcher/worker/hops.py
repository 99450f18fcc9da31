"""Jobs that wait, on no thread, for the host of their next request."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from fetcher.worker.pool import Job
from models.database import Transaction
from models.polling import hosts


def visitors(waiting: Iterable[Job]) -> Counter[str]:
    """By host, how many were sent there by a source on another host."""
    return Counter(job.host for job in waiting if job.lease and job.lease.host != job.host)


class Hops:
    """A hop goes before new work, but visitors take turns with a host's own sources."""

    def __init__(self) -> None:
        self.next_chance: datetime | None = None
        self._visited: set[str] = set()  # by the last request, with more visitors waiting

    def resume(self, tx: Transaction, waiting: list[Job], room: int, token: int) -> list[Job]:
        """Those whose host is free, which they now hold."""
        wanted = {job.host for job in waiting}
        busy = hosts.busy(tx, wanted)
        giving_way = self._visited - busy.keys()
        busy |= dict.fromkeys(giving_way, tx.now)
        resumed: list[Job] = []
        for job in sorted(waiting, key=lambda job: job.waits_since):
            if job.host not in busy and len(resumed) < room:
                job.host_token = token
                resumed.append(job)
                if tx.settings.host_spacing_seconds:
                    busy[job.host] = tx.now
        hosts.take(tx, {job.host for job in resumed}, token)
        left = set(waiting).difference(resumed)
        self._visited -= giving_way
        self._visited |= visitors(resumed).keys() & visitors(left).keys()
        self.next_chance = min((busy.get(job.host, tx.now) for job in left), default=None)
        return resumed
