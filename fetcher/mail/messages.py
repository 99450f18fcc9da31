"""From a message's bytes to an article. Pure.

The article gets no link, so nothing ever fetches a page on its behalf.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from email.parser import BytesHeaderParser
from email.utils import parseaddr
from html import escape
from typing import cast
from urllib.parse import unquote

from fetcher.jobs.pictures import as_kept_picture
from fetcher.mail import layout, plain
from fetcher.parsing.items import Item, Text
from fetcher.parsing.markup import nesting
from fetcher.parsing.markup.sanitiser import MAX_HTML_BYTES, MAX_SOURCE_CHARACTERS
from fetcher.polling.drafts import draft_of
from models.articles.resemblance import NO_COPIES
from models.base import mail
from models.base.pictures import Picture
from models.base.text.decoding import decode
from models.base.text.plain_text import text_of
from models.features.mail import contents
from models.workflows.newsletters import Message

MOST_RECIPIENTS = 100
# Blind copies and mail from lists name their recipient only in what servers add, which is first.
RECIPIENT_HEADERS = (
    *("Delivered-To", "X-Original-To", "Envelope-To", "X-Envelope-To", "X-Delivered-To"),
    *("X-Forwarded-To", "X-Rcpt-To", "X-Apparently-To", "Original-Recipient", "Received"),
    *("To", "Cc", "Bcc", "Resent-To", "Resent-Cc"),
)
STAYS = "The original stays in the server's mailbox, where an admin can get it."
_END_OF_HEADERS = re.compile(rb"\r?\n\r?\n")
_SIGNATURE = re.compile(r"application/(?:x-)?(?:pgp|pkcs7)-signature")


def tags_of(headers: bytes, address: str) -> list[str]:
    """Return the tags of the addresses that a message was sent to."""
    parsed = BytesHeaderParser().parsebytes(headers)
    values = (str(value) for name in RECIPIENT_HEADERS for value in parsed.get_all(name, []))
    return mail.tags_in(" ".join(values), address)[:MOST_RECIPIENTS]


def guid_of(raw: bytes, arrived_at: datetime | None) -> str:
    """Name a message by what its sender wrote, which is the same in every copy of it.

    Senders leave out or reuse a Message-ID, so that alone tells nothing.
    """
    head, *body = _END_OF_HEADERS.split(raw, 1)
    parsed = BytesHeaderParser().parsebytes(head)
    written = sorted(
        (name.lower(), value.split())
        for name, value in parsed.raw_items()
        if name.lower() in ("message-id", "from", "subject", "date")
    )
    named = ascii([written, "date" in parsed or str(arrived_at)]).encode()
    return mail.GUID_START + hashlib.sha256(b"".join([named, *body])).hexdigest()


def read(raw: bytes, guid: str, arrived_at: datetime | None, trouble: str = "") -> Message:
    """Make the article of a message. With `trouble`, it says that in place of the body."""
    message = message_from_bytes(raw, policy=policy.default)
    body = _Body([] if trouble else list(_shown_parts(message)))
    name, sender = parseaddr(_written(message, "From"))
    item = Item(
        base=body.base,
        guid=guid,
        titles=(Text(mail.masked(_header(message, "Subject")), "plain"),),
        bodies=(Text(body.html, "html"),),
        summaries=(),
        links=(),
        comment_links=(),
        authors=(mail.masked(_decoded(name)) or sender.rpartition("@")[2],),
        dates=(_header(message, "Date"), arrived_at.isoformat() if arrived_at else ""),
        attachments=(),
    )
    draft = draft_of(item, 0)
    notes = [trouble] if trouble else []
    if body.left_out:
        notes.append(f"These attachments are not kept here: {', '.join(body.left_out[:20])}.")
    is_huge = len(body.html) > MAX_SOURCE_CHARACTERS or body.html.count("<") > nesting.MAX_TAGS
    if is_huge or (draft and len(draft.fields["html"].encode()) > 0.7 * MAX_HTML_BYTES):
        notes.append("This message is so long that its end may be missing.")
    if body.html.strip() and not (draft and draft.fields["html"]):
        notes.append("Nothing in this message can be shown here.")
    if notes:
        notice = f"<p><em>{escape(mail.masked(' '.join(notes)))} {STAYS}</em></p>"
        draft = draft_of(replace(item, bodies=(Text(notice + body.html, "html"),)), 0)
    if not draft:
        raise ValueError("the message could not be cleaned")
    shown = [picture for name, picture in body.pictures.items() if name in draft.fields["html"]]
    brought = contents.Contents(shown, _unsubscribe_url(message))
    # Two confirmations may differ in their links alone, so no message counts as a copy.
    return Message(replace(draft, keys=NO_COPIES), brought, is_whole=not notes)


def _header(message: EmailMessage, name: str) -> str:
    """Return a header as decoded text. The library's stricter readings raise at malformed ones."""
    return _decoded(_written(message, name))


def _written(message: EmailMessage, name: str) -> str:
    raw = next((value for key, value in message.raw_items() if key.lower() == name.lower()), "")
    content_type = str(message.get("Content-Type", ""))
    return raw and decode(raw.encode("utf-8", "surrogateescape"), content_type)


def _decoded(words: str) -> str:
    return str(policy.default.header_fetch_parse("Comments", words)).strip()


def _unsubscribe_url(message: EmailMessage) -> str | None:
    """Return the web address in List-Unsubscribe, or else its mail address."""
    header = "".join(_header(message, "List-Unsubscribe").split())
    listed = re.findall(r"<([^<>]*)>", header) or header.split(",")
    usable = filter(contents.UNSUBSCRIBE_URL.fullmatch, listed)
    return min(usable, key=lambda url: url.lower().startswith("mailto:"), default=None)


def _shown_parts(part: EmailMessage) -> Iterator[EmailMessage]:
    """Yield a message's single parts. Of alternatives, that with HTML is taken."""
    if not part.is_multipart():
        yield part
        return
    inner = [list(_shown_parts(each)) for each in cast(list[EmailMessage], part.get_payload())]
    if part.get_content_subtype() == "alternative":
        files = [[each for each in parts if not _is_text(each)] for parts in inner]
        best = max(reversed(inner), key=_worth)
        others = [each for parts in files for each in parts if each not in best]
        inner = [best, [each for each in others if each.get_content_maintype() != "text"]]
    for parts in inner:
        yield from parts


def _worth(parts: list[EmailMessage]) -> tuple[bool, bool]:
    texts = [each for each in parts if _is_text(each)]
    pages = [_text_in(each) for each in texts if each.get_content_subtype() == "html"]
    has_page = any("<img" in page.lower() or text_of(page) for page in pages)
    return has_page, len(texts) > len(pages)


def _is_text(part: EmailMessage) -> bool:
    # A multipart that is single has lost its boundary, and is best shown as it is.
    kind = part.get_content_type()
    return kind.startswith(("text/html", "text/plain", "multipart/")) and not part.is_attachment()


def _bytes_in(part: EmailMessage) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text_in(part: EmailMessage) -> str:
    return decode(_bytes_in(part), f"text/plain; charset={part.get_content_charset() or ''}")


class _Body:
    """A message's parts as one piece of HTML, in which pictures have their stand-in addresses."""

    def __init__(self, parts: list[EmailMessage]) -> None:
        self.pictures: dict[str, Picture] = {}  # by name
        self.left_out: list[str] = []
        self.base = ""
        self._sources: dict[str, str] = {}  # by what the HTML calls them
        self._used: set[str] = set()
        attached = [self._attach(part) for part in parts if not _is_text(part)]
        self.html = "".join([self._html_of(part) for part in parts if _is_text(part)])
        unused = (source for source in attached if source and source not in self._used)
        self.html += "".join(f'<p><img src="{source}" alt=""></p>' for source in unused)

    def _attach(self, part: EmailMessage) -> str | None:
        picture = as_kept_picture(_bytes_in(part))
        if not picture or len(self.pictures) >= contents.MOST_PICTURES:
            if not _SIGNATURE.fullmatch(part.get_content_type()):
                self.left_out.append((part.get_filename() or part.get_content_type())[:100])
            return None
        self.pictures[name := picture.name()] = picture
        content_id = "cid:" + _header(part, "Content-ID").strip("<> ")
        for label in filter(None, (content_id, _header(part, "Content-Location"))):
            self._sources[unquote(label).lower()] = contents.STAND_IN + name
        return contents.STAND_IN + name

    def _source_for(self, written: str) -> str:
        if source := self._sources.get(unquote(written).lower()):
            self._used.add(source)
        return source or ("" if written.lower().startswith("cid:") else written)

    def _html_of(self, part: EmailMessage) -> str:
        text = _text_in(part)
        if part.get_content_subtype() == "html":
            html, base = layout.simplified(text, self._source_for)
            self.base = self.base or base
            return html
        if str(part.get_param("format")).lower() == "flowed":
            text = plain.unflowed(text, str(part.get_param("delsp")).lower() == "yes")
        return plain.as_html(text)
