"""Bytes to text."""

from w3lib.encoding import html_body_declared_encoding, http_content_type_encoding

# Labels that go before UTF-8: bytes seldom fit them by chance, and theirs may pass for UTF-8.
MULTI_BYTE = ("big5", "cp93", "cp94", "euc", "gb", "iso2022", "utf")


def decode(body: bytes, content_type: str = "") -> str:
    from bs4 import dammit  # slow to load, and a command may have nothing to read

    # With a detector, results depend on what is installed, and one stray byte garbles a whole feed.
    dammit.chardet_module = None
    body = body.lstrip()  # blank lines would hide a declaration
    # Without the space, w3lib 2.6 panics at a body that breaks off after "<meta".
    found = (html_body_declared_encoding(body + b" "), http_content_type_encoding(content_type))
    labels = [label.replace("gbk", "gb18030") for label in found if label]
    text = dammit.UnicodeDammit(
        body,
        user_encodings=[*(n for n in labels if n.startswith(MULTI_BYTE)), "utf-8", *labels],
        exclude_encodings=["windows-1252"] if labels else [],  # the library's last resort
    ).unicode_markup
    return (text or "").lstrip("\ufeff")
