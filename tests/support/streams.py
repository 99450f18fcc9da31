"""The app on a real server, and a client for its event streams."""

import http.client
import json
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

from werkzeug.serving import WSGIRequestHandler, make_server


class Quiet(WSGIRequestHandler):
    timeout = 30

    def log(self, *_):
        pass


@contextmanager
def serving(loom):
    """Yields the address. The app is looked up for each request, as `configure` replaces it."""
    server = make_server(
        "127.0.0.1", 0, lambda *call: loom.app(*call), threaded=True, request_handler=Quiet
    )
    server.daemon_threads = False  # so that closing waits for requests that still use the database
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        server.server_close()
        for thread in threading.enumerate():
            if thread.name == "watcher":
                thread.join(5)


class Stream:
    """Open, or refused, by the time that it is made."""

    def __init__(self, url, token, query, **variables):
        self._connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
        headers = {"Accept": "text/event-stream", "Content-Type": "application/json"}
        if token:
            headers["Authorization"] = f"Bearer {token}"
        body = json.dumps({"query": query, "variables": variables})
        self._connection.request("POST", f"{urlsplit(url).path}/graphql", body, headers)
        self.response = self._connection.getresponse()

    def event(self):
        """The next one's data, "complete", or None if the connection has ended."""
        for line in self.response:
            if line == b"event: complete\n":
                return "complete"
            if line.startswith(b"data: "):
                return json.loads(line.removeprefix(b"data: "))
        return None

    def value(self):
        """Of the next event's one field."""
        event = self.event()
        assert list(event) == ["data"], event
        [value] = event["data"].values()
        return value

    def last_error(self):
        [error] = self.event()["errors"]
        assert (self.event(), self.event()) == ("complete", None)
        return error

    def close(self):
        self.response.close()
        self._connection.close()


@contextmanager
def streams_beyond_the_ordinary_threads(url, client):
    """They all get an event while queries are answered, and end cleanly as the block stops it."""
    query = "subscription { feedFetched { status } }"
    streams = [Stream(url, client.token, query) for _ in range(20)]
    assert client.refresh() == 1
    assert [one.value() for one in streams] == [{"status": "OK"}] * 20
    yield
    for one in streams:
        assert b"complete" not in one.response.read()  # which raises if it was cut off
        one.close()
