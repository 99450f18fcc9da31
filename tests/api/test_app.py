import io
import json

import pytest
from sqlalchemy.exc import OperationalError

from api.app import MAX_BODY_BYTES
from models.accounts import tokens
from models.library.feeds import folders
from tests.api.replies import fault_of

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])


def padded(size):
    return json.dumps({"query": "{ __typename }"}).encode().ljust(size)


@pytest.mark.parametrize("is_chunked", [False, True])
def test_body_is_capped(loom, is_chunked):
    def post(size):
        chunked = {"wsgi.input_terminated": True, "HTTP_TRANSFER_ENCODING": "chunked"}
        return loom.app.test_client().post(
            "/graphql",
            input_stream=io.BytesIO(padded(size)),
            content_type="application/json",
            environ_overrides=chunked if is_chunked else {},
        )

    assert post(MAX_BODY_BYTES - 1).json == {"data": {"__typename": "Query"}}
    refused = post(MAX_BODY_BYTES + 1)
    assert fault_of(refused) == (413, "BAD_INPUT", "body")
    assert f"{MAX_BODY_BYTES:,} bytes" in refused.text


def test_unknown_address_and_method_get_json_errors(loom):
    client = loom.app.test_client()
    assert fault_of(client.get("/nowhere")) == (404, "NOT_FOUND", None)
    refused = client.put("/graphql")
    assert fault_of(refused) == (405, "BAD_INPUT", "request")
    assert "POST" in refused.headers["Allow"]


def test_answers_are_not_cached_sniffed_or_framed(loom, send):
    for response in (send("{ __typename }"), loom.app.test_client().get("/nowhere")):
        assert response.headers["Cache-Control"] == "no-store"
        assert response.headers["X-Content-Type-Options"] == "nosniff"
        assert "frame-ancestors 'none'" in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("module", "function", "error", "status", "code"),
    [
        (folders, "listed", KeyError("table plan"), 200, "INTERNAL"),
        (tokens, "authenticate", KeyError("table plan"), 500, "INTERNAL"),
        (folders, "listed", OperationalError("", (), OSError("table plan")), 200, "UNAVAILABLE"),
        (
            tokens,
            "authenticate",
            OperationalError("", (), OSError("table plan")),
            503,
            "UNAVAILABLE",
        ),
    ],
)
def test_servers_fault_is_logged_but_not_shown(
    send, reader, monkeypatch, caplog, module, function, error, status, code
):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(module, function, fail)
    response = send("{ folders { name } }", token=reader.token)
    assert fault_of(response) == (status, code, None)
    assert "table plan" not in response.text
    assert "table plan" in caplog.text


def test_clients_fault_is_not_logged(send, caplog):
    send('mutation { login(email: "a@example.com", password: "my secret") { token } }')
    send('mutation { login(email: "a@example.com", password: "my secret") { typo } }')
    assert caplog.text == ""
