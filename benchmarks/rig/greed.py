"""The soak's user who takes all that the server allows, and one whose waits meanwhile are timed."""

import itertools
import json
import math
import socket
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import ExitStack, suppress
from statistics import median, quantiles

from benchmarks.rig.clients import surviving
from benchmarks.rig.processes import seconds
from benchmarks.rig.product import Api, ApiError
from benchmarks.rig.unruly import Timetable, UnrulyOrigin
from benchmarks.rig.visitors import archive
from fetcher.jobs.kind import STOPPED
from models.base.settings import Settings

SPELL = 30  # seconds of greed, and then as many of rest
MOST_STREAMS = Settings.model_fields["max_streams_per_user"].default
STREAMS, PARALLEL, SLOW, JOBS, IMPORTED = MOST_STREAMS + 10, 140, 6, 20, 2000
SLOW_HOSTS = 20
# The most seconds that the other user may wait beside greed, in nine cases of ten. Twice the wait
# between the spells is allowed on top, since the machine may be busy with other things.
LONGEST = {"a list": 2, "a mark": 2, "a saved page": 15}
HEAVY = "{ articles(first: 200) { totalCount nodes { html content } } }"
SEARCH = '{ articles(filter: {query: "/w.*z/ OR imported"}) { totalCount } }'
COUNT = "query($words: String) { articles(filter: {query: $words}) { totalCount } }"
ALLOWED_STATUSES = {"200", "429", "503", ""}  # none, if the server was killed or is not yet ready


def is_greedy(timetable: Timetable) -> bool:
    return timetable.elapsed % (2 * SPELL) < SPELL


def has_rested(timetable: Timetable) -> bool:
    """Tell whether the last spell's connections and threads have had time to end."""
    return timetable.elapsed % (2 * SPELL) > 1.5 * SPELL


class Glutton:
    """In each spell: an import, jobs on slow hosts, too many streams, and requests that come all
    at once, are sent slowly or are never read. The rate limit allows nearly all of them.
    """

    def __init__(self, port: int, token: str, timetable: Timetable) -> None:
        self._port, self._token, self._timetable = port, token, timetable
        self.api = Api(port, token)
        self._slow = [UnrulyOrigin(f"127.3.0.{n + 1}", timetable).url for n in range(SLOW_HOSTS)]
        self.statuses: Counter[str] = Counter()
        self.most_streams = 0
        self.imports, self._wrong = 0, 0  # that have ended
        self._is_taken = False  # whether the server has said so of the next one

    def take(self) -> None:
        for number in itertools.takewhile(lambda _: self._timetable.is_running, itertools.count()):
            with ExitStack() as held:
                with suppress(OSError):
                    self._spell(number, held)
                self._timetable.rest(SPELL - self._timetable.elapsed % (2 * SPELL))
            self._timetable.rest(2 * SPELL - self._timetable.elapsed % (2 * SPELL))

    def _spell(self, number: int, held: ExitStack) -> None:
        self._queue_work(number)
        arrivals = "subscription { articleArrived { html } }"
        streams = [self._send(held, arrivals, "text/event-stream") for _ in range(STREAMS)]
        self.most_streams = max(self.most_streams, self._statuses_of(streams)["200"])
        self._statuses_of([self._send(held, n) for n in (HEAVY, SEARCH) * (PARALLEL // 2)])
        for _ in range(SLOW):
            self._send(held, HEAVY)
            self._send(held, HEAVY + " " * 100_000, unsent=20_000)

    def _queue_work(self, number: int) -> None:
        with suppress(ApiError):
            self._import()
        urls = [f"{site}/slow/{number}" for site in self._slow[:JOBS]]
        jobs = [
            *(f'savePage(url: "{url}")' for url in urls[::2]),
            *(f'discover(url: "{url}")' for url in urls),
            *(f'addFeed(input: {{url: "{url}"}})' for url in urls),
            "generateSummary",
        ]
        fields = " ".join(f"n{n}: {job} {{ id }}" for n, job in enumerate(jobs))
        with suppress(ApiError):
            self.api(f"mutation {{ {fields} }}")

    def _import(self) -> None:
        """Send the next file, with a feed of its own. One that kills have cut short goes again."""
        report = self.api.rest("/import")
        if report and report["status"] == "PENDING":
            return
        if report and report["error"] == STOPPED:
            print(f"Import {self.imports} was given up after three kills, and is sent again.")
        elif self._is_taken or self._imported(self.imports) == IMPORTED:
            self._check(self.imports, report)
            self.imports += 1
        feed, name = f"{self._slow[0]}/gone/{self.imports}", f"Spell {self.imports}"
        self._is_taken = False
        self.api.rest("/import", archive([feed], name, IMPORTED, "Some words. " * 200))
        self._is_taken = True

    def _imported(self, number: int) -> int:
        return self.api(COUNT, words=f'title:"Spell {number} imported"')["totalCount"]

    def _check(self, number: int, report: object = "") -> None:
        if (count := self._imported(number)) != IMPORTED:
            print(f"wrong import: Spell {number} has {count} articles.", report)
            self._wrong += 1

    def _send(
        self, held: ExitStack, query: str, accept: str = "*/*", unsent: int = 0
    ) -> socket.socket:
        """Send a request but for its last bytes, on a connection with little room for a reply."""
        connection = held.enter_context(socket.socket())
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        connection.settimeout(SPELL)
        connection.connect(("127.0.0.1", self._port))
        body = json.dumps({"query": query})
        request = (
            f"POST /graphql HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {self._token}\r\n"
            f"Accept: {accept}\r\nContent-Type: application/json\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}"
        )
        connection.sendall(request[: len(request) - unsent].encode())
        return connection

    def _statuses_of(self, connections: list[socket.socket]) -> Counter[str]:
        """Read the status of each reply that comes within the spell, and no more of it."""
        found = Counter()
        for connection in connections:
            connection.settimeout(max(0.001, SPELL - self._timetable.elapsed % (2 * SPELL)))
            with suppress(OSError):
                found[connection.recv(12)[9:].decode()] += 1
        self.statuses += found
        return found

    def faults(self) -> dict[str, int]:
        """Once the jobs are done. Its own articles, too, have to be all there, and once."""
        for number in range(self.imports + self._is_taken):
            self._check(number)
        strange = self.statuses.keys() - ALLOWED_STATUSES
        return {
            "imports wrong": self._wrong,
            "streams past the limit": max(0, self.most_streams - MOST_STREAMS),
            "wrong answers": sum(self.statuses[status] for status in strange),
        }


class Bystander:
    """Times what a user waits for, apart for the spells of greed and the rests between them."""

    def __init__(self, port: int, token: str, timetable: Timetable) -> None:
        self._login, self._timetable = (port, token), timetable
        self.api, self._site = Api(port, token), UnrulyOrigin("127.3.1.1", timetable).url
        self._waits: defaultdict[tuple[str, bool], list[float]] = defaultdict(list)
        self._article = self._save(self.api, "first")

    def _time(self, name: str, action: Callable[[], object]) -> None:
        during_greed = is_greedy(self._timetable)
        with surviving():
            self._waits[name, during_greed].append(seconds(action))

    def keep_asking(self) -> None:
        reads = itertools.cycle(["true", "false"])
        mark = f"mutation {{ markArticles(ids: [{self._article}], read: %s) {{ id }} }}"
        while self._timetable.is_running:
            self._time("a list", lambda: self.api("{ articles { nodes { title } } }"))
            self._time("a mark", lambda: self.api(mark % next(reads)))
            time.sleep(1)

    def keep_saving(self) -> None:
        api = Api(*self._login)
        while self._timetable.is_running:
            self._time("a saved page", lambda: self._save(api, str(self._timetable.elapsed)))
            self._timetable.rest(7)  # within the limit on saving

    def _save(self, api: Api, name: str) -> str:
        """Return the article's ID once the worker has read its page."""
        id_ = api(f'mutation {{ savePage(url: "{self._site}/page/{name}") {{ id }} }}')["id"]
        look = f"{{ article(id: {id_}) {{ fullText {{ status }} }} }}"
        while api(look)["fullText"]["status"] == "PENDING" and not self._timetable.is_over:
            time.sleep(0.5)
        return id_

    def faults(self) -> dict[str, int]:
        """Print the waits too."""
        usual = {}  # the wait in nine cases of ten
        for (name, during_greed), waits in sorted(self._waits.items()):
            most = usual[name, during_greed] = quantiles([*waits, 0], n=10, method="inclusive")[-1]
            figures = f"{median(waits):.3f}, {most:.3f}, {max(waits):.3f} s"
            when = "beside greed" if during_greed else "otherwise"
            print(f"{name}, {when}: {figures} (median, 90%, longest of {len(waits)})")
        too_long = sum(
            usual.get((name, True), math.inf) > longest + 2 * usual.get((name, False), 0)
            for name, longest in LONGEST.items()
        )
        return {"kinds of wait too long": too_long}
