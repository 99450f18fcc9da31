"""The pause that a host gets after each request."""

from collections import Counter
from datetime import datetime, timedelta
from typing import NamedTuple

from fetcher.http import failures, headers
from fetcher.worker.pool import Answered
from models.base.settings import Settings
from models.database import Transaction
from models.jobs import hosts, pace
from models.jobs.pace import Pace

SHORTEST_SPACING = 0.2
LONGEST_PAUSE = 300
HEADROOM = 0.8  # of a host's time is planned for; the rest absorbs delays and retries
REDIRECT_WITHIN_SECONDS = 300
DEMAND_LIFE = timedelta(seconds=10)
MOST_LIVES = 60


class Demand(NamedTuple):
    rate: float  # requests a second
    at: datetime


class Exchange(NamedTuple):
    """A request that was sent, as far as it bears on its host's pace."""

    host: str
    at: datetime
    is_refused: bool  # by a 429 that does not say how long to wait
    is_served: bool


def spacing(configured: float, demand: float, request_seconds: float) -> float:
    """The pause after a request, at a host whose sources need `demand` requests a second."""
    if not demand:
        return configured
    return min(configured, max(SHORTEST_SPACING, HEADROOM / demand - request_seconds))


class Politeness:
    """Collects the hosts that requests have finished with, until the next claim writes them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._finished: list[tuple[str, int, datetime, float | None]] = []
        self._exchanges: list[Exchange] = []
        self._pauses: dict[str, datetime] = {}
        self._demand: dict[str, Demand] = {}
        self._next_sweep: datetime | None = None

    @property
    def has_changes(self) -> bool:
        return bool(self._finished or self._pauses)

    def note(self, answer: Answered) -> None:
        task, reply = answer.task, answer.reply
        is_throttled = bool(reply and failures.is_throttled(reply))
        asked = headers.retry_after(reply.headers, answer.at) if reply and is_throttled else None
        if self._settings.host_spacing_seconds:
            at, seconds = answer.at, answer.seconds
            if task.is_awaited and seconds is not None:
                pause = min(SHORTEST_SPACING, self._settings.host_spacing_seconds)
                at, seconds = at + timedelta(seconds=pause), None
            self._finished.append((task.host, task.host_token, at, seconds))
            if answer.seconds is not None:
                is_refused = bool(reply and reply.status == 429 and not asked)
                is_served = bool(reply and not reply.is_busy)
                self._exchanges.append(Exchange(task.host, answer.at, is_refused, is_served))
                if is_refused:
                    return  # the host's pace decides how long it rests
        if is_throttled:
            pause = min(asked or self._settings.retry_base_seconds, LONGEST_PAUSE)
            until = answer.at + timedelta(seconds=pause)
            self._pauses[task.host] = max(until, self._pauses.get(task.host, until))

    def write(self, tx: Transaction, redirects: Counter[str]) -> None:
        """`redirects` from other hosts wait for each host, and add to its demand."""
        self._learn_demand(tx)
        releases = []
        for host, token, at, seconds in self._finished:
            if seconds is not None:
                demand = self._demand[host].rate + redirects[host] / REDIRECT_WITHIN_SECONDS
                pause = spacing(self._settings.host_spacing_seconds, demand, seconds)
                at += timedelta(seconds=pause)
            releases.append(hosts.Release(host, token, at))
        self._keep_paces(tx, hosts.release(tx, releases))
        hosts.postpone(tx, self._pauses)

    def _keep_paces(self, tx: Transaction, stored: dict[str, Pace]) -> None:
        """Learn from the requests to hosts that have a pace or now need one, and rest them."""
        paces = dict[str, Pace | None](stored)
        for host, at, is_refused, is_served in self._exchanges:
            known = paces.get(host)
            if is_refused:
                paces[host] = pace.after_refusal(known, at)
            elif known:
                paces[host] = pace.after_reply(known, at) if is_served else known
            else:
                continue
            hosts.set_pace(tx, host, new := paces[host])
            if new:
                hosts.postpone(tx, {host: at + timedelta(seconds=new.pause)})

    def _learn_demand(self, tx: Transaction) -> None:
        """Look up each host's demand. A large host's is slow to add up, so it is kept longer."""
        if self._next_sweep is None or self._next_sweep <= tx.now:
            self._next_sweep = tx.now + DEMAND_LIFE
            self._demand = {
                host: known
                for host, known in self._demand.items()
                if tx.now - known.at < DEMAND_LIFE * min(known.rate, MOST_LIVES)
            }
        if unknown := {host for host, *_ in self._finished} - self._demand.keys():
            for host, rate in hosts.demand(tx, unknown).items():
                self._demand[host] = Demand(rate, tx.now)

    def committed(self) -> None:
        self._finished, self._exchanges, self._pauses = [], [], {}
