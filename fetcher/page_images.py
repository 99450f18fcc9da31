"""Finding a picture on the page of an article whose feed gives none."""

from dataclasses import dataclass

from fetcher.http import redirects
from fetcher.http.messages import Errand, Failure, Outlook, Request
from fetcher.parsing import pages
from models import urls
from models.polling.page_lookups import Lookup

TIMEOUT_SECONDS = 5
MAX_BYTES = 512 * 1024
HEADERS = {"Accept": "text/html, application/xhtml+xml"}


@dataclass(frozen=True, slots=True)
class PageImage:
    article_id: int
    url: str | None


def look_up(lookup: Lookup) -> Errand[PageImage | None]:
    """None if the page may be worth its second try."""
    try:
        url = urls.canonical(lookup.url)
    except ValueError:  # the link was edited after it was queued
        return PageImage(lookup.article_id, None)
    request = Request(url, HEADERS, TIMEOUT_SECONDS, MAX_BYTES, start_is_enough=True)
    try:
        page = yield from redirects.follow(request)
    except Failure as failure:
        return None if failure.outlook is Outlook.PASSING else PageImage(lookup.article_id, None)
    reply = page.reply
    if reply.status >= 500 or reply.status == 429:
        return None
    if reply.status != 200:
        return PageImage(lookup.article_id, None)
    return PageImage(lookup.article_id, pages.page_image(reply.body, page.url, reply.content_type))
