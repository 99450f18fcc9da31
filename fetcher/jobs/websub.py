"""Asking a WebSub hub for a subscription, or for its renewal."""

import json
from urllib.parse import urlencode

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind
from models.base import telemetry
from models.database import Database, Transaction
from models.jobs.queue import Job
from models.sources import websub

TIMEOUT_SECONDS = 20
MAX_BYTES = 16 * 1024
HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


def run(db: Database, job: Job) -> RequestFlow[None]:
    if not (wanted := websub.named(db, json.loads(job.details)["name"])):
        return
    form = {
        "hub.mode": "subscribe",
        "hub.topic": wanted.topic,
        "hub.callback": f"{db.settings.base_url}websub/{wanted.name}",
        "hub.secret": wanted.secret,
        "hub.lease_seconds": int(websub.LEASE.total_seconds()),
        "hub.verify": "async",  # hubs of PubSubHubbub 0.3 require it, and later ones ignore it
    }
    body = urlencode(form).encode()
    websub.note_request(db, wanted)
    arrival = yield from redirects.follow(
        Request(wanted.hub, HEADERS, TIMEOUT_SECONDS, MAX_BYTES, start_is_enough=True, body=body)
    )
    if arrival.reply.status >= 300:
        raise JobFailed(f"HTTP {arrival.reply.status}")


def _log_failure(_tx: Transaction, job: Job, reason: str, _is_last: bool) -> None:
    """Polling goes on, so nothing else shows that a hub does not work."""
    line = telemetry.fields("hub_failed", source=job.subject_id, hub=job.key, message=reason)
    telemetry.log.info(line)


# The subscription has the retry rule, since a hub can also accept a request and never verify it.
KIND = Kind(
    run,
    max_tries=1,
    backoff=lambda *_: 0,
    on_failure=_log_failure,
    is_on=lambda settings: bool(settings.base_url),
    at_once=4,
    per_user=2,
)
