"""How the soak's users reach the server, and which failures its chaos excuses."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from threading import Thread
from typing import TypeVar

from websockets.exceptions import ConnectionClosed, InvalidMessage
from websockets.sync.client import connect

from benchmarks.rig.product import Api, ApiError, Http

T = TypeVar("T")
FIELDS = "id title read starred tags imageUrl createdAt"
CHANGED = f"""subscription($after: String) {{ changed(after: $after) {{
    cursor removedArticleIds articles {{ {FIELDS} }} }} }}"""
PASSWORD = "benchmark password"
CLOSED_BY_CHAOS = (1013, 1001)
Subscribe = Callable[..., Iterator[dict | None]]
answers: Counter[str] = Counter()


@contextmanager
def surviving() -> Iterator[None]:
    """A killed server or a crashed database may fail a request. Anything else is a fault."""
    try:
        yield
        answers["ok"] += 1
    except ApiError as error:
        answers[str(error)] += 1
    except ConnectionClosed as closed:
        is_excused = not closed.rcvd or closed.rcvd.code in CLOSED_BY_CHAOS
        answers["no answer" if is_excused else f"closed with {closed.rcvd.code}"] += 1
    except (OSError, HTTPException, InvalidMessage):
        answers["no answer"] += 1


def wrong_answers() -> int:
    return sum(n for name, n in answers.items() if name not in ("ok", "no answer", "UNAVAILABLE"))


def insisting(request: Callable[[], T]) -> T:
    for _ in range(60):
        with surviving():
            return request()
        time.sleep(1)
    raise TimeoutError(f"no answer for a minute: {dict(answers)}")


def in_background(work: Callable[..., object], *arguments: object) -> Future:
    """On a thread that cannot keep a failed run from ending."""
    done = Future()

    def run() -> None:
        try:
            done.set_result(work(*arguments))
        except Exception as error:
            done.set_exception(error)

    Thread(target=run, daemon=True).start()
    return done


def new_account(port: int, admin: Api, name: str) -> str:
    """Make a user who is no admin and has the larger rate limit. Returns their token."""
    account = f'(email: "{name}@example.com", password: "{PASSWORD}")'
    user_id = admin(f"mutation {{ createUser{account} {{ id }} }}")["id"]
    admin(f"mutation {{ updateUser(id: {user_id}, plan: PRO) {{ id }} }}")
    return admin(f"mutation {{ login{account} {{ token }} }}")["token"]


def by_events(port: int, token: str, query: str, **variables: object) -> Iterator[dict | None]:
    """A subscription's values as server-sent events, and None for each sign of life."""
    headers = {"Authorization": f"Bearer {token}", "Accept": "text/event-stream"}
    body = json.dumps({"query": query, "variables": variables})
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        connection.request("POST", "/graphql", body, headers | {"Content-Type": "application/json"})
        with connection.getresponse() as response:
            for line in response:
                if not line.startswith((b"data: {", b"{")) or not line.endswith(b"\n"):
                    yield None
                elif "errors" in (event := json.loads(line.removeprefix(b"data: "))):
                    raise ApiError(event["errors"][0]["extensions"]["code"])
                else:
                    yield next(iter(event["data"].values()))


def by_socket(port: int, token: str, query: str, **variables: object) -> Iterator[dict | None]:
    """A subscription's values over a WebSocket, and None for each second without one."""
    options = {"subprotocols": ["graphql-transport-ws"], "proxy": None, "max_size": None}
    with connect(f"ws://127.0.0.1:{port}/graphql", open_timeout=60, **options) as socket:
        operation = {"query": query, "variables": variables}
        socket.send(json.dumps({"type": "connection_init", "payload": {"token": token}}))
        socket.send(json.dumps({"type": "subscribe", "id": "1", "payload": operation}))
        while True:
            try:
                message = json.loads(socket.recv(1))
            except TimeoutError:
                yield None
                continue
            if message["type"] == "error":
                raise ApiError(message["payload"][0]["extensions"]["code"])
            if message["type"] == "next":
                for error in message["payload"].get("errors", ()):
                    raise ApiError(error["extensions"]["code"])
                yield next(iter(message["payload"]["data"].values()))


class Copy:
    """A user's articles as a client has them that lists them once, and then listens to `changed`.

    The user must have all their feeds by then, since a new feed's older articles are no change.
    """

    def __init__(self, subscribe: Subscribe, port: int, token: str) -> None:
        self.articles: dict[str, dict] = {}
        self.ids: defaultdict[str, set[str]] = defaultdict(set)  # all that a title has had
        start = (api := Api(port, token))("{ changes { cursor removedArticleIds } }")
        self._apply(start | {"articles": api.every("articles", FIELDS)})
        self._keeping = in_background(self._keep, subscribe, port, token)

    def _keep(self, subscribe: Subscribe, port: int, token: str) -> None:
        """For as long as the process lives."""
        while True:
            with surviving():
                for changes in filter(None, subscribe(port, token, CHANGED, after=self._cursor)):
                    self._apply(changes)
            time.sleep(1)

    def _apply(self, changes: dict) -> None:
        for article in changes["articles"]:
            self.articles[article["id"]] = article
            self.ids[article["title"]].add(article["id"])
        for gone in changes["removedArticleIds"]:
            self.articles.pop(gone, None)
        self._cursor = changes["cursor"]

    def faults(self, articles: list[dict]) -> Counter[str]:
        """`articles` are what the server lists, with `FIELDS`."""
        if self._keeping.done():
            self._keeping.result()
        listed = {one["id"]: one for one in articles}
        differing = (self.articles.get(n) != listed.get(n) for n in {*self.articles, *listed})
        return Counter(
            {
                "streamed copy differs in": sum(differing),
                "articles that came twice": sum(len(ids) > 1 for ids in self.ids.values()),
            }
        )


class Tools:
    """Calls the tools of the Model Context Protocol. A tool's failure is raised as its message."""

    def __init__(self, port: int, token: str) -> None:
        self._http = Http(port, {"Authorization": f"Bearer {token}"})

    def __call__(self, name: str, **arguments: object) -> dict:
        call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
        reply = json.loads(self._http("/mcp", {"jsonrpc": "2.0", "id": 1, **call}))
        text = reply["error"]["message"] if "error" in reply else None
        if text or reply["result"]["isError"]:
            text = text or reply["result"]["content"][0]["text"]
            raise ApiError("UNAVAILABLE" if "database" in text else text)
        return json.loads(reply["result"]["content"][0]["text"])
