"""Posting JSON to a program, signed as the Standard Webhooks specification says."""

import base64
import hmac
import json
from datetime import datetime
from typing import Any

from fetcher.http.messages import RequestFlow
from fetcher.jobs.webhooks import attempts
from fetcher.jobs.webhooks.news import News
from models.base import urls
from models.database import Database
from models.features.digests.summaries import Summary
from models.features.digests.topics import MOST_TOP
from models.features.mail.contents import without_pictures
from models.features.webhooks import webhooks
from models.features.webhooks.tables import Webhook
from models.library.feeds import feeds
from models.library.lists import articles
from models.library.lists.details import Details

ARTICLES_OF_A_TOPIC = 10


def post(db: Database, target: Webhook, news: News) -> RequestFlow[None]:
    data = _digest(db, news, news.digest) if news.digest else _articles(db, news)
    event = {"type": news.event, "timestamp": news.happened_at, "data": data}
    body = json.dumps(event, default=datetime.isoformat, separators=(",", ":"))
    signed = _signed_headers(target.secret, news.message_id, body, db.now())
    yield from attempts.ask(db, target.url, signed, body)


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


def _articles(db: Database, news: News) -> dict[str, Any]:
    new = articles.with_ids(db, news.user_id, news.article_ids)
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

    data = {"feed": _feed(db, news, new), "articles": [shown(article) for article in new]}
    return data | {"tags": news.tags} if news.tags else data


def _feed(db: Database, news: News, new: list[articles.Article]) -> dict[str, Any] | None:
    """Go by the articles, since their feed may have been merged into another."""
    for feed in feeds.with_ids(db, news.user_id, [one.feed_id for one in new if one.feed_id][:1]):
        url = urls.without_userinfo(feed.url)
        return {"id": str(feed.id), "title": feed.title, "url": url, "siteUrl": feed.site_url}
    return None


def _digest(db: Database, news: News, digest: Summary) -> dict[str, Any]:
    def listed(ids: list[int]) -> list[dict[str, Any]]:
        found = articles.with_ids(db, news.user_id, ids[:ARTICLES_OF_A_TOPIC])
        return [{"id": str(one.id), "title": one.title, "link": one.link} for one in found]

    first = [
        {
            "text": " ".join(text for text, _ in topic.passages) or None,
            "reasons": topic.reasons,
            "articles": listed(topic.article_ids),
        }
        for topic in news.ranked[:MOST_TOP]
    ]
    count = sum(len(topic.article_ids) for topic in news.ranked)
    about = {"id": str(digest.id), "since": digest.since, "until": digest.until}
    return {"digest": about | {"articleCount": count, "topics": first}}
