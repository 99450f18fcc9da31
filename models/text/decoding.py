"""Bytes to text, when the labels on them may be missing, wrong or at odds."""

import codecs
import re

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # begins with UTF-16's mark, so it is tried first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# A server's stray output is in single bytes, even before a document that is not.
_MARK_AFTER_JUNK = re.compile(rb"[\t\n\r -~]{1,4096}+(?=\xff\xfe[^\0]\0|\xfe\xff\0)")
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
_WESTERN_UTF8 = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x84][\x80-\xbf]|\xf0\x9f")
# Java and MySQL may write an emoji as UTF-16's two halves, each encoded by itself.
_HALVES = re.compile(rb"\xed[\xa0-\xaf][\x80-\xbf]\xed[\xb0-\xbf][\x80-\xbf]")
_MIN_BYTES_AGAINST_LABEL = 24


def decode(body: bytes, content_type: str = "") -> str:
    """Decodes by the first that fits: a wide encoding, UTF-8, the labels, a guess. Never raises.

    UTF-8 goes before the labels because other text is all but never valid UTF-8 by chance,
    whereas any bytes are valid in most legacy encodings.
    """
    if junk := _MARK_AFTER_JUNK.match(body):
        body = body[junk.end() :]
    if wide := _wide_encoding(body):
        return body.decode(wide, "replace").lstrip("\ufeff")
    for mark in (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE):
        body = body.removeprefix(mark)
    try:
        text = body.decode()
    except UnicodeError:
        return _decode_legacy(_HALVES.sub(_joined, body), content_type)
    # ISO-2022 uses seven bits, so it passes for UTF-8.
    return _decode_legacy(body, content_type) if "\x1b" in text and "\x1b$" in text else text


def _decode_legacy(body: bytes, content_type: str) -> str:
    if _is_mostly_utf8(body):
        return _decode_mixed(body)
    sample = body[:_SAMPLE_BYTES]
    for label in _legacy_labels(body, content_type):
        if label == _WESTERN and _is_surely_not_latin(sample):
            break
        text = body.decode(label, "replace")
        if text.count("\ufffd") <= 1 + _count_non_ascii(text) // 20:
            return text
    guess = _guess(sample)
    if guess == _WESTERN and _WESTERN_UTF8.search(body):
        return _decode_mixed(body)
    return body.decode(guess, "replace")


def _decode_mixed(body: bytes) -> str:
    return body.decode("utf-8", "surrogateescape").translate(_STRAY_BYTES)


def _joined(halves: re.Match[bytes]) -> bytes:
    pair = halves[0].decode("utf-8", "surrogatepass")
    return pair.encode("utf-16", "surrogatepass").decode("utf-16").encode()


def _wide_encoding(body: bytes) -> str | None:
    if b"\0" not in body[:_LABEL_BYTES]:  # a mark may outlive a conversion to single bytes
        return None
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


def _is_surely_not_latin(sample: bytes) -> bool:
    """Whether nearly all that is not ASCII stands in whole words, which no Latin script has."""
    words = b"".join(re.findall(rb"[\xa1-\xff]{3,}", sample))
    is_varied = len(set(words)) >= _MIN_BYTES_AGAINST_LABEL // 2  # unlike a rule of dots
    least = max(_MIN_BYTES_AGAINST_LABEL, _count_non_ascii(sample.decode("latin-1")) * 0.7)
    return is_varied and len(words) >= least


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
