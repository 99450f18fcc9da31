"""Slow and greedy clients, against one real web process with the Procfile's settings."""

import gzip
import http.client
import json
import os
import select
import socket
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest

from tests.support.loom import until
from tests.support.origin import item, rss
from tests.support.processes import OPENER, http_client, is_listening, stop_cleanly

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])

GUNICORN = """
import socket, sys
from api import pacing, shares
from gunicorn.app.wsgiapp import run

def with_small_buffer(self, plain, start=pacing.PacedSocket.__init__):
    plain.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 65_536)  # or it may grow to hold a reply
    start(self, plain)

pacing.PacedSocket.__init__ = with_small_buffer
pacing.PATIENCE_SECONDS, shares.WAITING_ROOM = map(int, sys.argv[1:3])
del sys.argv[1:3]
run()
"""
LARGE = json.dumps({"query": "{ articles { nodes { html a: html b: html c: html } } }"}).encode()


class Web(ExitStack):
    def __init__(self, commands, *options, patience=600, waiting_room=512):
        super().__init__()
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = commands.start(
            *(str(patience), str(waiting_room), "wsgi:app", f"--bind=127.0.0.1:{self.port}"),
            *("--config=python:cli.web_server", *options),
            program=(sys.executable, "-c", GUNICORN),
        )
        until(lambda: is_listening(self.port), 90)

    def __exit__(self, *error):
        super().__exit__(*error)
        stop_cleanly([self.process])
        assert "Traceback" not in self.process.log.read_text()

    def send(self, data, source="127.0.0.1"):
        """A connection that has sent these bytes, and reads nothing."""
        client = self.enter_context(socket.socket())
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        client.settimeout(60)
        client.bind((source, 0))
        client.connect(("127.0.0.1", self.port))
        client.sendall(data)
        return client

    def status(self, path):
        with OPENER.open(self.url + path, timeout=60) as reply:
            return reply.status

    def assert_answers(self, user):
        assert (self.status("/healthz"), self.status("/")) == (200, 200)
        assert http_client(self.url, user.token)("{ me { id } }") == {"id": str(user.id)}


def head(length, user=None, target="POST /graphql"):
    token = f"Authorization: Bearer {user.token}\r\n" if user else ""
    kind = f"Content-Type: application/json\r\nContent-Length: {length}"
    return f"{target} HTTP/1.1\r\nHost: a\r\n{token}{kind}\r\n\r\n".encode()


def reply_on(client):
    reply = http.client.HTTPResponse(client)
    reply.begin()
    return reply


def answered(clients):
    return select.select(clients, [], [], 0)[0]


@pytest.fixture
def large(loom, reader, origin):
    """The reply to LARGE is then 8 MB, which no socket's buffers hold."""
    posts = (item(f"Post {n}", text=f"{n} " + "word " * 40_000) for n in range(10))
    reader.add(origin.put("/feed", rss(*posts)))
    loom.work()


@pytest.mark.usefixtures("large")
def test_unread_replies_hold_up_only_their_own_user(commands, reader, other):
    with Web(commands, waiting_room=12) as web:
        unread = [web.send(head(len(LARGE), reader) + LARGE) for _ in range(20)]
        until(lambda: len(answered(unread)) == 14, 60)  # six are left, in the waiting room
        web.assert_answers(other)
        statuses = sorted(reply_on(client).status for client in answered(unread))
        assert statuses == [200] * 4 + [429] * 10


@pytest.mark.usefixtures("large")
@pytest.mark.parametrize(("hangs_up", "status", "unread"), [(False, 200, 0), (True, 429, 10)])
def test_a_request_that_has_waited_runs_only_if_its_client_is_still_there(
    commands, reader, hangs_up, status, unread
):
    body = json.dumps({"query": "mutation { markAllRead }"}).encode()
    with Web(commands, waiting_room=1) as web:
        ahead = [web.send(head(len(LARGE), reader) + LARGE) for _ in range(4)]
        until(lambda: len(answered(ahead)) == 4, 60)
        two = [web.send(head(len(body), reader) + body) for _ in range(2)]
        [waiting] = set(two) - set(until(lambda: answered(two), 60))  # the room holds only one
        if hangs_up:
            waiting.shutdown(socket.SHUT_WR)
        for client in ahead:
            client.close()
        assert reply_on(waiting).status == status
    assert reader("{ me { unreadCount } }") == {"unreadCount": unread}


@pytest.mark.usefixtures("large")
def test_a_public_feed_gets_one_share_however_many_clients_ask(commands, reader, other):
    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { publicUrl } }"
    name = reader(publish, id=reader.view("post"))["publicUrl"].rpartition("/")[2]
    request = head(0, target=f"GET /public/{name}.json")
    with Web(commands, waiting_room=0) as web:
        unread = [web.send(request, f"127.0.0.{n}") for n in range(2, 6)]
        until(lambda: len(answered(unread)) == 4, 60)
        assert reply_on(web.send(request)).status == 429
        web.assert_answers(other)


@pytest.mark.parametrize(
    "start",
    [b"", b"GET / HTTP/1.1\r\nX: ", head(100), head(10**6), b"GET /healthz HTTP/1.0\r\n\r\n"],
    ids=["nothing", "headers", "small body", "large body", "no goodbye"],
)
def test_a_stranger_who_stalls_on_many_connections_holds_up_nobody(commands, other, start):
    with Web(commands, "--threads=24", "--worker-connections=60", waiting_room=12) as web:
        patient = web.send(b"GET /healthz HTTP/1.1\r\n", "127.0.0.2")
        for _ in range(100):
            web.send(start)
        # A burst of whole requests fills its address's share for as long as they are answered.
        until(lambda: reply_on(web.send(head(0, target="GET /healthz"))).status == 200)
        web.assert_answers(other)
        patient.sendall(b"Host: a\r\n\r\n")
        assert reply_on(patient).status == 200


@pytest.mark.usefixtures("large")
def test_trickles_and_unread_replies_are_cut_off_but_a_long_upload_is_not(commands, reader, other):
    with Web(commands, patience=2) as web:
        unread = [web.send(head(len(LARGE), reader) + LARGE) for _ in range(4)]
        trickles = [web.send(start) for start in (b"GET /", head(60_000), head(10**6))]
        body = gzip.compress(os.urandom(2**22))
        upload, sent = web.send(head(len(body), other, "PUT /import")), 0
        while len(answered(trickles)) < 3 or sent < 40 * 4096:
            assert sent < 600 * 4096, "the trickles go on"
            for client in trickles:
                with suppress(OSError):
                    client.send(b"a")
            sent += upload.send(body[sent : sent + 4096])
            time.sleep(0.1)
        upload.sendall(body[sent:])
        assert reply_on(upload).status == 202
        until(lambda: len(answered(unread)) == 4, 60)
        again = [web.send(head(10**6, reader)) for _ in range(4)]  # each needs a place back
        assert [reply_on(client).status for client in again] == [400] * 4
        for client in unread:
            with pytest.raises(http.client.IncompleteRead):
                reply_on(client).read()


def test_a_burst_from_one_browser_is_answered_whole(commands, reader):
    with Web(commands) as web, ThreadPoolExecutor(100) as browser:
        ask = http_client(web.url, reader.token)
        files = browser.map(web.status, ["/"] * 100)
        queries = browser.map(ask, ["{ me { id } }"] * 100)
        assert (set(files), list(queries)) == ({200}, [{"id": str(reader.id)}] * 100)
        twice = web.send(head(0, target="GET /healthz") + b"GET /healthz HTTP/1.0\r\n\r\n")
        assert twice.makefile("rb").read().count(b" 200 OK") == 2
