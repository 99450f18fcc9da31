"""Names, from the ways in which feeds write an author."""

import re
from collections.abc import Iterable

from fetcher.parsing.fields import lines
from fetcher.parsing.items import Text

MAX_AUTHORS = 20
MAX_AUTHOR_CHARACTERS = 500

_ADDRESS = re.compile(r"[<(]?(?<![\w@.+:-])(?:mailto:)?[\w.+-]+@[\w-]+(?:\.[\w-]+)*[>)]?")


def byline(authors: Iterable[str]) -> str | None:
    """The distinct names, joined with commas. An address with no name gives nothing."""
    names = dict.fromkeys(filter(None, map(_name, authors)))
    return lines.shorten(", ".join(names), MAX_AUTHOR_CHARACTERS) or None


def _name(author: str) -> str:
    name = lines.line(Text(author, "unknown"))
    if "@" in name:
        name = " ".join(_ADDRESS.sub("", name).split()).strip(" ,-")
        if name[:1] + name[-1:] in ("()", '""'):
            name = name[1:-1].strip()
    return name
