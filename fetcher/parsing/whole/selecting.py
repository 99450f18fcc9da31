"""The part of a page that a user's CSS selector names."""

from lxml import etree
from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing.errors import NoArticle
from models.base.selectors import for_css
from models.base.text.decoding import decode


def selected(page: bytes, content_type: str, selector: str) -> str:
    """Return the HTML of all matches, in the page's order. It is not yet safe."""
    # The tree is built as a browser builds it, since that is where people try their selectors.
    source = LexborHTMLParser(decode(page, content_type)).html or "<html></html>"
    root = etree.HTML(source.encode(), etree.HTMLParser(encoding="utf-8", huge_tree=True))
    try:
        matches = for_css(selector)(root)
    except etree.XPathError:
        raise NoArticle("The feed's content selector is too complex for the page.") from None
    every = set(matches)
    return "".join(
        f"<div>{etree.tostring(match, encoding='unicode', method='html', with_tail=False)}</div>"
        for match in matches
        if every.isdisjoint(match.iterancestors())
    )
