"""The posts that a page describes in JSON-LD, in schema.org's terms."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from html import unescape
from typing import Any, NamedTuple

from fetcher.parsing.fields import urls

TYPE = "application/ld+json"
SELECTOR = f'script[type="{TYPE}"]'  # as `item`, it stands for the posts that those describe
_POST = re.compile(r"Article|Posting|ListItem|Episode|VideoObject|Event|Recipe|Report")


class Described(NamedTuple):
    title: str = ""
    date: str = ""
    excerpt: str = ""
    picture: str = ""


def posts(scripts: Iterable[str], base: str) -> dict[str, Described]:
    """Return the posts of all the scripts by link, in the page's order."""
    found: dict[str, Described] = {}
    waiting: list[Any] = []
    for script in scripts:
        with suppress(ValueError, RecursionError):
            waiting.append(json.loads(script, strict=False))
    for node in waiting:
        if isinstance(node, list):
            waiting += node
        elif isinstance(node, dict) and "Breadcrumb" not in (kind := str(node.get("@type"))):
            waiting += node.values()
            link = _text(node, "url", "mainEntityOfPage", "item", "@id")
            if _POST.search(kind) and (link := urls.absolute(link, base) or ""):
                new = _described(node)
                old = found.get(link, new)
                found[link] = Described(*(a or b for a, b in zip(old, new, strict=True)))
    return found


def _described(node: dict[str, Any]) -> Described:
    return Described(
        unescape(_text(node, "headline", "name")),  # sites' templates escape it as HTML
        _text(node, "datePublished", "uploadDate", "dateCreated"),
        unescape(_text(node, "description", "abstract")),
        _text(node, "image", "thumbnailUrl"),
    )


def _text(node: dict[str, Any], *keys: str) -> str:
    """Return the first key's value that is a text, a list's first, or an object's address."""
    for value in map(node.get, keys):
        value = value[0] if value and isinstance(value, list) else value
        value = value.get("url") or value.get("@id") if isinstance(value, dict) else value
        if value and isinstance(value, str):
            return value
    return ""
