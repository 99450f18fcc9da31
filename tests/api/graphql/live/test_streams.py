import json
from datetime import timedelta
from http.client import IncompleteRead

import pytest

from api.graphql.live import stream as streaming
from api.graphql.live import watcher
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from tests.api.replies import fault_of
from tests.support import outages
from tests.support.loom import until
from tests.support.origin import item

ARRIVED = "subscription { articleArrived { title } }"
one_database = pytest.mark.parametrize("kind", ["sqlite"])


def is_admitted(stream):
    stream.close()
    return stream.response.status == 200


@pytest.mark.parametrize("how", ["revoked", "expired"])
def test_stream_ends_with_its_token(loom, clock, listen, publish, reader, how):
    until_then = clock.now + timedelta(days=1)
    secret, token = tokens.create(loom.db, reader.id, "Bot", TokenScope.READ, until_then)
    ending, lasting = listen(loom.client(secret), ARRIVED), listen(reader, ARRIVED)
    publish("One")
    assert ending.value() == lasting.value() == {"title": "One"}
    if how == "revoked":
        tokens.revoke(loom.db, reader.id, token.id)
    else:
        clock.advance(days=1)
    publish("Two")
    assert ending.last_error()["extensions"]["code"] == "UNAUTHENTICATED"
    assert lasting.value() == {"title": "Two"}


@one_database
def test_streams_are_capped_for_each_user_and_in_all(listen, reader, other, admin):
    def refusal(client):
        response = listen(client, ARRIVED).response
        return response.status, json.load(response)["errors"][0]["message"].partition(",")[0]

    first, _ = listen(reader, ARRIVED), listen(reader, ARRIVED)
    assert refusal(reader) == (429, "You have 2 streams open")
    assert [listen(other, ARRIVED).response.status for _ in range(2)] == [200, 200]
    assert refusal(admin) == (503, "This web process has room for 4 streams")
    first.close()
    until(lambda: is_admitted(listen(admin, ARRIVED)))


@one_database
def test_client_that_stops_reading_is_dropped(loom, listen, publish, reader, other, origin):
    loom.configure(max_streams_per_user=1)
    other.add(f"{origin.url}/feed")
    copies = " ".join(f"copy{n}: html" for n in range(200))  # more than the kernel buffers
    stalled = listen(reader, f"subscription {{ articleArrived {{ {copies} }} }}")
    reading = listen(other, ARRIVED)
    publish(item("Long", text="word " * 25_000))
    assert reading.value() == {"title": "Long"}
    assert not is_admitted(listen(reader, ARRIVED))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(watcher, "WRITE_SECONDS", 0.3)
        until(lambda: is_admitted(listen(reader, ARRIVED)))
    with pytest.raises(IncompleteRead):
        stalled.response.read()
    publish("Next")
    assert reading.value() == {"title": "Next"}


@one_database
def test_quiet_stream_gets_comments_and_holds_no_connection(loom, listen, reader, monkeypatch):
    monkeypatch.setattr(streaming, "PING_SECONDS", 0.01)
    stream = listen(reader, ARRIVED)
    assert [stream.response.readline() for _ in range(6)] == [b":\n", b"\n"] * 3
    until(lambda: loom.db.backend.readers.pool.checkedout() == 0)


@pytest.mark.parametrize("kind", ["postgres"])
def test_stream_outlasts_an_outage(loom, listen, publish, reader, caplog, monkeypatch):
    monkeypatch.setattr(watcher, "PAUSE_AFTER_FAILURE", 0.01)
    stream = listen(reader, "subscription { feedFetched { status } }")
    with outages.unreachable(loom.db):
        until(lambda: "database_error" in caplog.text)
    publish("After")
    assert stream.value() == {"status": "OK"}


@one_database
def test_query_is_a_stream_of_one_event(listen, reader):
    stream = listen(reader, "{ me { email } }")
    assert (stream.value(), stream.event()) == ({"email": "reader@example.com"}, "complete")


@one_database
def test_subscription_has_to_accept_a_stream(send, reader):
    response = send(ARRIVED, token=reader.token)
    assert fault_of(response) == (200, "BAD_INPUT", "query")
    assert "Accept: text/event-stream" in response.text
