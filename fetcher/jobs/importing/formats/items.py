"""Telling by its fields which reader an item is from, and reading Feedbin's and Feedly's."""

from collections.abc import Mapping
from typing import Any

from fetcher.jobs.importing.formats import reader_items, saved_pages, tiny_tiny_rss
from fetcher.jobs.importing.formats.reader_items import MISSHAPEN, name_of, time_of, unreadable
from models.base import urls
from models.workflows.archive.records import Article, Left, Record


def records_of(item: Any, *, is_starred: bool = False) -> list[Record]:
    """`is_starred` tells that the list calls itself one of stars."""
    try:
        keys = item.keys()
        if keys & {"is_archived", "is_fav"}:
            return [*saved_pages.in_wallabag(item)]
        if keys >= {"marked", "link"}:
            return [tiny_tiny_rss.article_of(item)]
        if keys & {"originId", "crawled", "fingerprint"} or _has_feedly_tags(item):
            return [_of_feedly(item)]
        if keys & {"origin", "alternate", "canonical"}:
            return [reader_items.record_of(item, is_starred=is_starred)]
        if keys >= {"url", "published", "content"}:
            return [_of_feedbin(item)]
        if keys >= {"url", "highlights"}:  # beside the CSV in Pocket's ZIP
            return [Left(saved_pages.HIGHLIGHTS, name_of(item.get("title")))]
    except (*MISSHAPEN, RecursionError):
        pass
    return [unreadable(item)]


def _of_feedbin(item: Mapping[str, Any]) -> Article:
    """Feedbin exports only stars, and does not say which feed each is from."""
    link = urls.if_valid(item["url"])
    return Article(
        feed_title=link and urls.host_of(link),
        title=name_of(item.get("title")),
        link=item["url"],
        author=name_of(item.get("author")),
        published_at=time_of(item["published"]),
        created_at=time_of(item.get("created_at")),
        html=item["content"],
        starred=True,
    )


def _has_feedly_tags(item: Mapping[str, Any]) -> bool:
    return any(isinstance(tag, dict) and "id" in tag for tag in item.get("tags") or ())


def _of_feedly(item: Mapping[str, Any]) -> Article:
    """Feedly extends Google Reader's form. Its `tags` are boards, and its `categories` folders."""
    article = reader_items.record_of({**item, "categories": item.get("keywords") or []})
    labels = {tag["id"].partition("/tag/")[2]: tag.get("label") for tag in item.get("tags") or ()}
    article.guid = item.get("originId")
    article.link = article.link or item.get("canonicalUrl")
    article.html = item.get("fullContent") or article.html
    article.created_at = time_of(item.get("crawled"))
    article.read = item.get("unread") is False or "global.read" in labels
    article.starred = "global.saved" in labels or "tags" not in item
    article.tags = [label or key for key, label in labels.items() if not key.startswith("global.")]
    return Article.model_validate(article.model_dump(warnings=False))
