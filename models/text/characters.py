"""Which characters may be stored."""

import re

_UNSTORABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def storable(text: str) -> str:
    """Drops control characters (bar newline and tab), lone surrogates, U+FFFE and U+FFFF.

    PostgreSQL refuses NUL, UTF-8 has no surrogates, and XML cannot carry most of the rest.
    """
    return _UNSTORABLE.sub("", text)


def one_line(text: str) -> str:
    """Storable text, stripped, with each run of white space as one space."""
    return " ".join(storable(text.replace("\r", " ")).split())
