"""A message's plain text as HTML, with its links made to work."""

import re
from html import escape

from models.base import mail

_LINK = re.compile(r'(https?://[^\s<>"]+)', re.IGNORECASE)
_OPENERS = {")": "(", "]": "["}


def unflowed(text: str, deletes_spaces: bool) -> str:
    """Join the lines that `format=flowed` has broken (RFC 3676)."""
    paragraphs: list[list[str]] = []
    open_depth = None  # of the quotation whose last line goes on
    for line in re.split(r"\r?\n", text):
        depth = len(line) - len(line.lstrip(">"))
        line = line[depth:].removeprefix(" ")
        is_signature = line == "-- "
        if depth != open_depth or is_signature:
            paragraphs.append([">" * depth + " "] if depth else [])
        flows = line.endswith(" ") and not is_signature
        paragraphs[-1].append(line[:-1] if flows and deletes_spaces else line)
        open_depth = depth if flows else None
    return "\n".join(map("".join, paragraphs))


def as_html(text: str) -> str:
    paragraphs = filter(str.strip, re.split(r"\n\s*\n", text.strip()))
    return "".join(f"<p>{'<br>'.join(map(_line, each.splitlines()))}</p>" for each in paragraphs)


def _line(line: str) -> str:
    parts = _LINK.split(line)
    written = [_text(parts[0])]
    for found, after in zip(parts[1::2], parts[2::2], strict=True):
        # A link that stands alone or in angle brackets may well end in a full stop of its own.
        is_exact = found == line.strip() or after.startswith(">")
        link = found if is_exact else _without_punctuation(found)
        written += [
            f'<a href="{escape(link)}">{_text(link)}</a>',
            _text(found[len(link) :] + after),
        ]
    return "".join(written)


def _without_punctuation(link: str) -> str:
    link = link.rstrip(".,;:!?'")
    if (opener := _OPENERS.get(link[-1])) and link.count(opener) < link.count(link[-1]):
        return link[:-1]
    return link


def _text(text: str) -> str:
    return escape(mail.masked(text), quote=False)
