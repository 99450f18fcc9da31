"""Targets for the messages of Fever, MCP and WebSockets. None may make the server log a bug."""

import hashlib
import json
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler

from wsproto.connection import CLIENT, Connection
from wsproto.events import TextMessage

from api.graphql.live.session import PROTOCOL
from api.mcp import calls
from api.mcp.tools import TOOLS
from benchmarks.rig.fuzzing.library import libraries
from benchmarks.rig.fuzzing.promises import URL, Target, as_json, filled
from models.base import telemetry

calls.WAIT_SECONDS = 0  # no worker is coming


@contextmanager
def without_bugs() -> Iterator[None]:
    """Raise the first exception that the server has reported as a bug, or has not caught."""
    handler = BufferingHandler(capacity=1000)
    telemetry.log.addHandler(handler)
    try:
        yield
    finally:
        telemetry.log.removeHandler(handler)
    for record in handler.buffer:
        if record.exc_info:
            raise record.exc_info[1]


def fever(data: bytes) -> None:
    for loom, reader in libraries():
        key = hashlib.md5(f"reader@example.com:{reader.token}".encode()).hexdigest()
        form = {"data": f"api_key={key}&".encode() + data, "content_type": FORM}
        with without_bugs():
            reply = loom.app.test_client().post("/fever/?api", **form, buffered=True)
        assert reply.status_code < 500, "the server fails"
        assert reply.status_code != 200 or reply.json["api_version"] == 3, "no reply of Fever's"


def mcp(data: bytes) -> None:
    """An input is a whole message, or a tool's name and its arguments with bars between them."""
    name, _, values = data.partition(b"|")
    for tool in (tool for tool in TOOLS if tool.name().encode() == name):
        names = list(tool.model_fields)[: values.count(b"|") + 1]
        arguments = ",".join(f'"{name}":@' for name in names)
        data = filled(CALL % (tool.name(), arguments), values, as_json)
    for loom, reader in libraries():
        headers = {"Authorization": f"Bearer {reader.token}", "Content-Type": "application/json"}
        with without_bugs():
            reply = loom.app.test_client().post("/mcp", data=data, headers=headers)
        assert reply.status_code == 202 or reply.json["jsonrpc"] == "2.0", "no reply of JSON-RPC"


def sockets(data: bytes) -> None:
    """Each line is a message, or with a `!` before it, bytes for the wire. `$` is the token."""
    for loom, reader in libraries():
        ours, theirs = socket.socketpair()
        with ours, theirs, without_bugs():
            wire = Connection(CLIENT)
            for line in data.replace(b'"$"', json.dumps(reader.token).encode()).split(b"\n"):
                text = TextMessage(line.decode(errors="replace"))
                ours.sendall(line[1:] if line.startswith(b"!") else wire.send(text))
            ours.shutdown(socket.SHUT_WR)
            request = {"headers": HANDSHAKE, "environ_base": {"gunicorn.socket": theirs}}
            with suppress(ConnectionResetError):  # which is how a session ends
                loom.app.test_client().get("/graphql", **request, buffered=True)
            assert ours.recv(12, socket.MSG_DONTWAIT) == b"HTTP/1.1 101", "no handshake"


FORM = "application/x-www-form-urlencoded"
FORMS = (
    *("items&since_id=1", "items&max_id=9&with_ids=1,2", "feeds&groups&favicons&links"),
    *("mark=item&as=saved&id=1,2&saved_item_ids", "mark=feed&as=read&id=1&before=1773756300"),
    "mark=group&as=read&id=0&unread_item_ids",
)
CALL = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"%s","arguments":{%s}}}'
CALLS = (
    '{"jsonrpc":"2.0","id":"a","method":"initialize","params":{"protocolVersion":"2025-06-18"}}',
    '{"jsonrpc":"2.0","id":1,"method":"tools/list","params":{"_meta":{}}}',
    *('search_articles|tide /a/|""|oldest|2|""', 'todays_topics|""|3|""', "read_article|1|2|false"),
    *('list_feeds|a|""', "list_views|", "mark_articles|[1,2]|true|false", "add_note|1|A|tide"),
    *('tag_articles|[1]|["a"]|["b"]', f'save_page|{URL}|["a"]', f'follow_feed|{URL}|["a"]'),
)
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
    "Sec-WebSocket-Protocol": PROTOCOL,
}
GREETING = '{"type":"connection_init","payload":{"headers":{"token":"$"}}}\n'
SESSIONS = (
    GREETING + '{"type":"subscribe","id":"1","payload":{"query":"subscription { changed { cursor'
    ' } }"}}\n{"type":"ping"}\n{"type":"complete","id":"1"}',
    GREETING + '{"type":"subscribe","id":"2","payload":{"query":"query A($n: ID!) { article(id: $n)'
    ' { title } }","variables":{"n":1},"operationName":"A","extensions":{}}}\n!\x01\x00',
)
NUMBERS = "-1 99999999999999999999 2147483648 NaN %00 %ff ² \\u0000 true"
TARGETS = {
    "fever": Target(fever, 200, FORMS, NUMBERS),
    "mcp": Target(mcp, 300, CALLS, NUMBERS),
    "sockets": Target(sockets, 500, SESSIONS, NUMBERS),
}
