"""Bytes to articles, with no I/O and no clock.

`read_document` is cheap and gives raw items; `finish` does the costly work for an item.
"""

from fetcher.parsing.articles import Article as Article
from fetcher.parsing.articles import finish as finish
from fetcher.parsing.documents import Document as Document
from fetcher.parsing.documents import Reader as Reader
from fetcher.parsing.documents import read_document as read_document
from fetcher.parsing.errors import CutOff as CutOff
from fetcher.parsing.errors import NotAFeed as NotAFeed
from fetcher.parsing.errors import OverLimit as OverLimit
from fetcher.parsing.errors import ParseError as ParseError
from fetcher.parsing.items import Item as Item
