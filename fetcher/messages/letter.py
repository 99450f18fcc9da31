"""A message as an e-mail that loads no picture, in HTML and in plain text. Pure."""

from collections.abc import Iterator
from html import escape

from fetcher.messages.content import Entry, Message

# Mail programs drop style sheets, so each element has its own. The colours are the dashboard's.
SERIF = "font-family:Charter,Georgia,serif"
LINK = "color:#3a47a8;text-decoration:none"
MUTED = "color:#615f66;font-size:13px"
PAGE = (
    "max-width:640px;margin:0 auto;padding:16px;background:#fffefb;color:#20212b;"
    "font:15px/1.5 system-ui,sans-serif;overflow-wrap:anywhere"
)
OPEN = "Open in Feedloom"


def _tag(name: str, style: str, text: str) -> str:
    return f'<{name} dir="auto" style="{style}">{escape(text)}</{name}>' if text else ""


def _link(text: str, url: str | None, style: str) -> str:
    if not url:
        return _tag("span", style, text)
    return f'<a href="{escape(url)}" style="{LINK};{style}">{escape(text)}</a>'


def _brief(entry: Entry) -> str:
    feed = _tag("bdi", MUTED, entry.feed)
    return f'<p dir="auto" style="margin:6px 0">{_link(entry.headline, entry.link, "")} {feed}</p>'


def _whole(entry: Entry) -> str:
    headline = _link(entry.headline, entry.link, f"{SERIF};font-size:19px;font-weight:700")
    parts = [
        _tag("div", MUTED, entry.feed),
        f'<div dir="auto" style="line-height:1.3">{headline}</div>',
        _tag("p", "margin:6px 0", entry.line),
        *map(_brief, entry.others),
        _tag("div", MUTED, entry.note),
    ]
    return f'<div style="padding:16px 0;border-top:1px solid #e6e1d5">{"".join(parts)}</div>'


def _more(count: int) -> str:
    return f"And {count:,} more." if count else ""


def _is_one(message: Message) -> bool:
    """Whether the title only repeats the message's one headline."""
    return [n.headline for part in message.sections for n in part.entries] == [message.title]


def html(message: Message) -> str:
    parts = [] if _is_one(message) else [_tag("h1", f"{SERIF};font-size:26px", message.title)]
    for section in message.sections:
        parts.append(_tag("h2", "font-size:15px;margin:24px 0 8px", section.heading))
        parts += map(_brief if section.heading else _whole, section.entries)
        parts.append(_tag("p", f"margin:6px 0;{MUTED}", _more(section.more)))
    if message.link:
        parts.append(f'<p style="margin:24px 0 0">{_link(OPEN, message.link, "")}</p>')
    return f'<div style="{PAGE}">{"".join(parts)}</div>'


def plain(message: Message) -> str:
    def paragraphs() -> Iterator[list[str | None]]:
        for section in message.sections:
            yield [section.heading.upper()]
            for entry in section.entries:
                others = (f"- {n.headline} ({n.feed}) {n.link or ''}" for n in entry.others)
                yield [entry.headline, entry.feed, entry.line, entry.link, *others, entry.note]
            yield [_more(section.more)]
        yield [message.link and f"{OPEN}: {message.link}"]

    return "\n\n".join(filter(None, ("\n".join(filter(None, lines)) for lines in paragraphs())))
