"""What an XML feed says of itself: its icon, and where it has moved."""

import re

from fetcher.parsing.errors import NotAFeed
from fetcher.parsing.fields import urls
from fetcher.parsing.formats.elements import Children, string_of
from fetcher.parsing.items import Channel
from models.base.text.lenient_xml import Element

_ICONS = ("atom:icon", "webfeeds:icon", "itunes:image", "image", "atom:logo")
# Any word would pass for a relative address, such as the "none" of a form that was left unfilled.
_ADDRESS = re.compile(r"https?:|/|\.\.?/|www\.|[\w/-]+\.(?:xml|rss|atom|rdf)$", re.I)


def icons(channel: Children, top: Children, base: str) -> tuple[str, ...]:
    """Best first. RSS 1.0 has its image beside the channel."""
    found = [
        (each.findtext("{*}url") or each.get("href") or each.get("url") or each.text or "").strip()
        for each in channel.all(*_ICONS) + top.all("image")
    ]
    return tuple((base and urls.absolute(url, base)) or url for url in found if url)


def new_addresses(channel: Children) -> tuple[str, ...]:
    names = ("newlocation", "atom:newlocation")
    elements = channel.all("itunes:new-feed-url", *names)
    for redirect in channel.inside("redirect") + channel.inside("atom:redirect"):
        elements += redirect.all(*names)
    return tuple(filter(_ADDRESS.match, map(string_of, elements)))


def read_redirect(root: Element, address: str) -> Channel:
    """A <redirect> document, which a publisher leaves in the place of a feed."""
    found = new_addresses(Children(root, ""))
    if not urls.first_url(found, address):
        raise NotAFeed("The feed has moved, but does not say where to. Look for it on its site.")
    return Channel(titles=(), descriptions=(), links=(), ttl="", items=[], new_addresses=found)
