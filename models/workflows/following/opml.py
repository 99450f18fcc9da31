"""A user's feeds, in from and out to other readers."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from models.base import inputs, urls
from models.base.errors import BadInput
from models.base.text.characters import storable
from models.base.text.opml import LONGEST_VALUE, OpmlError, Outline, read_opml, write_opml
from models.database import Database
from models.library.feeds import feeds, folders
from models.sources import privacy
from models.sources.addresses import Address
from models.workflows.following import opml_lists
from models.workflows.following.lists import Imported, Listed, Rejected, follow, trimmed

# Miniflux's and FreshRSS's attributes that are a header's value.
HEADERS = {
    "useragent": "User-Agent",
    "curlopt_useragent": "User-Agent",
    "curlopt_cookie": "Cookie",
}
SELECTORS = ("contentselector", "scraperrules", "cssfullcontent")  # ours, and those two
FILTERS = {
    *("blocklistrules", "keeplistrules", "blockfilterentryrules", "keepfilterentryrules"),
    "filtersactionread",
}
UNREAD_FILTERS = "A feed's filters. To have them read, import the file in the dashboard."
PASSWORD_LEFT_OUT = "passwordLeftOut"
LEFT_OUT = (
    "Left out for sharing. Passwords: {}. Feeds whose address holds a token: {}."
    " To move to another reader, export again with secrets."
)


class Export(NamedTuple):
    document: str
    without_password: list[str]  # the titles of these feeds
    left_out: list[str]


def import_feeds(db: Database, user_id: int, document: str | bytes) -> Imported:
    """Follow a document's feeds with their settings. Their filters are only reported."""
    rows, filtered = [], []
    for outline in outlines_of(document):
        rows.append(row := listed_in(outline))
        if isinstance(row, Listed) and any(map(outline.attributes.get, FILTERS)):
            filtered.append(Rejected(row.url, UNREAD_FILTERS))
    done = follow(db, user_id, rows)
    return replace(done, left_behind=done.left_behind + filtered)


def outlines_of(document: str | bytes) -> Iterator[Outline]:
    try:
        return read_opml(document)
    except OpmlError as error:
        raise BadInput("opml", f"cannot be read. {error}") from None


def listed_in(outline: Outline) -> Listed | Rejected:
    """Turn an outline into a feed, with the Miniflux or FreshRSS settings that exist here too."""
    row = outline.attributes
    if not outline.url:
        name = f'The row "{outline.title[: inputs.MAX_NAME]}"' if outline.title else "A row"
        if link := row.get("url", "").strip():
            reason = f"{name} is a link, not a feed. Add its address by itself to look for a feed."
            return Rejected(storable(link[: urls.MAX_URL]), reason)
        return Rejected("", f"{name} has no feed address: its xmlUrl is empty.")
    try:
        kind, selectors = opml_lists.reading_of(row)
    except BadInput as error:
        return Rejected(storable(outline.url[: urls.MAX_URL]), str(error))
    listed = row.get("curlopt_httpheader", "")[:LONGEST_VALUE]
    lines = (line.partition(":") for line in listed.splitlines())
    headers = {name.strip().title(): value for name, _, value in lines if value.strip()}
    flags = {name for name, value in row.items() if value.lower() == "true"}
    whole = Listed(
        url=outline.url,
        kind=kind,
        selectors=selectors,
        title=outline.title,
        folders=outline.folders,
        paused="disabled" in flags,
        full_text=bool(flags & {"crawler", "fulltext"} or row.get("cssfullcontent")),
        content_selector=next(filter(None, map(row.get, SELECTORS)), None),
        hide_from_unread=bool(flags & {"hideglobally", "hidefromunread"}),
        headers=headers | {name: row[key] for key, name in HEADERS.items() if row.get(key)},
        lacks_password=PASSWORD_LEFT_OUT.lower() in row,
    )
    return trimmed(whole)


def export_feeds(db: Database, user_id: int, *, with_secrets: bool = False) -> Export:
    """Write a user's feeds as OPML. Unless secrets are asked for, the file is safe to share.

    A feed with a token in its address is then left out, since no other address leads to it.
    """
    listed = [feed for feed in feeds.every(db, user_id) if feed.address.is_fetched]
    with db.read() as tx:
        names = folders.of_feeds(tx, [feed.id for feed in listed])
        unnamed = feeds.unnamed(tx, user_id)  # an import would keep the host as their name
    outlines, site_urls, stripped, left_out = [], dict[str, str](), [], []
    for feed in listed:
        url, site_url, title = feed.url, feed.site_url, None if feed.id in unnamed else feed.title
        if not with_secrets:
            if not (shareable := _to_share(feed)):
                left_out.append(feed.title)
                continue
            if shareable != url:
                stripped.append(feed.title)
                title = None if "@" in feed.title else title  # some readers name a feed by its URL
            url, site_url = shareable, site_url and _shareable(site_url)
        marked = {} if url == feed.url else {PASSWORD_LEFT_OUT: "true"}
        outlines.append(Outline(url, title, tuple(names[feed.id]), marked | _settings(feed)))
        site_urls |= {url: site_url} if site_url else {}
    remark = LEFT_OUT.format(len(stripped), len(left_out)) if stripped or left_out else ""
    return Export(write_opml(outlines, site_urls, remark), stripped, left_out)


def _settings(feed: feeds.Feed) -> dict[str, str]:
    """Return the attributes for the settings that say how a feed is read."""
    flags = {"fullText": feed.full_text, "hideFromUnread": feed.hide_from_unread}
    selector = {"contentSelector": feed.content_selector} if feed.content_selector else {}
    chosen = {name: "true" for name, is_on in flags.items() if is_on}
    return opml_lists.attributes_of(feed.address) | selector | chosen


def _to_share(feed: feeds.Feed) -> str | None:
    """A feed's URL without its password, or None if the rest may be what makes it private."""
    bare = urls.without_userinfo(feed.url)
    if not feed.is_private:
        return bare
    return _shareable(bare) if feed.address.headers or bare != feed.url else None


def _shareable(url: str) -> str | None:
    """Return the URL without its password, or None if the rest holds a secret too."""
    bare = urls.without_userinfo(url)
    return None if privacy.holds_secret(Address(bare)) else bare
