"""Joining the blocks of an article that adverts or other boxes have cut apart.

An extractor picks one container. A site builds the article's other blocks from the same template,
so they are the containers of prose that look like the one that was picked.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, takewhile

from selectolax.lexbor import LexborHTMLParser, LexborNode

SHORTEST_PROSE = 40  # characters of a paragraph, without spaces and links
MOST_WRAPPERS = 6  # around a block, inside what holds all the blocks
FURNITURE_TAGS = {"aside", "footer", "form", "header", "nav"}
FURNITURE = re.compile(
    r"(?<![a-z])(?:ads?|advert\w*|author|bio|comments?|footer|newsletter|promo\w*|recommend\w*"
    r"|related|share|sidebar|sponsor\w*|subscri\w+|teaser|widget)(?![a-z])"
)
ADVERTS, LONGEST_ADVERT = "div.ad, div.ads, .advert, .advertisement", 300
BETWEEN_BLOCKS = "blockquote, figure, h2, h3, h4, pre, table"


def squashed(text: str) -> str:
    return "".join(text.split())


def drop_adverts(page: LexborHTMLParser) -> None:
    """Remove the short boxes that a site itself calls adverts."""
    for box in page.css(ADVERTS):
        if len(squashed(box.text())) < LONGEST_ADVERT:
            box.remove(recursive=False)


def join(page: LexborHTMLParser, extracted: str) -> bool:
    """Move the blocks that the extracted text lacks into its own. Returns whether any moved."""
    text, taken = squashed(extracted), Counter[int]()
    holders: dict[int, LexborNode] = {}
    for paragraph in page.css("p"):
        words = squashed(paragraph.text())
        linked = sum(len(squashed(link.text())) for link in paragraph.css("a"))
        if (holder := paragraph.parent) and len(words) - linked >= SHORTEST_PROSE:
            holders[holder.mem_id] = holder
            taken[holder.mem_id] += len(words) * (words in text)
    if not taken.total():
        return False
    main = holders[taken.most_common(1)[0][0]]
    blocks = [node for node in holders.values() if _continues(main, node)]
    if all(taken[block.mem_id] for block in blocks):
        return False
    parts = _parts(page, blocks)
    html = "".join((node.inner_html if node.tag == main.tag else node.html) or "" for node in parts)
    for node in parts:
        if node.mem_id != main.mem_id:
            node.remove(recursive=False)
    main.inner_html = html
    return True


def _lineage(node: LexborNode | None) -> Iterator[LexborNode]:
    while node:
        yield node
        node = node.parent


def _branch(node: LexborNode, other: LexborNode) -> list[LexborNode]:
    """Return a node and its ancestors, up to but without the first that also holds the other."""
    shared = {ancestor.mem_id for ancestor in _lineage(other)}
    own = takewhile(lambda ancestor: ancestor.mem_id not in shared, _lineage(node))
    return list(islice(own, MOST_WRAPPERS + 1))


def _continues(main: LexborNode, block: LexborNode) -> bool:
    """Tell whether a container of prose belongs to the same article as the main one."""
    if block.mem_id == main.mem_id:
        return True
    ours, theirs = _branch(main, block), _branch(block, main)
    if not (0 < len(ours) <= MOST_WRAPPERS and 0 < len(theirs) <= MOST_WRAPPERS):
        return False
    own_names = {name for node in ours for name in _furniture(node)}
    is_other_article = theirs[-1].css_first("h1") and ours[-1].css_first("h1")
    if is_other_article or any(
        node.tag in ("article", "main") or not own_names.issuperset(_furniture(node))
        for node in theirs
    ):
        return False
    if any(node.tag == "article" for node in ours):
        return False
    if not any(map(_names, (*ours, *theirs))):  # then only the markup says that they are one text
        is_article = any(node.tag == "article" for node in _lineage(main))
        return is_article and [node.tag for node in ours] == [node.tag for node in theirs]
    # Layouts differ between blocks, as beside a picture, so half of the wrappers may.
    named = [[node for node in branch if _names(node)] for branch in (ours, theirs)]
    alike = [any(_are_alike(own, other) for other in named[1]) for own in named[0]]
    return main.tag == block.tag and any(alike[:1]) and 2 * sum(alike) >= len(alike)


def _are_alike(one: LexborNode, other: LexborNode) -> bool:
    names, other_names = _names(one), _names(other)
    return one.tag == other.tag and 2 * len(names & other_names) >= min(
        len(names), len(other_names)
    )


def _names(node: LexborNode) -> set[str]:
    """Return what a template calls an element, without the numbers that count its blocks."""
    keys = ("class", "itemprop", "data-component")
    names = " ".join(filter(None, map(node.attributes.get, keys))) or node.id or ""
    return set(re.sub(r"\d+\b", "", names).split())


def _furniture(node: LexborNode) -> list[str]:
    """Return the signs that an element is part of the site, and not of the article."""
    names = FURNITURE.findall(f"{node.attributes.get('class')} {node.id}".lower())
    return [*names, *FURNITURE_TAGS.intersection([node.tag])]


def _parts(page: LexborHTMLParser, blocks: list[LexborNode]) -> list[LexborNode]:
    """Return the blocks in order, with the headings, figures and the like between them."""
    waiting = {block.mem_id for block in blocks}
    parts, seen = list[LexborNode](), set[int]()
    for node in page.css(f"{blocks[0].tag}, {BETWEEN_BLOCKS}"):
        is_block = node.mem_id in waiting
        waiting.discard(node.mem_id)
        if not is_block and not (parts and waiting and node.tag != blocks[0].tag):
            continue
        is_nested = any(ancestor.mem_id in seen for ancestor in _lineage(node))
        if not is_nested and (is_block or not any(map(_furniture, _branch(node, blocks[0])))):
            parts.append(node)
            seen.add(node.mem_id)
    return parts
