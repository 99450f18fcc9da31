"""Bytes to text, when the labels on them may be missing, wrong or at odds."""

import codecs
import re
from contextlib import suppress

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # begins with UTF-16's mark, so it is tried first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Without a mark, a wide encoding shows in the NULs between the first ASCII characters.
_WIDE_STARTS = (
    (re.compile(rb"(?:[^\0]\0\0\0){2}"), "utf-32-le"),
    (re.compile(rb"(?:\0\0\0[^\0]){2}"), "utf-32-be"),
    (re.compile(rb"(?:[^\0]\0){3}"), "utf-16-le"),
    (re.compile(rb"(?:\0[^\0]){3}"), "utf-16-be"),
)
_HEADER_LABEL = re.compile(r"""charset\s*=\s*["']?([\w.:-]{1,40})""", re.I | re.A)
_OWN_LABEL = re.compile(
    r"""<(?:\?xml[^<>]*?encoding|meta[^<>]*?charset)\s*=\s*["']?([\w.:-]{1,40})""", re.I | re.A
)
_LABEL_BYTES = 4096
_SAMPLE_BYTES = 200_000

_WESTERN = "cp1252"
# Publishers name the standard and write its vendor's superset, so browsers read the superset.
_SUPERSETS = {
    "ascii": _WESTERN,
    "big5": "cp950",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "iso8859-1": _WESTERN,
    "iso8859-9": "cp1254",
    "iso8859-11": "cp874",
    "shift_jis": "cp932",
    "tis-620": "cp874",
}
_ALIASES = {
    "iso-8859-8-i": "iso8859-8",
    "windows-31j": "cp932",
    "windows-874": "cp874",
    "windows-949": "cp949",
}
# Python also has codecs that are no character sets, such as "zlib" and "unicode-escape".
_LEGACY = ("big5", "cp12", "cp8", "cp9", "euc", "gb", "iso2022", "iso8859", "koi8", "mac", "shift")
_GUESSES = ["cp1251", "cp1253", "cp1255", "cp1256", "cp874", "gb18030", "big5", "cp949"]
# A byte that is not UTF-8 amid text that is was most likely pasted from a Western document.
_STRAY_BYTES = {0xDC00 + b: bytes([b]).decode(_WESTERN, "replace") for b in range(0x80, 0x100)}


def decode(body: bytes, content_type: str = "") -> str:
    """Decodes by the first that fits: a wide encoding, UTF-8, the labels, a guess. Never raises.

    UTF-8 goes before the labels because other text is all but never valid UTF-8 by chance,
    whereas any bytes are valid in most legacy encodings.
    """
    if wide := _wide_encoding(body):
        return body.decode(wide, "replace").lstrip("\ufeff")
    body = body.removeprefix(codecs.BOM_UTF8)
    if b"\x1b$" not in body:  # ISO-2022 uses seven bits, so it would pass for UTF-8
        with suppress(UnicodeError):
            return body.decode()
    if _is_mostly_utf8(body):
        return body.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)
    for label in _legacy_labels(body, content_type):
        text = body.decode(label, "replace")
        if text.count("\ufffd") <= 1 + _count_non_ascii(text) // 20:
            return text
    return body.decode(_guess(body[:_SAMPLE_BYTES]), "replace")


def _wide_encoding(body: bytes) -> str | None:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if body.startswith(mark):
            return encoding
    return next((encoding for start, encoding in _WIDE_STARTS if start.match(body)), None)


def _legacy_labels(body: bytes, content_type: str) -> list[str]:
    """The header's encoding, then the document's; but Latin-1, a server's default, goes last."""
    found = (
        _HEADER_LABEL.search(content_type),
        _OWN_LABEL.search(body[:_LABEL_BYTES].decode("latin-1")),
    )
    names = (_legacy_codec(match[1]) for match in found if match)
    return sorted(filter(None, names), key=lambda name: name == _WESTERN)


def _legacy_codec(label: str) -> str | None:
    label = label.lower().removeprefix("x-")
    try:
        name = codecs.lookup(_ALIASES.get(label, label)).name
    except LookupError:
        return None
    name = _SUPERSETS.get(name, name)
    return name if name.startswith(_LEGACY) else None


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _is_mostly_utf8(body: bytes) -> bool:
    text = body.decode("utf-8", "replace")
    faults = text.count("\ufffd")
    return _count_non_ascii(text) - faults > faults


def _guess(sample: bytes) -> str:
    """Latin scripts have accents here and there; only other scripts can be told by statistics."""
    in_runs = sum(map(len, re.findall(rb"[\x80-\xff]{3,}", sample)))
    if in_runs * 3 <= _count_non_ascii(sample.decode("latin-1")):
        return _WESTERN
    for encoding in ("cp932", "euc_jp"):  # kana give Japanese away, even in a short text
        text = sample.decode(encoding, "replace")
        if len(re.findall("[ぁ-ヶ]", text)) * 3 > _count_non_ascii(text):
            return encoding
    from charset_normalizer import from_bytes  # slow to import and seldom needed

    words = b" ".join(re.findall(rb"[\x80-\xff][^<>\n]*", sample))
    best = from_bytes(words, cp_isolation=_GUESSES, preemptive_behaviour=False).best()
    return best.encoding if best else _WESTERN
