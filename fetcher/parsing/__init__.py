"""Bytes to articles, with no I/O and no clock.

`read_document` is cheap and gives raw items; `finish` does the costly work for an item.
"""

from fetcher.parsing.articles import Article, finish
from fetcher.parsing.documents import Document, Reader, read_document
from fetcher.parsing.errors import CutOff, NotAFeed, OverLimit, ParseError
from fetcher.parsing.items import Item

__all__ = [
    "Article",
    "CutOff",
    "Document",
    "Item",
    "NotAFeed",
    "OverLimit",
    "ParseError",
    "Reader",
    "finish",
    "read_document",
]
