"""Sending a delivery, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
from datetime import datetime
from typing import Any

from fetcher.http import headers
from fetcher.http.client import Client, Interrupted
from fetcher.http.messages import Failure, Request
from models import telemetry, urls
from models.database import Database
from models.reading import articles, feeds
from models.service import blocklist
from models.sync import deliveries
from models.sync.deliveries import Delivery
from models.sync.webhooks import SECRET_PREFIX
from models.tables.polling import FetchErrorCode

TIMEOUT_SECONDS = 15
PROBLEMS = {
    FetchErrorCode.TIMEOUT: "did not answer in time",
    FetchErrorCode.TLS: "has no valid certificate, or does not speak HTTPS",
    FetchErrorCode.PRIVATE_ADDRESS: "is not a public address, so nothing was sent. The operator"
    " can add its network to FEEDLOOM_ALLOWED_NETWORKS",
}


def deliver(db: Database, client: Client, delivery: Delivery) -> None:
    if (body := _payload(db, delivery)) is None:
        deliveries.drop(db, delivery)
        return
    try:
        error, retry_after = _post(db, client, delivery, body)
    except Interrupted:
        deliveries.hand_back(db, delivery)
        return
    if error:
        deliveries.failed(db, delivery, error, retry_after)
    else:
        deliveries.succeeded(db, delivery)
    telemetry.log.info(
        telemetry.fields(
            "delivery",
            webhook=delivery.webhook_id,
            origin=urls.origin_of(delivery.url),
            attempt=delivery.tries + 1,
            error=error,
        )
    )


def _post(
    db: Database, client: Client, delivery: Delivery, body: bytes
) -> tuple[str | None, float | None]:
    """What went wrong, if anything, and how long the receiver asks us to wait."""
    host = urls.host_of(delivery.url)
    with db.read() as tx:
        if domain := blocklist.load(tx).covering(host):
            return f"An admin has blocked {domain}, so nothing was sent.", None
    request = Request(
        delivery.url,
        _signed_headers(delivery, body, db.now()),
        min(TIMEOUT_SECONDS, db.settings.fetch_timeout_seconds),
        max_bytes=1024,
        start_is_enough=True,
        body=body,
    )
    try:
        reply = client.send(request)
    except Failure as failure:
        return f"{host} {PROBLEMS.get(failure.code, 'could not be reached')}.", None
    if 200 <= reply.status < 300:
        return None, None
    advice = " Redirects are not followed; use the final address." if reply.status < 400 else ""
    wait = headers.retry_after(reply.headers, db.now())
    return f"{host} answered HTTP {reply.status}.{advice}", wait


def _signed_headers(delivery: Delivery, body: bytes, now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    key = base64.b64decode(delivery.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(key, f"{delivery.message_id}.{timestamp}.".encode() + body, "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": delivery.message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _payload(db: Database, delivery: Delivery) -> bytes | None:
    """None once the user no longer has the feed or any of the articles."""
    followed = feeds.with_ids(db, delivery.user_id, [delivery.feed_id])
    new = articles.with_ids(db, delivery.user_id, delivery.article_ids)
    if not followed or not new:
        return None
    [feed] = followed
    bodies = {part: articles.bodies(db, [one.id for one in new], part) for part in articles.BODIES}

    def shown(article: articles.Article) -> dict[str, Any]:
        return {
            "id": str(article.id),
            "guid": article.guid,
            "title": article.title,
            "link": article.link,
            "author": article.author,
            **{part: by_id.get(article.id, "") for part, by_id in bodies.items()},
            "imageUrl": article.image_url,
            "audioUrl": article.audio_url,
            "commentLink": article.comment_link,
            "publishedAt": article.published_at,
            "createdAt": article.created_at,
        }

    about_feed = {
        "id": str(feed.id),
        "title": feed.title,
        "url": urls.without_userinfo(feed.url),
        "siteUrl": feed.site_url,
    }
    event = {
        "type": "articles.created",
        "timestamp": delivery.created_at,
        "data": {"feed": about_feed, "articles": [shown(one) for one in new]},
    }
    return json.dumps(event, default=datetime.isoformat, separators=(",", ":")).encode()
