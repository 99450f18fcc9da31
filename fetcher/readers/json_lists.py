"""Reading a list of posts from any JSON reply, by JMESPath. Pure."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from jmespath.exceptions import JMESPathError

from fetcher.parsing import CutOff, Document, Item, OverLimit
from fetcher.parsing.errors import NoList
from fetcher.parsing.fields import urls
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Attachment, Text, check_count
from models.articles.identity.fingerprints import page_address
from models.base.selectors import Selectors, for_json, jmespath_key
from models.base.text.decoding import decode

MOST_LISTS, MOST_LEVELS, SAMPLE = 5, 5, 20
NO_LIST = "No list of items with titles was found in the JSON. Give selectors."
NO_MATCH = (
    "The selector for {} matches nothing in the JSON. If it did before, the reply's shape has"
    " changed: look for the list again."
)
# The usual names of each field, the best first, in lower case and with no underscore.
NAMES = {
    "title": "title headline subject name label tagname summary message text",
    "link": "htmlurl weburl permalink canonicalurl link url href uri path",
    "date": "publishedat datepublished published pubdate publishdate createdat createdutc created"
    " date time timestamp releasedate updatedat updated",
    "content": "contenthtml bodyhtml html content body selftext description summary excerpt text",
    "picture": "image imageurl coverimage cover picture thumbnail thumbnailurl",
    "id": "id guid uuid key",
}
_FITS: dict[str, Callable[[str], object]] = {
    "link": re.compile(r"https?://|/").match,
    "picture": re.compile(r"https?://|/").match,
    "date": parse_date,
}
_WRAPPERS = ("attributes", "data", "fields", "node", "properties")  # which hold an item's fields
_compiled = lru_cache(16)(for_json)


def read(
    body: bytes, url: str, content_type: str, selectors: Selectors | None, _now: datetime
) -> list[Document]:
    """Read the list that the selectors pick, or else each list that is found, the best first."""
    reply = _load(decode(body, content_type))
    if not (lists := [selectors] if selectors else _lists_in(reply)):
        raise NoList(NO_LIST)
    base = urls.base_of(url)
    return [Document(None, None, None, None, _items(reply, s, base), selectors=s) for s in lists]


def _load(text: str) -> Any:
    try:
        return json.loads(text, strict=False)
    except RecursionError:
        raise OverLimit("The JSON nests too deep.") from None
    except ValueError as error:
        if not text.lstrip().startswith(("{", "[")):
            raise NoList("The reply is not JSON. Check the address and its headers.") from None
        if not text.rstrip().endswith(("}", "]")):
            raise CutOff() from None
        raise NoList(f"The reply is not valid JSON: {error}.") from None


def _items(reply: Any, selectors: Selectors, base: str) -> tuple[Item, ...]:
    """Read a list's items. An empty list is no fault, but a missing one is."""
    found = _search(selectors.item, reply)
    if isinstance(found, dict):  # items by their IDs, or the only item
        found = [*found.values()] if all(isinstance(v, dict) for v in found.values()) else [found]
    if not isinstance(found, list):
        raise NoList(NO_MATCH.format("items"))
    check_count(len(found))
    rows = [{name: _field(entry, name, selectors) for name in NAMES} for entry in found]
    for name in ("title", "link"):
        if rows and getattr(selectors, name) and not any(row[name] for row in rows):
            raise NoList(NO_MATCH.format(f"{name}s"))
    items = [_item(row, base) for row in rows if row["title"] or row["link"] or row["content"]]
    if rows and not items:
        raise NoList("The items have no title, link or content by a usual name. Give selectors.")
    return tuple({item.raw_hash: item for item in items}.values())


def _item(row: dict[str, str], base: str) -> Item:
    link = row["link"] and urls.absolute(row["link"], base)
    return Item(
        base=base,
        guid=page_address(link) if link else "" if row["link"] else row["id"],
        titles=(Text(row["title"], "unknown"),),
        bodies=(Text(row["content"], "unknown"),),
        summaries=(),
        links=(row["link"],) if row["link"] else (),
        comment_links=(),
        authors=(),
        dates=(row["date"],),
        attachments=(Attachment(row["picture"], "image"),) if row["picture"] else (),
    )


def _field(entry: Any, name: str, selectors: Selectors) -> str:
    selector = getattr(selectors, name, None) or _guess(entry, name)
    return _text(_search(selector, entry)) if selector else ""


def _search(selector: str, value: Any) -> Any:
    try:
        return _compiled(selector)(value)
    except (JMESPathError, TypeError, ValueError) as error:
        function = getattr(error, "function_name", None)  # its message would quote the reply
        problem = f"gives {function}() a value that it cannot take" if function else "fails"
        raise NoList(f"A selector {problem} on this JSON. Check the selectors.") from None


def _text(value: Any) -> str:
    """Return a value as text: a list's first, and WordPress's `rendered` form of a field."""
    value = value[0] if value and isinstance(value, list) else value
    value = value.get("rendered") if isinstance(value, dict) else value
    return str(value).strip() if type(value) in (str, int, float) else ""


def _guess(entry: Any, name: str) -> str | None:
    """Return the selector of the field of an item that has the most usual name."""
    if not isinstance(entry, dict):
        return None
    keys = {re.sub("[_-]", "", key.lower()): key for key in entry}
    for key in filter(None, map(keys.get, NAMES[name].split())):
        if _FITS.get(name, bool)(_text(entry[key])):
            return jmespath_key(key)
    inner = ((key, _guess(entry.get(key), name)) for key in _WRAPPERS)
    return next((f"{key}.{selector}" for key, selector in inner if selector), None)


def _lists_in(reply: Any) -> list[Selectors]:
    """Return the selectors of the reply's lists, first those with the most fields and items."""
    found = {}
    for path, entries in _arrays(reply, "", MOST_LEVELS):
        selectors = Selectors(path or "@")
        for name in ("title", "link", "date", "content"):
            guesses = Counter(filter(None, (_guess(entry, name) for entry in entries[:SAMPLE])))
            if guesses:
                selectors = replace(selectors, **{name: guesses.most_common(1)[0][0]})
        if selectors.title and selectors.are_short_enough:
            found[selectors] = (len(json.loads(selectors.stored)), len(entries))
    return sorted(found, key=found.__getitem__, reverse=True)[:MOST_LISTS]


def _arrays(value: Any, path: str, levels: int) -> Iterator[tuple[str, list[Any]]]:
    if isinstance(value, list):
        yield path, value
    elif isinstance(value, dict) and levels:
        for key, inner in value.items():
            yield from _arrays(inner, f"{path}.{jmespath_key(key)}".removeprefix("."), levels - 1)
