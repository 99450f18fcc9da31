"""Small feeds, built around the part that a test is about."""

import json

from fetcher.parsing import finish, read_document

URL = "https://mill.example/news/feed.xml"
NAMESPACES = (
    'xmlns:content="http://purl.org/rss/1.0/modules/content/" '
    'xmlns:dc="http://purl.org/dc/elements/1.1/" '
    'xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd" '
    'xmlns:media="http://search.yahoo.com/mrss/"'
)


def rss(*items, head=""):
    body = "".join(f"<item>{item}</item>" for item in items)
    return f"<rss {NAMESPACES}><channel><title>Mill</title>{head}{body}</channel></rss>"


def atom(*entries, head="", root=""):
    body = "".join(f"<entry>{entry}</entry>" for entry in entries)
    start = f'<feed xmlns="http://www.w3.org/2005/Atom" {NAMESPACES} {root}>'
    return f"{start}<title>Mill</title>{head}{body}</feed>"


def json_feed(*items, **head):
    version = "https://jsonfeed.org/version/1.1"
    return json.dumps({"version": version, "title": "Mill", **head, "items": items})


def articles(feed, url=URL, content_type=""):
    body = feed.encode() if isinstance(feed, str) else feed
    return [finish(item) for item in read_document(body, url, content_type).items]


def article(feed, url=URL):
    (only,) = articles(feed, url)
    return only


def with_body(html):
    return article(json_feed({"id": "1", "title": "A", "content_html": html}))
