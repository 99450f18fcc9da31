"""Keeping one picture of a starred article."""

import json
import re
from functools import partial

import filetype

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.parsing.markup import drawings, nesting
from models.base import urls
from models.base.text.decoding import decode
from models.database import Database
from models.features.icons.icons import Picture
from models.features.pictures import kept_pictures
from models.jobs.queue import Job
from models.sources import addresses
from models.system import global_settings

MAX_BYTES = 10 * 2**20
MAX_SVG_BYTES, MAX_SVG_TAGS = 2**20, nesting.MAX_TAGS // 2  # an empty element becomes two tags
SVG_START = re.compile(
    r"(?>\s+|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+<svg\b", re.S
)
HEADERS = {"Accept": "image/webp, image/png, image/jpeg, image/*;q=0.8"}
TYPES = {f"image/{name}" for name in ("apng", "avif", "gif", "jpeg", "png", "webp", "x-icon")}


def as_picture(body: bytes) -> Picture | None:
    """Judged by content, whatever the site calls it. SVG is not among these types."""
    media_type = filetype.guess_mime(body) if body else None
    is_prose = media_type == "image/gif" and not body.startswith(b"GIF8")
    return Picture(media_type, body) if media_type in TYPES and not is_prose else None


def as_kept_picture(body: bytes) -> Picture | None:
    """Accept SVG too, rebuilt so that it can neither run nor load anything."""
    if picture := as_picture(body):
        return picture
    if len(body) > MAX_SVG_BYTES or not SVG_START.match(source := decode(body)):
        return None
    drawing = drawings.inert(source) if source.count("<") <= MAX_SVG_TAGS else None
    return Picture("image/svg+xml", drawing) if drawing else None


def run(db: Database, job: Job) -> RequestFlow[Save | None]:
    url, article_id = json.loads(job.details)["url"], job.subject_id
    with db.read() as tx:
        room = (
            kept_pictures.room(tx, job.owner_id, article_id)
            if global_settings.keeps_starred_pages(tx)
            else 0
        )
    if room <= 0:
        return None
    feed = addresses.of_mark(db, job.owner_id, article_id)
    address = redirects.next_url(feed.url, url) if feed else urls.canonical(url)
    request = Request(address, HEADERS, db.settings.fetch_timeout_seconds, min(room, MAX_BYTES))
    reply = (yield from redirects.follow(request, feed)).reply
    if reply.status != 200 or not (picture := as_kept_picture(reply.body)):
        raise JobFailed("It is no picture.", reply.is_busy)
    return partial(
        kept_pictures.store, user_id=job.owner_id, article_id=article_id, url=url, picture=picture
    )


KIND = Kind(
    run, max_tries=4, backoff=lambda _, tries: 60 * 10 ** (tries - 1), at_once=8, per_user=4
)
