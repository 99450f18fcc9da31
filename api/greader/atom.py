"""Items as Atom, which newsboat reads in its `feedhq` mode."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from xml.sax.saxutils import escape, quoteattr

from api.greader import names
from api.greader.items import Item
from models.base.text.characters import storable

SCHEME = "http://www.google.com/reader/"
NAMESPACES = (
    'xmlns="http://www.w3.org/2005/Atom" xmlns:gr="http://www.google.com/schemas/reader/atom/"'
)


def document(
    stream: str,
    title: str,
    site_url: str | None,
    now: datetime,
    continuation: str | None,
    batches: Iterable[list[Item]],
) -> Iterator[str]:
    heading = [
        f'<?xml version="1.0" encoding="UTF-8"?>\n<feed {NAMESPACES}>',
        _element("id", f"tag:google.com,2005:reader/{stream}"),
        _element("title", title),
        _element("updated", _date(now)),
        _element("link", rel="alternate", href=site_url) if site_url else "",
        _element("gr:continuation", continuation) if continuation else "",
    ]
    yield "".join(heading)
    for batch in batches:
        yield "".join(map(_entry, batch))
    yield "</feed>"


def _entry(item: Item) -> str:
    article, tags = item.article, item.details.tags[item.article.id]
    # Without `fresh`, newsboat would keep an article read that was marked unread elsewhere.
    states = ["reading-list", "read" if article.read else "fresh"]
    if article.starred:
        states.append("starred")
    parts = [
        _element("id", names.item_id(article.id)),
        _element("title", item.details.headline(article), type="text"),
        _element("published", _date(article.timeline_at)),
        _element("updated", _date(article.arrived_at)),
        _element("content", item.html, type="html"),
        *(_element("category", term=names.STATE + s, scheme=SCHEME, label=s) for s in states),
        # With the scheme, newsboat would take a tag called "read" for the state.
        *(_element("category", term=names.label(tag), label=tag) for tag in tags),
    ]
    if article.author:
        parts.append(f"<author>{_element('name', article.author)}</author>")
    if article.link:
        parts.append(_element("link", rel="alternate", href=article.link))
    parts += (_element("link", rel="enclosure", **file) for file in item.files())
    return f"<entry>{''.join(parts)}</entry>"


def _element(tag: str, text: str = "", **attributes: str) -> str:
    listed = "".join(f" {name}={quoteattr(storable(value))}" for name, value in attributes.items())
    return f"<{tag}{listed}>{escape(storable(text))}</{tag}>"


def _date(time: datetime) -> str:
    return time.isoformat(timespec="seconds")
