"""Sanitised HTML to plain text.

nh3 writes lower-case tags, no angle bracket outside them and only four entities, so its output
needs no second parse.
"""

import re

_BLOCKS = """address article aside blockquote br caption center dd details div dl dt figcaption
    figure footer h[1-6] header hr li main nav ol p section summary table tr ul"""
_BLOCK = re.compile(rf"</?(?:{'|'.join(_BLOCKS.split())})\b[^>]*>")
_CODE_BLOCK = re.compile(r"<pre\b[^>]*>(.*?)</pre>", re.S)
_TAG = re.compile(r"<[^>]*>")


def text_of(html: str) -> str:
    """One line for each block. White space collapses, except in code blocks."""
    parts = _CODE_BLOCK.split(html)
    texts = (_code(part) if index % 2 else _prose(part) for index, part in enumerate(parts))
    text = "\n".join(filter(None, texts))
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _prose(html: str) -> str:
    html = html.replace("\n", " ").replace("</td>", " ").replace("</th>", " ")
    lines = (" ".join(line.split()) for line in _without_tags(html).split("\n"))
    return "\n".join(filter(None, lines))


def _code(html: str) -> str:
    return _without_tags(html).rstrip().lstrip("\n")


def _without_tags(html: str) -> str:
    return _TAG.sub("", _BLOCK.sub("\n", html)).replace("&nbsp;", " ")
