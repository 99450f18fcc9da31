"""Sanitised HTML to plain text.

nh3 writes lower-case tags, no angle bracket outside them and only four entities, so its output
needs no second parse. Stored articles get their text from this whenever they are read, and were
indexed under that text, so the result for any HTML must never change.
"""

import re
from functools import lru_cache

_BLOCKS = """address article aside blockquote br caption center dd details div dl dt fieldset
    figcaption figure footer h1 h2 h3 h4 h5 h6 header hgroup hr legend li main nav ol p pre section
    summary table tr ul"""
_GAP_BY_NAME = dict.fromkeys(_BLOCKS.split(), "\n") | {"td": " ", "th": " "}
_CODE_BLOCK = re.compile(r"<pre\b[^>]*>((?>[^<]++|<(?!/pre>))*+)</pre>")
_SPACES = re.compile("   *")  # a literal start makes the search quick


class _Gaps(dict[str, str]):
    """What each tag leaves in the text. Those without attributes are few, so they are kept."""

    def __missing__(self, tag: str) -> str:
        name, has_attributes, _ = tag.partition(" ")
        if has_attributes:
            return _GAP_BY_NAME.get(name, "")
        return self.setdefault(tag, _GAP_BY_NAME.get(name.lstrip("/"), ""))


_GAPS = _Gaps()


@lru_cache(2)  # a body that has just been cleaned is asked about again, to be stored
def text_of(html: str) -> str:
    """One line for each block. White space collapses, except in code blocks."""
    parts = _CODE_BLOCK.split(html) if "</pre>" in html else [html]
    texts = [_code(part) if index % 2 else _prose(part) for index, part in enumerate(parts)]
    text = "\n".join(filter(None, texts))
    if "&" not in text:
        return text
    return text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _prose(html: str) -> str:
    spaced = html.replace("\n", " ").replace("\t", " ").replace("\xa0", " ")
    lines = _without_tags(spaced).split("\n")
    text = "\n".join(filter(None, map(str.strip, lines)))
    return _SPACES.sub(" ", text)


def _code(html: str) -> str:
    return _without_tags(html).rstrip().lstrip("\n")


def _without_tags(html: str) -> str:
    parts = html.replace(">", "<").split("<")  # text and tags by turns
    parts[1::2] = map(_GAPS.__getitem__, parts[1::2])
    text = "".join(parts)
    return text.replace("&nbsp;", " ") if "&" in text else text
