"""Finding a feed's icon: the one that it names, else its site's."""

import json
from functools import partial

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.http.redirects import Arrival
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.jobs.pictures import as_picture
from fetcher.parsing import pages
from models.base import urls
from models.base.pictures import Picture
from models.database import Database
from models.features.icons import icons
from models.jobs.queue import Job
from models.sources import addresses
from models.sources.failures import Failure, FailureKind

TIMEOUT_SECONDS = 10
MAX_BYTES = 512 * 1024
MAX_LINKS = 3


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    if not (feed := addresses.of_source(db, job.subject_id)):
        return None
    places, may_pass = json.loads(job.details), False

    def get(url: str, is_page: bool) -> RequestFlow[Arrival | None]:
        nonlocal may_pass
        accept = {"Accept": "text/html" if is_page else "image/png, image/*;q=0.8"}
        request = Request(url, accept, TIMEOUT_SECONDS, MAX_BYTES, start_is_enough=is_page)
        try:
            arrival = yield from redirects.follow(request, feed)
        except Failure as failure:
            may_pass |= failure.kind is FailureKind.TRANSIENT
            return None
        may_pass |= arrival.reply.is_busy
        return arrival if arrival.reply.status == 200 else None

    def first_picture(links: list[str]) -> RequestFlow[Picture | None]:
        for url in dict.fromkeys(filter(None, map(urls.if_valid, links))):
            arrival = yield from get(url, is_page=False)
            if arrival and (picture := as_picture(arrival.reply.body)):
                return picture
        return None

    if not (picture := (yield from first_picture([places["image"]]))):
        page = yield from get(places["site"], is_page=True)
        links = pages.icon_links(page.reply.body, page.url, page.reply.content_type) if page else []
        usual = f"{urls.origin_of(page.url if page else places['site'])}/favicon.ico"
        picture = yield from first_picture([*links[:MAX_LINKS], usual])
    if not picture:
        raise JobFailed("The site has no icon.", may_pass)
    return partial(icons.store, source_id=job.subject_id, picture=picture)


KIND = Kind(
    run,
    max_tries=2,
    backoff=lambda *_: 6 * 3600,
    is_on=lambda settings: settings.og_images,
    at_once=8,
    per_user=4,
)
