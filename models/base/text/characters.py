"""Which characters may be stored, and how many."""

import re

MAX_DESCRIPTION = 5000
_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_ASCII_CONTROLS = bytes(code for code in range(0x80) if _UNSTORABLE.match(chr(code)))
_C1 = re.compile(rb"\xc2[\x80-\x9f]")


def storable(text: str) -> str:
    """Drops control characters (bar newline and tab), lone surrogates, U+FFFE and U+FFFF.

    PostgreSQL refuses NUL, UTF-8 has no surrogates, and XML cannot carry most of the rest.
    """
    return text if is_storable(text) else _UNSTORABLE.sub("", text)


def is_storable(text: str) -> bool:
    """Looks at the UTF-8 bytes, which is several times as quick as searching for the pattern."""
    try:
        encoded = text.encode()
    except UnicodeEncodeError:
        return False
    if len(encoded.translate(None, _ASCII_CONTROLS)) < len(encoded):
        return False
    return text.isascii() or not (_C1.search(encoded) or "\ufffe" in text or "\uffff" in text)


def one_line(text: str) -> str:
    """Storable text, stripped, with each run of white space as one space."""
    return " ".join(storable(text.replace("\r", " ")).split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip(" \t\n") + "…"
