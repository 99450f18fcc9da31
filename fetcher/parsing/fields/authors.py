"""Names, from the ways in which feeds write an author."""

import re
from functools import lru_cache

from fetcher.parsing.fields import lines
from fetcher.parsing.items import Text
from models.base.text.characters import shorten

MAX_AUTHORS = 20
MAX_AUTHOR_CHARACTERS = 500

_ADDRESS = re.compile(r"[<(]?(?<![\w@.+:'-])(?:mailto:)?[\w.+'-]+@[\w-]+(?:\.[\w-]+)*[>)]?")
_WRAPPED = re.compile(r'"[^"]*"|\((?>[^()]|\([^()]*\))*+\)')


@lru_cache(maxsize=256)  # items inherit their feed's
def byline(authors: tuple[str, ...]) -> str | None:
    """The distinct names, joined with commas. An address with no name gives nothing."""
    names = dict.fromkeys(filter(None, map(_name, authors)))
    return shorten(", ".join(names), MAX_AUTHOR_CHARACTERS) or None


def _name(author: str) -> str:
    name = lines.line(Text(author, "unknown")).removesuffix("<>").rstrip()
    if "@" in name:
        name = " ".join(_ADDRESS.sub("", name).split()).strip(" ,-")
        if _WRAPPED.fullmatch(name):
            name = name[1:-1].strip()
    return name
