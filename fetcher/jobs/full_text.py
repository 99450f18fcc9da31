"""Fetching an article's page, for its whole text and its picture."""

import json
import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from fetcher import children
from fetcher.http import failures, headers, redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.jobs.page_images import HEADERS
from fetcher.parsing import pages
from fetcher.parsing.errors import NoArticle
from fetcher.parsing.markup.sanitiser import MAX_HTML_BYTES
from fetcher.parsing.whole import paging
from models.articles import storage
from models.articles.page_texts import PageText
from models.base import urls
from models.database import Database, Transaction
from models.database.tables.source import FetchErrorCode
from models.features.full_text import full_text, full_text_results
from models.features.full_text.full_text_results import Download
from models.jobs import queue
from models.jobs.queue import Job
from models.library.lists import articles
from models.sources import addresses
from models.sources.addresses import Address
from models.sources.failures import Failure, FailureKind
from models.workflows import saving

if TYPE_CHECKING:  # only the child process loads the extractor
    from fetcher.parsing.full_text import Page

MAX_BYTES, MAX_PAGES, MAX_TRIES = 5 * 2**20, 10, 3
# Users' selectors run apart, so that a costly one does not hold up the reading of other pages.
SELECTORS = children.Lane(processes=1, cpu_seconds=2, idle_seconds=30, niceness=10)
FORWARDING_BYTES = 4096
SIGN_IN = re.compile(r"/(?:wp-)?(?:log|sign)[_-]?in(?:\.\w+|/|$)", re.IGNORECASE)
REASONS = {
    401: "The page needs a sign-in",
    402: "The page is behind a paywall",
    403: "The site refuses to show the page",
    404: "The page is gone",
    410: "The page is gone",
    429: "The site asks for fewer requests",
}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    """The result goes to all who are waiting for the same request, so their jobs make none."""
    article_id = job.subject_id
    if not (download := full_text_results.download_for(db, job.owner_id, article_id)):
        return None
    # A picture is shown to all who have the article, so it has to come by their address.
    shares_image = json.loads(job.details).get("seeks_image") and (
        download.feed == addresses.of_article(db, article_id)
    )
    result: PageText | str
    about = dict[str, str | None]()
    try:
        result, image = yield from _read_article(db, job, download, about)
    except JobFailed as failure:
        if failure.is_transient:  # others will try again, but a person who is waiting is told now
            raise replace(failure, is_transient=job.priority != queue.AWAITED) from None
        result, image = failure.reason, None

    def save(tx: Transaction) -> None:
        if shares_image and image:
            storage.amend(tx, article_id, page_image_url=image)
        if about:
            saving.describe(tx, article_id, about | {"page_image_url": image})
        full_text_results.finish(tx, article_id, download.user_ids, result, download.selector)

    return save


def _read_article(
    db: Database, job: Job, download: Download, about: dict[str, str | None]
) -> RequestFlow[tuple[PageText | str, str | None]]:
    """Returns the text or the reason why the page has none, and the page's picture.

    For a saved page it fills `about` with the article's columns.
    """
    link, own_html, own_image = (
        articles.column(db, [job.subject_id], name).get(job.subject_id)
        for name in ("link", "html", "image_url")
    )
    if not (url := urls.if_valid(link)):
        return full_text.NO_LINK, None
    page = yield from _fetched(db, download.feed, url)
    reply = page.reply
    image = None if own_image else pages.page_image(reply.body, page.url, reply.content_type)
    try:
        _check_arrival(url, page.url)
        if download.is_saved_page:
            about |= _in_child("whole.about:columns_of", reply.body, reply.content_type)
        parts, rest = yield from _all_pages(db, job, download, page)
        arguments = (parts, rest, own_html or "", bool(download.selector))
        body = _in_child("full_text:joined", *arguments)
    except NoArticle as error:
        return str(error), image
    return PageText(body.html, body.text, image), image


def _all_pages(
    db: Database, job: Job, download: Download, start: redirects.Arrival
) -> RequestFlow[tuple[list[str], str | None]]:
    """Return the HTML of each of an article's pages, and the address of any that is left unread."""
    first = last = _extracted(start, download.selector, 1)
    parts, visited = [first.html], {urls.without_userinfo(start.url)}
    while (following := last.next) and following.url not in visited:
        if len(parts) == MAX_PAGES or not (url := urls.if_valid(following.url)):
            return parts, following.url
        visited.add(following.url)
        try:
            page = yield from _fetched(db, download.feed, url)
            _check_arrival(url, page.url)
            if not paging.is_same_site(start.url, page.url):
                return parts, following.url
            last = _extracted(page, download.selector, len(parts) + 1)
        except JobFailed as failure:
            if failure.is_transient and job.priority != queue.AWAITED and job.tries < MAX_TRIES:
                raise
            return parts, following.url
        except NoArticle:
            return parts, following.url
        if last.html in parts or not (following.is_certain or last.title == first.title):
            break
        if sum(len(html.encode()) for html in (*parts, last.html)) > MAX_HTML_BYTES:
            return parts, following.url
        parts.append(last.html)
    return parts, None


def _extracted(page: redirects.Arrival, selector: str | None, number: int) -> "Page":
    body, content_type, selected = page.reply.body, page.reply.content_type, None
    if selector:
        name = "fetcher.parsing.whole.selecting:selected"
        try:
            selected = children.call(SELECTORS, name, body, content_type, selector)
        except children.Died:
            raise NoArticle("The feed's content selector takes too long on the page.") from None
    found: Page = _in_child("full_text:extract", body, page.url, content_type, selected, number)
    return found


def _in_child(function: str, *arguments: object) -> Any:
    try:
        return children.call(children.PAGES, f"fetcher.parsing.{function}", *arguments)
    except children.Died:
        raise NoArticle("The page is too complex to read.") from None


def _fetched(db: Database, feed: Address | None, url: str) -> RequestFlow[redirects.Arrival]:
    """Download a page, or raise `JobFailed` with a reason that speaks of a page."""
    try:
        page = yield from _download(db, feed, url)
    except Failure as failure:
        is_large = failure.code is FetchErrorCode.TOO_LARGE
        what = "The page is larger than 5 MB." if is_large else failure.event
        raise JobFailed(what, failure.kind is FailureKind.TRANSIENT) from None
    reply = page.reply
    if reply.status not in (200, 203):
        reason = (
            "The site lets only browsers in"
            if failures.bot_wall(reply)
            else REASONS.get(reply.status)
        )
        wait = min(headers.retry_after(reply.headers, db.now()) or 0, 86_400)
        raise JobFailed(
            f"{reason or 'The site gave no page'} (HTTP {reply.status}).", reply.is_busy, wait
        )
    return page


def _download(db: Database, feed: Address | None, url: str) -> RequestFlow[redirects.Arrival]:
    """With the feed's secrets, on its own server. A short page may send its readers on."""
    url = redirects.next_url(feed.url, url) if feed else url
    request = Request(url, HEADERS, db.settings.fetch_timeout_seconds, MAX_BYTES)
    page = yield from redirects.follow(request, feed)
    reply = page.reply
    if len(reply.body) < FORWARDING_BYTES:
        target = pages.refresh_target(reply.body, page.url, reply.content_type)
        if (url := urls.if_valid(target) or page.url) != page.url:
            feed = feed and feed.moved_to(page.url)
            return (yield from redirects.follow(replace(request, url=url), feed))
    return page


def _check_arrival(link: str, reached: str) -> None:
    start, end = urlsplit(link), urlsplit(reached)
    if SIGN_IN.search(end.path) and not SIGN_IN.search(start.path):
        raise NoArticle("The page needs a sign-in.")
    if start.path != "/" and (end.path, end.query) == ("/", ""):
        raise NoArticle("The page is gone; its address leads to the site's home page.")


def _on_failure(tx: Transaction, job: Job, reason: str, is_last: bool) -> None:
    if is_last:
        full_text_results.finish(tx, job.subject_id, [job.owner_id], reason)


KIND = Kind(
    run,
    max_tries=MAX_TRIES,
    backoff=lambda _, tries: 60 * tries**3,
    lease=lambda _: 600,
    on_failure=_on_failure,
    at_once=8,
    per_user=4,
)
