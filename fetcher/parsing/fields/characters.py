"""Undoes what publishers' escaping and re-encoding leave in text."""

import re
from html import unescape
from html.entities import html5

from fetcher.parsing.items import TextKind
from models.base.text.characters import is_storable, storable

# Windows-1252 that was once read as Latin-1 has its quotes and dashes among the C1 controls.
_C1_MEANINGS = {code: bytes([code]).decode("cp1252", "ignore") for code in range(0x80, 0xA0)}
_ENTITY = re.compile(r"&(#[0-9]{1,8};|#[xX][0-9a-fA-F]{1,8};|[A-Za-z][A-Za-z0-9]{0,31};)")


def clean(text: str) -> str:
    if is_storable(text):
        return text
    return storable(text.replace("\r\n", "\n").replace("\r", "\n").translate(_C1_MEANINGS))


def decode_entities(text: str) -> str:
    """Unlike `html.unescape`, needs the semicolon, so that "?a=1&copy=2" stays as it is."""
    return _ENTITY.sub(_character, text) if "&" in text else text


def unwrap(text: str, kind: TextKind) -> str:
    """Removes CDATA markers that were escaped along with the text inside them."""
    if kind != "plain" and text.startswith("<![CDATA[") and text.endswith("]]>"):
        return text[len("<![CDATA[") : -len("]]>")]
    return text


def _character(entity: re.Match[str]) -> str:
    return unescape(entity[0]) if entity[1][0] == "#" else html5.get(entity[1], entity[0])
