"""Finding a picture on the page of an article whose feed gives none."""

from functools import partial

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.parsing import pages
from models.articles import storage
from models.base import urls
from models.database import Database
from models.jobs.queue import Job
from models.library.lists import articles
from models.sources import addresses

TIMEOUT_SECONDS = 5
MAX_BYTES = 512 * 1024
HEADERS = {"Accept": "text/html, application/xhtml+xml"}


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    link = articles.column(db, [job.subject_id], "link").get(job.subject_id)
    if not (url := urls.if_valid(link)):  # the article was pruned or edited meanwhile
        return None
    request = Request(url, HEADERS, TIMEOUT_SECONDS, MAX_BYTES, start_is_enough=True)
    page = yield from redirects.follow(request, addresses.of_article(db, job.subject_id))
    if (status := page.reply.status) != 200:
        raise JobFailed(f"HTTP {status}", page.reply.is_busy)
    image = pages.page_image(page.reply.body, page.url, page.reply.content_type)
    save = partial(storage.amend, article_id=job.subject_id, page_image_url=image)
    return save if image else None


KIND = Kind(run, max_tries=2, backoff=lambda *_: 3600, is_on=lambda settings: settings.og_images)
