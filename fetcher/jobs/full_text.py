"""Fetching an article's page, for its whole text and its picture."""

from fetcher.http import failures, headers, redirects
from fetcher.http.messages import Failure, FailureKind, Request, RequestFlow
from fetcher.jobs import extraction
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.jobs.page_images import HEADERS
from fetcher.parsing import pages
from fetcher.parsing.errors import NoArticle
from models.articles import articles, full_text, ingest
from models.base import urls
from models.database import Database, Transaction
from models.database.tables.source import FetchErrorCode
from models.jobs import queue
from models.jobs.queue import Job
from models.sources import addresses

MAX_BYTES = 5 * 2**20
REASONS = {
    401: "The page needs a sign-in",
    402: "The page is behind a paywall",
    403: "The site refuses to show the page",
    404: "The page is gone",
    410: "The page is gone",
    429: "The site asks for fewer requests",
}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    article_id, is_awaited = job.subject_id, job.priority == queue.AWAITED
    link, own_text, image = (
        articles.column(db, [article_id], name).get(article_id)
        for name in ("link", "content", "image_url")
    )
    if not (url := urls.if_valid(link)):
        raise JobFailed(full_text.NO_LINK, is_transient=False)
    request = Request(url, HEADERS, db.settings.fetch_timeout_seconds, MAX_BYTES)
    try:
        page = yield from redirects.follow(request, addresses.of_article(db, article_id))
    except Failure as failure:
        raise JobFailed(
            _explained(failure), failure.kind is FailureKind.TRANSIENT and not is_awaited
        ) from None
    reply = page.reply
    if reply.status not in (200, 203):
        reason = (
            "The site lets only browsers in"
            if failures.bot_wall(reply)
            else REASONS.get(reply.status)
        )
        may_pass = (reply.status >= 500 or reply.status == 429) and not is_awaited
        wait = min(headers.retry_after(reply.headers, db.now()) or 0, 86_400)
        raise JobFailed(
            f"{reason or 'The site gave no page'} (HTTP {reply.status}).", may_pass, wait
        )
    try:
        body = extraction.extract(reply.body, page.url, reply.content_type, own_text or "")
        result = {"html": body.html, "content": body.text}
    except NoArticle as error:
        result = {"error": str(error)}
    found_image = None if image else pages.page_image(reply.body, page.url, reply.content_type)

    def save(tx: Transaction) -> None:
        if found_image:
            ingest.amend(tx, article_id, page_image_url=found_image)
        full_text.finish(tx, article_id, **result)

    return save


def _explained(failure: Failure) -> str:
    """The advice in a failure's message is for feeds, so only its first sentence is of use."""
    if failure.code is FetchErrorCode.TOO_LARGE:
        return "The page is larger than 5 MB."
    return failure.message.partition(". ")[0].removesuffix(".") + "."


def _on_failure(tx: Transaction, job: Job, reason: str, is_last: bool) -> None:
    if is_last:
        full_text.finish(tx, job.subject_id, error=reason)


KIND = Kind(
    run,
    max_tries=3,
    backoff=lambda _, tries: 60 * tries**3,
    lease=lambda _: 600,
    on_failure=_on_failure,
    at_once=8,
    per_user=4,
)
