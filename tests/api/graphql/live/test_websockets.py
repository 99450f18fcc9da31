"""Subscriptions over a WebSocket, with `gql`, `graphql-ws` and a bare client."""

import asyncio
import json
from contextlib import ExitStack
from datetime import timedelta

import pytest
from gql import Client, gql
from gql.transport.exceptions import TransportQueryError
from gql.transport.websockets import WebsocketsTransport
from websockets.exceptions import InvalidStatus

from api.credentials import COOKIE
from api.graphql.live import session
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from tests.api.graphql.live.test_clients import running
from tests.browser.visit import NODE_MODULES
from tests.support.loom import until
from tests.support.programs import lacking, program
from tests.support.streams import Socket

ARRIVALS = "subscription { articleArrived { title } }"
CHANGES = "subscription { changed { articles { title } } }"
NODE_CLIENT = """
setTimeout(process.exit, 60_000);
const [url, token] = process.argv.slice(1);
const connectionParams = { Authorization: `Bearer ${token}` };
const webSocketImpl = require("ws");
const client = require("graphql-ws").createClient({ url, connectionParams, webSocketImpl });
(async () => {
  for (const query of ["{ me { email } }", "subscription { changed { articles { title } } }"]) {
    for await (const result of client.iterate({ query })) console.log(JSON.stringify(result));
  }
})().catch((errors) => { console.log(JSON.stringify({ errors })); client.dispose(); });
"""
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


@pytest.fixture
def connect(site):
    with ExitStack() as stack:
        yield lambda *given, **options: stack.enter_context(Socket(site, *given, **options))


def test_gql_asks_and_subscribes(site, publish, reader):
    async def use():
        headers = {"Authorization": f"Bearer {reader.token}"}
        transport = WebsocketsTransport(site.replace("http", "ws") + "/graphql", headers=headers)
        async with Client(transport=transport) as client:
            assert await client.execute(gql("{ me { id } }")) == {"me": {"id": str(reader.id)}}
            with pytest.raises(TransportQueryError, match="nothing"):
                await client.execute(gql("{ nothing }"))
            events = client.subscribe(gql(CHANGES))
            assert await anext(events) == {"changed": {"articles": []}}
            await asyncio.to_thread(publish, "Marée 潮")
            assert await anext(events) == {"changed": {"articles": [{"title": "Marée 潮"}]}}
            await events.aclose()

    asyncio.run(asyncio.wait_for(use(), 60))


@on_sqlite
def test_graphql_ws_follows_a_subscription_to_its_tokens_end(site, publish, reader):
    if not (NODE_MODULES / "graphql-ws").is_dir():
        lacking("`npm install --prefix tests/browser --no-package-lock`")
    url = site.replace("http", "ws") + "/graphql"
    with running(program("node"), "-e", NODE_CLIENT, url, reader.token, cwd=NODE_MODULES) as node:
        results = map(json.loads, node.stdout)
        assert next(results) == {"data": {"me": {"email": "reader@example.com"}}}
        assert next(results) == {"data": {"changed": {"articles": []}}}
        publish("Tide")
        assert next(results) == {"data": {"changed": {"articles": [{"title": "Tide"}]}}}
        reader("mutation { logout }")
        assert next(results)["errors"][0]["extensions"]["code"] == "UNAUTHENTICATED"


@on_sqlite
def test_each_subscription_counts_as_a_stream(loom, connect, listen, publish, reader, other):
    loom.configure(max_streams_per_user=2)
    mine, theirs = connect(reader.token), connect(other.token)
    for id_ in "abc":
        mine.subscribe(id_, ARRIVALS)
    theirs.subscribe("a", ARRIVALS)
    assert mine.error("c") == "RATE_LIMITED"
    assert listen(reader, ARRIVALS).response.status == 429
    assert connect(reader.token, greets=False).closed_after(type="connection_init") == 1013

    mine.send(id="a", type="complete")
    mine.subscribe("d", "subscription { feedFetched { status } }")
    assert mine.is_quiet()
    publish("Tide")
    events = {one["id"]: one["payload"]["data"] for one in (mine.next(), mine.next())}
    assert events == {
        "b": {"articleArrived": {"title": "Tide"}},
        "d": {"feedFetched": {"status": "OK"}},
    }
    assert mine.is_quiet()
    assert theirs.is_quiet()
    mine.connection.close()
    until(lambda: listen(reader, ARRIVALS).response.status == 200)


@on_sqlite
def test_operations_have_a_requests_scope_rate_and_expiry(loom, clock, connect, reader):
    loom.configure(rate_limits=True, free_rate=3)
    ends = clock.now + timedelta(hours=1)
    socket = connect(tokens.create(loom.db, reader.id, "Bot", TokenScope.READ, ends)[0])
    socket.subscribe("a", "mutation { refresh { queued } }")
    assert socket.next()["payload"]["errors"][0]["extensions"]["code"] == "FORBIDDEN"
    assert socket.next() == {"id": "a", "type": "complete"}
    for id_, code in (("b", "BAD_INPUT"), ("c", "RATE_LIMITED")):
        socket.subscribe(id_, "{")
        assert socket.error(id_) == code
    clock.advance(hours=1)
    assert socket.closed_after() == 4403


@on_sqlite
def test_a_cookie_counts_only_from_the_servers_own_origin(site, connect, reader):
    for origin, is_ours in ((site, True), ("http://127.0.0.1:1", False), ("null", False)):
        socket = connect(
            headers={"Cookie": f"{COOKIE}={reader.token}", "Origin": origin}, greets=False
        )
        if is_ours:
            socket.send(type="connection_init")
            assert socket.next() == {"type": "connection_ack"}
        else:
            assert socket.closed_after(type="connection_init") == 4403


@on_sqlite
def test_a_client_that_breaks_the_protocol_is_told_how(connect, reader, monkeypatch):
    subscribe = {"id": "a", "type": "subscribe", "payload": {"query": ARRIVALS}}
    for message, code in [
        (subscribe, 4401),
        ({"type": "connection_init", "payload": {"token": "wrong"}}, 4403),
        ({"type": "connection_init", "payload": {"padding": "x" * 20_000}}, 1009),
        ({"type": "start"}, 4400),
    ]:
        assert connect(greets=False).closed_after(**message) == code
    assert connect(reader.token).closed_after(type="connection_init") == 4429
    (socket := connect(reader.token)).send(**subscribe)
    assert socket.closed_after(**subscribe) == 4409
    (socket := connect(reader.token)).connection.send("{")
    assert socket.closed_after() == 4400
    with pytest.raises(InvalidStatus) as refused:
        connect(protocol="graphql-ws")
    assert b"must offer graphql-transport-ws" in refused.value.response.body
    monkeypatch.setattr(session, "GREETING_SECONDS", 0.05)
    assert connect(greets=False).closed_after() == 4408
