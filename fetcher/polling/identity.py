"""Which stored article, if any, an item is. Pure; docs/feeds.md gives the rules in words.

The hashes are stored, so a change to what goes into them needs a migration.
"""

import re
from hashlib import sha256

from fetcher.parsing import Article, improvements
from fetcher.parsing.articles import Versions
from models.articles.identity.fingerprints import Fingerprint, Traits
from models.base.urls import TRACKING

WEB_SCHEME = re.compile(r"https?://", re.IGNORECASE)
AROUND_FILE = re.compile(r"^https?://|[?#].*", re.IGNORECASE)


def _hash(*parts: str | None) -> int:
    text = "\0".join(part or "" for part in parts)
    return int.from_bytes(sha256(text.encode()).digest()[:8], "big", signed=True)


def _trait(text: str | None) -> int:
    return _hash(text) if text else 0


def plain_link(link: str) -> str:
    """Without the scheme and the tracking parameters."""
    rest, _, fragment = WEB_SCHEME.sub("", link, count=1).partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if pair and not TRACKING.match(pair))
    fragment = "" if TRACKING.match(fragment) else fragment
    return path + (query and f"?{query}") + (fragment and f"#{fragment}")


def fingerprint(versions: Versions) -> Fingerprint:
    """Goes by the basic cleaning, so that a better one leaves stored articles recognisable."""
    article = versions.basic
    link = article.link and plain_link(article.link)
    guid = article.guid
    if guid and WEB_SCHEME.match(guid):
        guid = plain_link(guid)
    date = article.published_at.isoformat() if article.published_at else None
    # Episodes and comics may have nothing but their file to tell them apart.
    audio = article.audio_url and plain_link(article.audio_url)
    prose = article.content or article.html or article.image_url or ""
    text = _trait(prose + (audio or ""))
    if guid or link:
        identity = _hash(guid or link)
    elif article.title:
        identity = _hash("title", article.title, date)
    else:
        identity = text
    likeness = None
    if link and article.title and date:
        likeness = _hash(link, article.title, date)
    elif link and text:
        likeness = _hash(link, article.title, date, str(text))
    whole = _whole(article)
    shown = (whole if versions.shown is article else _whole(versions.shown)) & ~0xFF
    file = _trait(audio and AROUND_FILE.sub("", audio))
    parts = (_trait(link), _trait(article.title), _trait(date), text, whole)
    traits = Traits(*parts, _trait(prose) if file else text, file, shown | improvements.VERSION)
    return Fingerprint(identity, likeness, traits)


def _whole(article: Article) -> int:
    addresses = (article.link, article.audio_url, article.comment_link)
    link, audio, comments = (each and plain_link(each) for each in addresses)
    date = article.published_at.isoformat() if article.published_at else None
    return _hash(
        *(link, article.title, date, article.author, article.description, article.html),
        *(article.image_url, audio, comments),
    )
