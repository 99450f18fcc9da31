"""Which pictures a user's articles name, and which of them suits a list."""

import html
import re
from collections.abc import Sequence

from models.base import mail
from models.database import Database
from models.features.full_text import full_text
from models.features.pictures import kept_pictures
from models.library.feeds import feeds
from models.library.lists.articles import Article
from models.library.lists.details import Details

# In sanitised HTML, where attributes are double-quoted and hold no angle bracket.
_TAG = re.compile(r'<(?:img|video)(?: [\w-]+="[^"]*")+')
_SOURCE = re.compile(rf'(?:{kept_pictures.BEFORE_SOURCE})((?:http|/)[^"]*)', re.IGNORECASE)
_IS_SMALL = re.compile(r' (?:width|height)="\d\d?(?:px)?"')
_IS_ORNAMENT = re.compile(
    r"emoji|smil(?:ey|ies)|avatar|badge|button|feedburner|feedblitz|shields\.io|latex|\bpixel\b"
    r"|\bicons?\b|\blogo\b",
    re.IGNORECASE,
)
Shown = tuple[str, bool]  # an address or a kept picture's path, and whether it could be a thumbnail


def _in(body: str) -> list[Shown]:
    sources = ((tag, _SOURCE.match(tag)) for tag in _TAG.findall(body))
    return [
        (html.unescape(found[1]), not (_IS_SMALL.search(tag) or _IS_ORNAMENT.search(found[1])))
        for tag, found in sources
        if found
    ]


def _in_best_bodies(db: Database, user_id: int, rows: Sequence[Article]) -> dict[int, list[Shown]]:
    bodies = full_text.best_bodies(db, rows) if rows else {}
    if stars := {row.id: bodies.get(row.id) or "" for row in rows if row.starred or row.page_id}:
        bodies |= kept_pictures.in_bodies(db, user_id, stars)
    return {row.id: _in(bodies.get(row.id) or "") for row in rows}


def _artwork(db: Database, user_id: int, rows: Sequence[Article]) -> dict[int, str | None]:
    """Return the picture of each episode's feed."""
    episodes = {row.id: row.feed_id for row in rows if row.audio_url and row.feed_id}
    followed = feeds.with_ids(db, user_id, set(episodes.values())) if episodes else ()
    by_feed = {feed.id: feed.image_url for feed in followed}
    return {id_: by_feed.get(feed_id) for id_, feed_id in episodes.items()}


def of_articles(db: Database, user_id: int, rows: Sequence[Article]) -> dict[int, list[str]]:
    """Return all that each article may show, in the order in which a reader comes to it."""
    best, details = _in_best_bodies(db, user_id, rows), Details(db, rows)
    artwork = _artwork(db, user_id, rows)

    def all_of(row: Article) -> list[str]:
        files = [n.url for n in details.enclosures(row) if (n.mime_type or "").startswith("image")]
        # A client may still show the feed's text when the full text has come.
        own = _in(details.column("html").get(row.id) or "") if row.page_id or row.starred else []
        listed = [*(url for url, _ in best[row.id]), row.image_url, artwork.get(row.id), *files]
        return list(dict.fromkeys(filter(None, [*listed, *(url for url, _ in own)])))

    return {row.id: all_of(row) for row in rows}


def thumbnails(db: Database, user_id: int, rows: Sequence[Article]) -> dict[int, str]:
    """Choose what a star keeps, since the site may be gone; else the feed's, else the body's."""
    rows = [row for row in rows if not mail.came_by_mail(row.guid)]
    unsure = [row for row in rows if row.starred or row.page_id or not row.image_url]
    inside, artwork = _in_best_bodies(db, user_id, unsure), _artwork(db, user_id, unsure)
    chosen = {}
    for row in rows:
        suitable = [url for url, is_suitable in inside.get(row.id, ()) if is_suitable]
        kept = (url for url in suitable if url.startswith("/"))
        if first := next(
            filter(None, [*kept, row.image_url, artwork.get(row.id), *suitable]), None
        ):
            chosen[row.id] = first
    return chosen
