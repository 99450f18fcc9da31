"""The app on a real server, and clients for its event streams and WebSockets."""

import http.client
import json
import threading
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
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


class Socket:
    """A bare client of `graphql-transport-ws`."""

    def __init__(self, url, token=None, headers=None, greets=True, protocol="graphql-transport-ws"):
        if token and not greets:
            headers = {"Authorization": f"Bearer {token}"}
        address = f"{url.replace('http', 'ws')}/graphql"
        self.connection = connect(
            address, subprotocols=[protocol], additional_headers=headers, proxy=None
        ).__enter__()
        if greets:
            self.send(type="connection_init", payload={"Authorization": f"Bearer {token}"})
            assert self.next() == {"type": "connection_ack"}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.connection.close()

    def send(self, **message):
        self.connection.send(json.dumps(message))

    def subscribe(self, id_, query):
        self.send(id=id_, type="subscribe", payload={"query": query})

    def next(self):
        return json.loads(self.connection.recv(30))

    def is_quiet(self):
        """Whether the server has dealt with all that was sent, and had nothing to say."""
        self.send(type="ping")
        return self.next() == {"type": "pong"}

    def error(self, id_):
        message = self.next()
        assert (message["id"], message["type"]) == (id_, "error")
        return message["payload"][0]["extensions"]["code"]

    def closed_after(self, **message):
        """The code with which the server closes the connection."""
        if message:
            self.send(**message)
        with pytest.raises(ConnectionClosed) as closed:
            self.next()
        return closed.value.rcvd.code


@contextmanager
def streams_beyond_the_ordinary_threads(url, client):
    """They all get an event while queries are answered, and end cleanly as the block stops it."""
    query = "subscription { feedFetched { status } }"
    streams = [Stream(url, client.token, query) for _ in range(10)]
    sockets = [Socket(url, client.token) for _ in range(10)]
    for socket in sockets:
        socket.subscribe("1", query)
        assert socket.is_quiet()
    assert client.refresh() == 1
    events = [socket.next()["payload"]["data"]["feedFetched"] for socket in sockets]
    assert events + [one.value() for one in streams] == [{"status": "OK"}] * 20
    yield
    assert [socket.closed_after() for socket in sockets] == [1001] * 10
    for one in streams:
        assert b"complete" not in one.response.read()  # which raises if it was cut off
        one.close()
