"""The fingerprint by which an item is recognised. Pure; docs/feeds.md gives the rules in words.

It hashes the publisher's own strings and never the sanitiser's output, so the sanitiser is free to
change. The hashes are stored, so a change to what goes into them needs a higher `Traits.version`.
"""

import re

from fetcher.parsing import Article, Item
from fetcher.parsing.fields import attachments, bodies, lines
from models.articles.identity.fingerprints import (
    WEB_SCHEME,
    Fingerprint,
    Traits,
    hash_of,
    plain_link,
)

AROUND_FILE = re.compile(r"^https?://|[?#].*", re.IGNORECASE)


def fingerprint(item: Item, article: Article) -> Fingerprint:
    """Hash an item. `article` lends only what no sanitiser touches: guid, addresses and date."""
    addresses = (article.link, article.audio_url, article.comment_link)
    link, audio, comments = [url and plain_link(url) for url in addresses]
    guid = plain_link(article.guid) if WEB_SCHEME.match(article.guid or "") else article.guid
    title = lines.first_line(item.titles)
    date = article.published_at.isoformat() if article.published_at else None
    written = [text.value for text in item.bodies + item.summaries]
    # Episodes and comics may have nothing but their file to tell them apart.
    prose = bodies.first_wording(item.bodies + item.summaries, article.link or item.base)
    prose = prose or attachments.first_of_kind("image", item.attachments, item.base) or ""
    if not (guid or link or title or prose or audio):  # a drawing, say
        prose = "".join(written) or article.image_url or ""
    text = _trait(prose + (audio or ""))
    if guid or link:
        identity = _hash(guid or link)
    else:
        identity = _hash("title", title, date) if title else text
    likeness = None
    if link and title and date:
        likeness = _hash(link, title, date)
    elif link and text:
        likeness = _hash(link, title, date, str(text))
    names = (*item.authors, *item.other_authors)
    whole = _hash(link, title, date, article.image_url, audio, comments, *names, *written)
    file = _trait(audio and AROUND_FILE.sub("", audio))
    parts = (_trait(link), _trait(title), _trait(date), text, whole)
    return Fingerprint(identity, likeness, Traits(*parts, _trait(prose) if file else text, file))


def _hash(*parts: str | None) -> int:
    return hash_of("\0".join([part or "" for part in parts]))


def _trait(text: str | None) -> int:
    return hash_of(text) if text else 0
