"""Asking another reader's server for JSON."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from fetcher.http.client import Client
from fetcher.http.messages import Reply, Request
from fetcher.jobs.importing.formats.json_limits import has_more_values
from models.base import urls
from models.base.errors import Explanation, Unavailable
from models.sources.failures import Failure

TIMEOUT_SECONDS = 120
MAX_BYTES, MAX_VALUES = 128 * 2**20, 1_500_000
AGAIN = "What has come so far is kept: run the import again to get the rest."
Form = Sequence[tuple[str, str]]


@dataclass(frozen=True)
class Remote:
    client: Client
    url: str
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    def send(self, path: str, form: Form | None = None, **query: str | int) -> Reply:
        """It follows no redirect, so that the password goes nowhere else."""
        url = self.url + path + (f"?{urlencode(query)}" if query else "")
        kind = {"Content-Type": "application/x-www-form-urlencoded"} if form else {}
        body = urlencode(form).encode() if form else None
        request = Request(url, {**self.headers, **kind}, TIMEOUT_SECONDS, MAX_BYTES, body=body)
        try:
            return self.client.send(request)
        except Failure as failure:
            raise Unavailable(Explanation(failure.cause, failure.advice)) from None

    def json(self, path: str, form: Form | None = None, **query: str | int) -> Any:
        reply = self.send(path, form, **query)
        if reply.status != 200 or (parsed := json_in(reply)) is None:
            what = "no JSON" if reply.status == 200 else f"HTTP {reply.status}"
            raise Unavailable(f"{urls.host_of(self.url)} answered {path} with {what}. {AGAIN}")
        return parsed


def json_in(reply: Reply) -> Any:
    if has_more_values(reply.body, MAX_VALUES):
        raise Unavailable(f"The server sent a reply of more than {MAX_VALUES:,} values. {AGAIN}")
    try:
        return json.loads(reply.body)
    except (ValueError, RecursionError):
        return None
