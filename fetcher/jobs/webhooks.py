"""Posting new articles to a webhook, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from fetcher.http import headers
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from models.base import telemetry, urls
from models.base.errors import Explanation
from models.database import Database
from models.database.tables.source import FetchErrorCode
from models.features.mail.contents import without_pictures
from models.features.webhooks import webhooks
from models.jobs.queue import Job
from models.library.feeds import feeds
from models.library.lists import articles
from models.library.lists.details import Details
from models.sources.failures import Blocked, Failure

LONGEST_WAIT = 7200
TIMEOUT_SECONDS = 15
PROBLEMS = {
    FetchErrorCode.TIMEOUT: "did not answer in time",
    FetchErrorCode.TLS: "has no valid certificate, or does not speak HTTPS",
    FetchErrorCode.PRIVATE_ADDRESS: "is not a public address, so nothing was sent. The operator"
    " can allow its network",
}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    details = json.loads(job.details)
    is_test = "article_ids" not in details
    target = webhooks.target(db, job.subject_id)
    data = {"feed": None, "articles": []} if is_test else _data(db, job.owner_id, details)
    if not target or not data or (target.is_off and not is_test):
        return None
    event = {"type": "webhook.test" if is_test else "articles.created", "timestamp": job.created_at}
    body = json.dumps(event | {"data": data}, default=datetime.isoformat, separators=(",", ":"))
    signed = _signed_headers(target.secret, details["message_id"], body, db.now())
    timeout = min(TIMEOUT_SECONDS, db.settings.fetch_timeout_seconds)
    request = Request(target.url, signed, timeout, 1024, start_is_enough=True, body=body.encode())
    status, error, wait = yield from _post(request, db)
    origin = urls.origin_of(target.url)
    logged = {"webhook": job.subject_id, "origin": origin, "attempt": job.tries, "error": error}
    telemetry.info("delivery", **logged)
    if status == 410:
        return partial(webhooks.note_gone, target=target)
    if error:
        raise JobFailed(error, not is_test, None if is_test else min(wait, LONGEST_WAIT))
    return partial(webhooks.note_result, webhook_id=target.id, error=None)


def _post(request: Request, db: Database) -> RequestFlow[tuple[int | None, str | None, float]]:
    """The status, what went wrong, and how long the receiver asks us to wait."""
    host = urls.host_of(request.url)
    try:
        reply = yield request
    except Blocked as block:
        return None, f"An admin has blocked {block.domain}, so nothing was sent.", 0
    except Failure as failure:
        cause = f"{host} {PROBLEMS.get(failure.code, 'could not be reached')}."
        is_private = failure.code is FetchErrorCode.PRIVATE_ADDRESS
        return None, Explanation(cause, failure.advice if is_private else None).stored, 0
    if reply.status < 300:
        return reply.status, None, 0
    advice = " Redirects are not followed; use the final address." if reply.status < 400 else ""
    wait = headers.retry_after(reply.headers, db.now()) or 0
    return reply.status, f"{host} answered HTTP {reply.status}.{advice}", wait


def _signed_headers(secret: str, message_id: str, body: str, now: datetime) -> dict[str, str]:
    timestamp = str(int(now.timestamp()))
    key = base64.b64decode(secret.removeprefix(webhooks.SECRET_PREFIX))
    signature = hmac.digest(key, f"{message_id}.{timestamp}.{body}".encode(), "sha256")
    return {
        "Content-Type": "application/json",
        "webhook-id": message_id,
        "webhook-timestamp": timestamp,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _data(db: Database, user_id: int, details: dict[str, Any]) -> dict[str, Any] | None:
    """None once the user no longer has the feed or any of the articles."""
    new = articles.with_ids(db, user_id, details["article_ids"])
    # By the articles, since their feed may have been merged into another.
    feed_ids = [article.feed_id for article in new if article.feed_id]
    if not (followed := feeds.with_ids(db, user_id, feed_ids[:1])):
        return None
    [feed] = followed
    column = Details(db, new).column
    bodies = {part: column(part) for part in ("description", "content", "html")}
    bodies["html"] = {id_: without_pictures(html) for id_, html in bodies["html"].items()}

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
    return {"feed": about_feed, "articles": [shown(article) for article in new]}


KIND = Kind(
    run,
    max_tries=1000,
    backoff=lambda settings, tries: min(
        settings.retry_base_seconds / 60 * 4 ** min(tries - 1, 12), LONGEST_WAIT
    ),
    lease=lambda _: 60,
    give_up_after=timedelta(days=1),
    on_failure=lambda tx, job, reason, _: webhooks.note_result(tx, job.subject_id, reason),
    asks_publishers=False,
    at_once=64,
    per_user=4,
)
