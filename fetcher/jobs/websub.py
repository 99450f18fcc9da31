"""Asking a WebSub hub for a subscription, or for its renewal."""

import json
from urllib.parse import urlencode

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from models.base import telemetry
from models.database import Database, Transaction
from models.features.websub import websub
from models.jobs.queue import Job
from models.sources import addresses
from models.sources.addresses import Address
from models.sources.privacy import holds_secret

TIMEOUT_SECONDS = 20
MAX_BYTES = 16 * 1024
HEADERS = {"Content-Type": "application/x-www-form-urlencoded"}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    if not (wanted := websub.named(db, json.loads(job.details)["name"])):
        return None
    # A stored subscription may be older than the rule that tells a secret.
    feed = addresses.of_source(db, wanted.source_id)
    if holds_secret(Address(wanted.topic)) or (feed and holds_secret(feed)):
        return lambda tx: websub.end(tx, [wanted.source_id])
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
    return None


def _log_failure(_tx: Transaction, job: Job, reason: str, _is_last: bool) -> None:
    """Polling goes on, so nothing else shows that a hub does not work."""
    telemetry.info("hub_failed", source=job.subject_id, hub=job.key, message=reason)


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
