"""Plain replies, which need no socket."""

from contextlib import closing

import pytest

from fetcher.http import failures
from fetcher.http.client import Client
from fetcher.http.messages import Outlook, Request
from models.settings import Settings
from tests.support.loom import START

URL = "https://harbour.test/private/feed?key=hush"
WALL = b"<html><title>Just a moment...</title>"


@pytest.mark.parametrize(
    ("status", "headers", "body", "code", "outlook", "words"),
    [
        (204, {}, b"", "HTTP_ERROR", Outlook.REFUSED, "No Content"),
        (400, {}, b"", "HTTP_ERROR", Outlook.REFUSED, "Check that the address"),
        (401, {}, b"", "UNAUTHORIZED", Outlook.REFUSED, "name and password"),
        (403, {}, b"Forbidden", "UNAUTHORIZED", Outlook.REFUSED, "is public"),
        (403, {}, WALL, "UNAUTHORIZED", Outlook.REFUSED, "bot wall"),
        (403, {"server": "cloudflare"}, b"", "UNAUTHORIZED", Outlook.REFUSED, "bot wall"),
        (403, {"X-DataDome": "protected"}, b"", "UNAUTHORIZED", Outlook.REFUSED, "bot wall"),
        (404, {"server": "cloudflare"}, b"", "NOT_FOUND", Outlook.REFUSED, "Check the address"),
        (407, {}, b"", "NETWORK", Outlook.PASSING, "FEEDLOOM_PROXY_URL"),
        (408, {}, b"", "HTTP_ERROR", Outlook.PASSING, "try again"),
        (410, {}, b"", "GONE", Outlook.GONE, "Remove it"),
        (429, {}, b"", "RATE_LIMITED", Outlook.THROTTLED, "interval"),
        (500, {"Retry-After": "5"}, b"", "HTTP_ERROR", Outlook.PASSING, "try again"),
        (503, {}, WALL, "HTTP_ERROR", Outlook.PASSING, "bot wall"),
        (503, {"retry-after": "5"}, b"", "RATE_LIMITED", Outlook.THROTTLED, "waits"),
        (522, {}, b"", "HTTP_ERROR", Outlook.PASSING, "its end"),
    ],
)
def test_message_says_what_happened_and_what_to_do(
    requests_mock, status, headers, body, code, outlook, words
):
    requests_mock.get(URL, status_code=status, headers=headers, content=body)
    with closing(Client(Settings())) as client:
        reply = client.send(Request(URL, {}, 30, 1000))
    failure = failures.of_status(reply, START)
    assert (failure.code, failure.outlook, failure.http_status) == (code, outlook, status)
    assert f"HTTP {status}" in failure.message
    assert words in failure.message
    assert "hush" not in failure.message
