"""Plain replies, which need no socket."""

from contextlib import closing

import pytest

from fetcher.http import failures
from fetcher.http.client import Client
from fetcher.http.messages import Request
from models.base.settings import Settings
from models.sources.failures import FailureKind
from tests.support.loom import START

URL = "https://harbour.test/private/feed?key=hush"
WALL = b"<html><title>Just a moment...</title>"


@pytest.mark.parametrize(
    ("status", "headers", "body", "code", "kind", "words"),
    [
        (204, {}, b"", "HTTP_ERROR", FailureKind.PERMANENT, "No Content"),
        (400, {}, b"", "HTTP_ERROR", FailureKind.PERMANENT, "Check that the address"),
        (401, {}, b"", "UNAUTHORIZED", FailureKind.PERMANENT, "name and password"),
        (403, {}, b"Forbidden", "UNAUTHORIZED", FailureKind.PERMANENT, "is public"),
        (403, {}, WALL, "UNAUTHORIZED", FailureKind.PERMANENT, "bot wall"),
        (403, {"server": "cloudflare"}, b"{}", "UNAUTHORIZED", FailureKind.PERMANENT, "is public"),
        (403, {}, b"error code: 1020", "UNAUTHORIZED", FailureKind.PERMANENT, "bot wall"),
        (429, {"x-vercel-mitigated": "1"}, b"", "RATE_LIMITED", FailureKind.THROTTLED, "bot wall"),
        (403, {"X-DataDome": "protected"}, b"", "UNAUTHORIZED", FailureKind.PERMANENT, "bot wall"),
        (
            404,
            {"server": "cloudflare"},
            b"",
            "NOT_FOUND",
            FailureKind.PERMANENT,
            "Check the address",
        ),
        (407, {}, b"", "NETWORK", FailureKind.TRANSIENT, "FEEDLOOM_PROXY_URL"),
        (408, {}, b"", "HTTP_ERROR", FailureKind.TRANSIENT, "try again"),
        (410, {}, b"", "GONE", FailureKind.GONE, "Remove it"),
        (429, {}, b"", "RATE_LIMITED", FailureKind.THROTTLED, "interval"),
        (500, {"Retry-After": "5"}, b"", "HTTP_ERROR", FailureKind.TRANSIENT, "try again"),
        (503, {}, WALL, "HTTP_ERROR", FailureKind.TRANSIENT, "bot wall"),
        (503, {"retry-after": "5"}, b"", "RATE_LIMITED", FailureKind.THROTTLED, "waits"),
        (522, {}, b"", "HTTP_ERROR", FailureKind.TRANSIENT, "its end"),
    ],
)
def test_message_says_what_happened_and_what_to_do(
    requests_mock, status, headers, body, code, kind, words
):
    requests_mock.get(URL, status_code=status, headers=headers, content=body)
    with closing(Client(Settings())) as client:
        reply = client.send(Request(URL, {}, 30, 1000))
    failure = failures.of_status(reply, START)
    assert (failure.code, failure.kind, failure.http_status) == (code, kind, status)
    assert f"HTTP {status}" in failure.message
    assert words in failure.message
    assert "hush" not in failure.message
