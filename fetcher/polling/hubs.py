"""Which WebSub hub a fetched feed names, and whether that hub may be told of it. Pure."""

from urllib.parse import parse_qsl, urlsplit

from requests.utils import parse_header_links

from fetcher.http.redirects import Arrival
from fetcher.parsing import Document
from fetcher.polling.locating import resolved
from models.base import urls
from models.features.websub.websub import Hub
from models.sources import known_sites
from models.sources.addresses import Address
from models.sources.privacy import holds_secret

# Any other parameter may be a key, which many sites repeat in the feed's link to itself.
PUBLIC_PARAMETERS = {"alt", "channel_id", "feed", "format", "playlist_id"}


def named_by(arrival: Arrival, document: Document, address: Address) -> Hub | None:
    """The topic is what the publisher calls the feed, and never the URL that a user gave."""
    header = arrival.reply.headers.get("Link", "")
    link, topic = _linked(header, "hub") or document.hub, _linked(header, "self") or document.topic
    link, topic = known_sites.hub_and_topic(arrival.url) or (link, topic)
    hub = resolved(urls.without_userinfo(arrival.url), link)
    if not (hub and topic and urls.if_valid(topic)) or address.headers:
        return None
    if any(map(_may_hold_secret, (address.url, arrival.url, topic))):
        return None
    return Hub(hub, topic)


def _linked(header: str, relation: str) -> str | None:
    for link in parse_header_links(header):
        values = {name.lower(): value for name, value in link.items()}
        if relation in values.get("rel", "").lower().split():
            return link["url"]
    return None


def _may_hold_secret(url: str) -> bool:
    parts = urlsplit(url)
    names = {name for name, _ in parse_qsl(parts.query, keep_blank_values=True)}
    return holds_secret(Address(url)) or not names <= PUBLIC_PARAMETERS
