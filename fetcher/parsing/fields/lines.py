"""Plain text on one line, for titles and names."""

import re
from collections.abc import Iterable

from fetcher.parsing.fields import bodies, characters
from fetcher.parsing.items import Text
from fetcher.parsing.markup import wording
from models.base.text.characters import shorten

MAX_TITLE_CHARACTERS = 1000

_MAX_SOURCE_CHARACTERS = 20_000
# "The <b> element" is a fair title, so an opening tag alone does not make a line HTML.
SURELY_HTML = re.compile(r"</[a-z][a-z0-9]*>|<br\s*/?>|<img\s[^<>]*src=", re.I)


def line(text: Text) -> str:
    value = characters.unwrap(text.value[:_MAX_SOURCE_CHARACTERS], text.kind)
    if "<" in value and text.kind != "plain" and _is_markup(value, text):
        value = wording.text(characters.unwrap(value, "html"))
    elif text.kind != "plain":
        value = characters.decode_entities(value)
    return " ".join(characters.clean(value).split())


def first_line(candidates: Iterable[Text], limit: int = MAX_TITLE_CHARACTERS) -> str | None:
    return shorten(next(filter(None, map(line, candidates)), ""), limit) or None


def _is_markup(value: str, text: Text) -> bool:
    return bool(SURELY_HTML.search(value)) or (text.kind == "html" and bodies.has_tags(value))
