"""Fetching one of an article's pictures: for its star to keep, or for its reader to see."""

import json
import re
from functools import partial

import filetype

from fetcher.http import redirects
from fetcher.http.messages import Request, RequestFlow
from fetcher.jobs.kind import JobFailed, Kind, Save
from fetcher.parsing.markup import drawings, nesting
from models.base import urls
from models.base.pictures import Picture
from models.base.text.decoding import decode
from models.database import Database, Transaction
from models.features.picture_cache import cache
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


def _fetched(
    db: Database, user_id: int, article_id: int, url: str, room: int
) -> RequestFlow[Picture]:
    feed = addresses.of_mark(db, user_id, article_id)
    address = redirects.next_url(feed.url, url) if feed else urls.canonical(url)
    request = Request(address, HEADERS, db.settings.fetch_timeout_seconds, min(room, MAX_BYTES))
    reply = (yield from redirects.follow(request, feed)).reply
    if reply.status != 200 or not (picture := as_kept_picture(reply.body)):
        raise JobFailed("It is no picture.", reply.is_busy)
    return picture


def _cache(is_awaited: bool, db: Database, job: Job) -> RequestFlow[Save | None]:
    is_late = job.created_at <= db.now() - cache.ASK_AGAIN_AFTER  # its reader has moved on
    if is_late or not cache.is_pending(db, job.subject_id, is_awaited):
        return None
    details, room = json.loads(job.details), db.settings.picture_cache_bytes
    picture = yield from _fetched(db, job.owner_id, details["article_id"], details["url"], room)
    return partial(cache.store, user_id=job.owner_id, picture_id=job.subject_id, picture=picture)


def _keep(db: Database, job: Job) -> RequestFlow[Save | None]:
    url, article_id = json.loads(job.details)["url"], job.subject_id
    with db.read() as tx:
        room = (
            kept_pictures.room(tx, job.owner_id, article_id)
            if global_settings.keeps_starred_pages(tx)
            else 0
        )
    if room <= 0:
        return None
    picture = yield from _fetched(db, job.owner_id, article_id, url, room)
    return partial(
        kept_pictures.store, user_id=job.owner_id, article_id=article_id, url=url, picture=picture
    )


def _note_failure(tx: Transaction, job: Job, _: str, is_last: bool) -> None:
    if is_last:
        cache.note_failure(tx, job.owner_id, job.subject_id)


KEPT = Kind(
    _keep, max_tries=4, backoff=lambda _, tries: 60 * 10 ** (tries - 1), at_once=8, per_user=4
)
# One that fails ahead of its reader is tried again when they come to it.
AHEAD = Kind(partial(_cache, False), max_tries=1, backoff=lambda *_: 0, at_once=8, per_user=4)
AWAITED = Kind(
    partial(_cache, True),
    max_tries=2,
    backoff=lambda *_: 1,
    lease=lambda _: 60,
    on_failure=_note_failure,
    asks_publishers=False,  # it does, but with no spacing, and as many at once as a browser would
    at_once=24,
    per_user=6,
)
