"""Guessing an item's date, excerpt and picture."""

import re
from copy import deepcopy
from datetime import datetime
from itertools import islice, takewhile

from lxml import html

from fetcher.parsing.fields.dates import parse_date
from fetcher.readers.pages import times
from fetcher.readers.pages.headlines import MOST_ELEMENTS, Headline, says_read_on
from fetcher.readers.pages.tree import HEADINGS, Element, line_of, names_of

LONGEST_TEASER = 600  # characters; a longer text is the post itself, and keeps its pictures
_ASIDE_TAGS = {"button", "footer", "form", "nav", "time"}
_ASIDE_NAME = re.compile(
    r"(?:^|[\s_-])(?:meta(?:data)?|date|byline|author|avatar|tags|categories|share|comments?"
    r"|(?:read)?more|sr-only|screen-reader-text|visually-hidden)(?:$|[\s_-])",
    re.I,
)
_DECORATION = re.compile(r"author|byline|avatar|icon|logo|emoji|spacer|badge", re.I)
_BACKGROUND = re.compile(r"""url\(\s*['"]?([^'")]+)""")
_OPENERS = (*HEADINGS, "dt")  # as items, they have their date and text after them
_TEXT_BESIDE = "(preceding-sibling::node()[1] | following-sibling::node()[1])[self::text()]"


def with_its_text(item: Element) -> Element:
    """Return the element that holds an item's text. For a heading, it is a copy of what follows."""
    if item.tag not in _OPENERS:
        return item
    text = html.Element("div")
    text.text = item.tail
    text.extend(map(deepcopy, _parts_after(item)))
    return text


def _parts_after(opener: Element) -> list[Element]:
    """Return the elements between a heading and the next one of its rank or a higher one."""
    ends = {"footer", "hr", "nav", *_OPENERS[: _OPENERS.index(str(opener.tag)) + 1]}
    return [*takewhile(lambda e: e.tag not in ends, islice(opener.itersiblings(), MOST_ELEMENTS))]


def _dates_stand_before(opener: Element) -> bool:
    """Tell, by the first heading of a run, whether a date between two belongs to the later one."""
    before = opener.xpath(f"../{opener.tag!s}[1]/preceding-sibling::*[1]")
    return any(times.is_only_time(line_of(element)) for element in before)


def date_texts(item: Element, title: Element | None = None) -> list[str]:
    """Return what may be an item's date: first what the page marks as one, then its short lines."""
    elements = [*islice(item.iter(), MOST_ELEMENTS)]
    before = item.getprevious()
    if item.tag in _OPENERS and not _dates_stand_before(item):
        for part in _parts_after(item)[:2]:
            elements += islice(part.iter(), MOST_ELEMENTS)
    elif before is not None and before.tag != item.tag and before.find(".//a") is None:
        elements.append(before)  # as a `dt` has the date of the `dd` after it
    marked = [e.get("datetime") or e.get("content") or e.get("title") for e in elements]
    within = set(title.iter()) if title is not None else set()
    heading = line_of(title) if title is not None else ""
    lines = [
        " ".join(text.split()).replace(heading, "")
        for element in elements
        if element not in within or element.tag == "time"
        for text in (*element.xpath("text()"), element.text_content() if len(element) else "")
    ]
    if item.tag == "a" and item.xpath("../br[1]"):  # each item is a line of bare text
        lines += [" ".join(text.split()) for text in item.xpath(_TEXT_BESIDE)]
    exact = [text for text in marked if text and text[:4].isdigit() and parse_date(text)]
    return exact + [line for line in lines if times.tells_time(line)]


def date_of(texts: list[str], link: str, now: datetime) -> datetime | None:
    """Return the date that the texts or the link give. One that is written out is the best."""
    written = (
        (text[:1].isdigit() and parse_date(text)) or times.written_date(text) for text in texts
    )
    return (
        next(filter(None, written), None)
        or next(filter(None, (times.relative_date(text, now) for text in texts)), None)
        or times.date_in_link(link)
    )


def excerpt_of(item: Element, headline: Headline | None) -> str:
    """Return an item's HTML without its title, its asides and its "Read more"."""
    copy = deepcopy(item)
    twins = dict(zip(item.iter(), copy.iter(), strict=True))
    href = headline.anchor.get("href") if headline and headline.anchor is not None else None
    title = next(headline.title.iterancestors(*HEADINGS), headline.title) if headline else None
    if title is not None and title not in item.iterdescendants():
        return ""
    for original, element in twins.items():
        if original is item:
            continue
        line = line_of(original)
        is_short = len(line) <= times.LONGEST_ASIDE
        if (
            original is title
            or element.tag in _ASIDE_TAGS
            or (len(line) < 200 and _ASIDE_NAME.search(names_of(element)))
            or (element.tag == "a" and line and says_read_on(line))
            or (is_short and (times.is_only_time(line) or times.is_only_counter(line)))
        ):
            element.drop_tree()
    line = line_of(copy)
    if sum(map(str.isalpha, line)) < 10 or times.is_only_time(line):
        return ""
    if len(line) <= LONGEST_TEASER:
        for element in reversed([*copy.iterdescendants()]):
            if element.tag != "br" and not line_of(element):
                element.drop_tree()
    own_links = [anchor for anchor in copy.iter("a") if anchor.get("href") == href]
    for element in (copy, *copy.findall("td"), *own_links):
        element.tag = "div"
    return html.tostring(copy, encoding="unicode", with_tail=False)


def picture_of(item: Element) -> str:
    """Return the address of an item's first picture that is no decoration, as it is written."""
    for element in islice(item.iter(), MOST_ELEMENTS):
        places = _BACKGROUND.findall(element.get("style", ""))
        if element.tag == "img":
            places = [element.get(name, "") for name in ("data-src", "data-lazy-src", "src")]
            places += element.get("srcset", "").split()[:1]
        for place in places:
            around = (element, *takewhile(lambda e: e is not item, element.iterancestors()))
            names = " ".join([*map(names_of, around), place.rpartition("/")[2]])
            if place and not place.startswith("data:") and not _DECORATION.search(names):
                return str(place)
    return ""
