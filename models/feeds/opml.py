"""A user's feeds, in from and out to other readers."""

from collections.abc import Iterator

from models.base import inputs, urls
from models.base.errors import BadInput
from models.base.text.characters import storable
from models.base.text.opml import LONGEST_VALUE, OpmlError, Outline, read_opml, write_opml
from models.database import Database
from models.feeds import feeds, folders
from models.feeds.lists import Imported, Listed, Rejected, follow, trimmed

# Miniflux's and FreshRSS's attributes that are a header's value.
HEADERS = {
    "useragent": "User-Agent",
    "curlopt_useragent": "User-Agent",
    "curlopt_cookie": "Cookie",
}
SCRAPED = ("xpath", "dotnotation")  # in the type of FreshRSS's rows that are no feeds


def import_feeds(db: Database, user_id: int, document: str | bytes) -> Imported:
    return follow(db, user_id, [listed_in(outline) for outline in outlines_of(document)])


def outlines_of(document: str | bytes) -> Iterator[Outline]:
    try:
        return read_opml(document)
    except OpmlError as error:
        raise BadInput("opml", f"cannot be read. {error}") from None


def listed_in(outline: Outline) -> Listed | Rejected:
    """With those of Miniflux's and FreshRSS's settings that a feed has here too."""
    row = outline.attributes
    if not outline.url:
        name = f'The row "{outline.title[: inputs.MAX_NAME]}"' if outline.title else "A row"
        return Rejected("", f"{name} has no feed address: its xmlUrl is empty.")
    if any(word in row.get("type", "").lower() for word in SCRAPED):
        reason = "url is a page that FreshRSS scrapes, not a feed."
        return Rejected(storable(outline.url[: urls.MAX_URL]), reason)
    listed = row.get("curlopt_httpheader", "")[:LONGEST_VALUE]
    lines = (line.partition(":") for line in listed.splitlines())
    headers = {name.strip().title(): value for name, _, value in lines if value.strip()}
    whole = Listed(
        url=outline.url,
        title=outline.title,
        folders=outline.folders,
        paused=row.get("disabled", "").lower() == "true",
        full_text=row.get("crawler", "").lower() == "true" or bool(row.get("cssfullcontent")),
        headers=headers | {name: row[key] for key, name in HEADERS.items() if row.get(key)},
    )
    return trimmed(whole)


def export_feeds(db: Database, user_id: int) -> str:
    listed = feeds.every(db, user_id)
    with db.read() as tx:
        names = folders.of_feeds(tx, [feed.id for feed in listed])
        unnamed = feeds.unnamed(tx, user_id)  # an import would keep the host as their name
    return write_opml(
        [
            Outline(feed.url, None if feed.id in unnamed else feed.title, tuple(names[feed.id]))
            for feed in listed
        ],
        {feed.url: feed.site_url for feed in listed if feed.site_url},
    )
