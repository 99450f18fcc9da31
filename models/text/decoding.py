"""Bytes to text."""

from w3lib.encoding import html_to_unicode


def decode(body: bytes, content_type: str = "") -> str:
    """Decodes as a browser does: by byte order mark, header, declaration or guess. Never raises."""
    return html_to_unicode(content_type, body.lstrip())[1]  # blank lines would hide a declaration
