"""Guessing which link of an item leads to its post, and which element holds its title."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice

from fetcher.parsing.fields import urls
from fetcher.readers.pages import times
from fetcher.readers.pages.tree import HEADINGS, Element, Page, line_of, names_of

MOST_LINKS, MOST_ELEMENTS = 30, 200  # that are looked at in one item
LONGEST_TITLE = 250
# The addresses of a site's other lists, and of its buttons for sharing.
_NO_POST = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|labels?|users?)(?:[/.#?]|$)"
    r"|/(?:page/?|index)\d+(?:/|\.html)?$|[?&](?:paged?|tag|cat|author)=|/(?:19|20)\d\d(?:/\d\d)?/?$"
    r"|/(?:share[r?]|intent/)|#(?:comments?|respond|disqus_thread)$",
    re.I,
)
_READ_ON = re.compile(
    r"\W*(?:(?:read|learn|see|view|continue|keep)(?: \w+){0,3}|(?:more|details|permalink)"
    r"|(?:weiter|mehr) ?(?:lesen|erfahren)?|lire la suite|le(?:er|ia) m[aá]i?s|читать далее"
    r"|阅读全文|阅读更多|続きを読む)?\W*",
    re.I,
)
_TITLE_NAME = re.compile(r"(?<!sub)(?<!sub[-_])(?:title|headline|heading)", re.I)


@dataclass(frozen=True)
class Headline:
    title: Element
    anchor: Element | None
    link: str | None
    is_marked: bool  # the page says that this is a title, by a heading or a class


def is_no_post(link: str) -> bool:
    return bool(_NO_POST.search(link))


def says_read_on(line: str) -> bool:
    return bool(_READ_ON.fullmatch(line))


def is_table_head(item: Element) -> bool:
    """Tell whether an item is the row that names a table's columns, whose links sort them."""
    if item.tag != "tr":
        return False
    return bool(item.xpath("parent::thead or (count(th) > 1 and not(td))"))


def links_in(item: Element, page: Page) -> dict[Element, str]:
    """Return the anchors in an item, or the one around it, that lead to another page."""
    anchors = [*islice(item.iter("a"), MOST_LINKS)] or [*islice(item.iterancestors("a"), 1)]
    hrefs = ((anchor, anchor.get("href", "").strip()) for anchor in anchors)
    links = ((a, urls.absolute(href, page.base)) for a, href in hrefs if not href.startswith("#"))
    return {anchor: link for anchor, link in links if link and link != page.url}


def of(item: Element, page: Page) -> Headline | None:
    """Return an item's headline, or None if it has no words or only names columns."""
    if is_table_head(item):
        return None
    links = links_in(item, page)
    posts = {anchor: link for anchor, link in links.items() if not is_no_post(link)} or links
    marked = _marked_titles(item)
    for title in marked:
        inside = [anchor for anchor in title.iter("a") if anchor in posts and _is_title(anchor)]
        if inside:
            anchor = max(inside, key=lambda anchor: len(line_of(anchor)))
            return Headline(_wording(anchor), anchor, posts[anchor], is_marked=True)
        if around := [anchor for anchor in title.iterancestors("a") if anchor in posts]:
            return Headline(title, around[0], posts[around[0]], is_marked=True)
    worded = [anchor for anchor in posts if not says_read_on(line_of(anchor))]
    # A title may be little more than a date, as that of a meeting's minutes is.
    named = [*filter(_is_title, worded)] or ([] if marked else worded)
    if not posts:
        plain = marked[0] if marked else _wording(item)
        return Headline(plain, None, None, bool(marked)) if line_of(plain) else None
    # A post's picture, title and "Read more" often all lead to it.
    mentions = Counter(posts.values())
    if marked and (len(named) < len(posts) or len(mentions) == 1):
        anchor = max(posts, key=lambda anchor: (mentions[posts[anchor]], anchor not in named))
        return Headline(marked[0], anchor, posts[anchor], is_marked=True)
    if named:
        anchor = max(named, key=lambda a: (mentions[posts[a]], min(len(line_of(a)), 20)))
        title = _title_before(anchor, item) if line_of(anchor) in page.labels else anchor
        return Headline(_wording(title), anchor, posts[anchor], is_marked=False)
    anchor, plain = next(iter(posts)), _wording(item)
    return Headline(plain, anchor, posts[anchor], is_marked=False) if _is_title(plain) else None


def _title_before(label: Element, item: Element) -> Element:
    """Return the title that stands before a link such as "Download", or else that link."""
    plain, order = _wording(item), [*item.iter()]
    is_before = label in order and plain in order[: order.index(label)]
    is_apart = plain not in label.iterancestors() and len(line_of(plain)) <= LONGEST_TITLE
    return plain if is_before and is_apart else label


def _marked_titles(item: Element) -> list[Element]:
    """Return the headings, highest first, and then the innermost elements named as titles."""
    headings = sorted(
        islice(item.iter(*HEADINGS), MOST_LINKS), key=lambda heading: str(heading.tag)
    )
    named = [e for e in islice(item.iter(), MOST_ELEMENTS) if _TITLE_NAME.search(names_of(e))]
    outer = {element.getparent() for element in named}
    found = [*headings, *(element for element in named if element not in outer)]
    # A heading in the post's own text may be of a higher rank than its title.
    found.sort(key=lambda element: not (element in named and element in headings))
    return [e for e in found if _is_title(e) and len(line_of(e)) <= LONGEST_TITLE]


def _is_title(element: Element) -> bool:
    line = line_of(element)
    return not (says_read_on(line) or times.is_only_time(line) or times.is_only_counter(line))


def _wording(element: Element) -> Element:
    """Return the part of an element that is its title, where it holds a date or an excerpt too."""
    while not "".join(element.xpath("text()")).strip():
        parts = [child for child in element if _is_title(child)]
        if not parts:
            break
        is_one_line = all(part.tag in ("b", "code", "em", "i", "span") for part in parts)
        if len(parts) > 1 and is_one_line and len(line_of(element)) <= 100:
            break
        element = max(parts, key=lambda part: min(len(line_of(part)), 15))  # the first long one
    return element
