"""Saving articles' links in wallabag, Readeck, Linkding and Karakeep."""

import json
from typing import Any
from urllib.parse import parse_qsl, unquote, urlencode, urlsplit

from fetcher.http.messages import RequestFlow
from fetcher.jobs.webhooks.attempts import Refused, ask
from fetcher.jobs.webhooks.news import News
from models.base import urls
from models.base.text.characters import shorten
from models.database import Database
from models.features.webhooks import addresses, posts
from models.library.lists import articles
from models.library.lists.details import Details

# By service: the path of its bookmarks, its word before a token, and what else it is sent.
SERVICES: dict[str, tuple[str, str, dict[str, object]]] = {
    "karakeep": ("/api/v1/bookmarks", "Bearer", {"type": "link"}),
    "linkding": ("/api/bookmarks/", "Token", {"unread": True}),
    "readeck": ("/api/bookmarks", "Bearer", {}),
    "wallabag": ("/api/entries.json", "Bearer", {}),
}
LONGEST_TITLE, LONGEST_REPLY = 250, 2**20


def save(db: Database, address: str, news: News) -> RequestFlow[None]:
    """Save the articles that have a link. A test only lists a bookmark, to try the login."""
    service = address.partition(":")[0].removesuffix("s")
    path, word, more = SERVICES[service]
    parts = urlsplit(urls.normalise(addresses.as_http(address)))
    # People also paste the address of the API, which the services' own docs give.
    base = urls.origin_of(parts.geturl()) + f"{parts.path}/".partition("/api/")[0].rstrip("/")
    token = parts.username  # still escaped, so that it is fit for a header
    if service == "wallabag":
        login = {"username": unquote(token or ""), "password": unquote(parts.password or "")}
        form = urlencode(dict(parse_qsl(parts.query)) | login | {"grant_type": "password"})
        sent = {"Content-Type": "application/x-www-form-urlencoded"}
        token = (yield from _json(db, f"{base}/oauth/v2/token", sent, form)).get("access_token")
    sent = {"Authorization": f"{word} {token}", "Content-Type": "application/json"}
    if news.event == posts.TEST:
        yield from _json(db, f"{base}{path}?limit=1&perPage=1&detail=metadata", sent)
    rows = articles.with_ids(db, news.user_id, news.article_ids)
    for row in (row for row in rows if row.link):
        if service == "linkding":  # which would write over the notes of a bookmark that it has
            known = yield from _json(db, f"{base}{path}check/?{urlencode({'url': row.link})}", sent)
            if known.get("bookmark"):
                continue
        title = shorten(Details(db, [row]).headline(row), LONGEST_TITLE)
        yield from ask(db, base + path, sent, json.dumps({"url": row.link, "title": title, **more}))


def _json(
    db: Database, url: str, sent: dict[str, str], body: str | None = None
) -> RequestFlow[dict[str, Any]]:
    reply = yield from ask(db, url, sent | {"Accept": "application/json"}, body, LONGEST_REPLY)
    try:
        found = json.loads(reply)
    except (ValueError, RecursionError):
        raise Refused(f"{urls.host_of(url)} did not answer as this service does.") from None
    return found if isinstance(found, dict) else {}
