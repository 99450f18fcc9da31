"""Turning the items that a page's selectors match into raw items, as a feed has them."""

import re
from datetime import datetime
from functools import lru_cache
from hashlib import sha256
from html import escape

from lxml import etree, html

from fetcher.parsing import Document, Item
from fetcher.parsing.errors import NoList
from fetcher.parsing.fields import lines, urls
from fetcher.parsing.items import Attachment, Text, check_count
from fetcher.readers.pages import details, finding, headlines, linked_data, times, tree
from fetcher.readers.pages.linked_data import Described
from fetcher.readers.pages.tree import Element, Page, line_of
from models.articles.identity.fingerprints import page_address, plain_link
from models.base.selectors import Selectors, for_page, is_xpath
from models.base.text.characters import MAX_DESCRIPTION

NEEDS_SCRIPT = (
    "The page builds its content with a script, which Feedloom does not run."
    " If the script loads JSON, follow that address as JSON."
)
NO_LIST = "No list of posts was found on the page. Try the site's news page, or give selectors."
NO_MATCH = (
    "The selector for {} matches nothing on the page. If it did before, the page's layout has"
    " changed: look for the list again."
)
LEAST_TEXT = 300  # characters of a page that shows its content with no script
_TAG = re.compile(r"<[^>]*>")
_compiled = lru_cache(16)(for_page)


def read(
    body: bytes, url: str, content_type: str, selectors: Selectors | None, now: datetime
) -> list[Document]:
    """Read the list that the selectors pick, or else each list that is found, the best first."""
    as_browser = not (selectors and is_xpath(selectors.item))
    page = tree.parse(body, url, content_type, as_browser=as_browser)
    lists = [selectors] if selectors else finding.lists_on(page)
    if not (lists := [each for each in lists if each.are_short_enough]):
        raise NoList(NEEDS_SCRIPT if _needs_script(page) else NO_LIST)
    return [_document(page, each, now) for each in lists]


def _needs_script(page: Page) -> bool:
    """Tell whether a page has scripts, and next to nothing between its menus."""
    around = "header", "nav", "footer", "noscript", "head"
    shown = page.root.xpath(f"//text()[not({' or '.join(f'ancestor::{tag}' for tag in around)})]")
    return page.has_scripts and len("".join("".join(shown).split())) < LEAST_TEXT


def _document(page: Page, selectors: Selectors, now: datetime) -> Document:
    if selectors.item == linked_data.SELECTOR:
        posts = [link for link, post in page.described.items() if post.title and link != page.url]
        items = [_item(page, link, "", [], "", "", now) for link in posts]
    else:
        items = _items(page, selectors, now)
    if not items:
        raise NoList(NEEDS_SCRIPT if _needs_script(page) else NO_MATCH.format("items"))
    titles = (page.root.findtext(".//title") or "", page.meta("og:title", "og:site_name"))
    about = Text(page.meta("description", "og:description"), "plain")
    # A page may show a post twice, as in a layout for phones and one for desks.
    distinct = {(item.guid, item.titles): item for item in reversed(items)}
    return Document(
        title=lines.first_line(Text(title, "plain") for title in titles),
        site_url=urls.base_of(page.url),
        description=lines.first_line([about], MAX_DESCRIPTION),
        ttl_minutes=None,
        items=tuple(item for item in items if distinct[item.guid, item.titles] is item),
        selectors=selectors,
    )


def _items(page: Page, selectors: Selectors, now: datetime) -> list[Item]:
    elements = [
        found
        for found in _matches(page.root, selectors.item)
        if not (isinstance(found, str) or headlines.is_table_head(found))
    ]
    check_count(len(elements))
    items = [_read_item(page, element, selectors, now) for element in elements]
    linked = [item for item in items if item.links]
    if selectors.link and items and not linked:
        raise NoList(NO_MATCH.format("links"))
    if selectors.title and items and not any(item.titles[0].value for item in items):
        raise NoList(NO_MATCH.format("titles"))
    # Among items that lead somewhere, the others are headings, adverts and gaps.
    kept = linked if selectors.link or len(linked) > len(items) / 2 else items
    return [item for item in kept if item.links or item.titles[0].value or item.bodies[0].value]


def _read_item(page: Page, element: Element, selectors: Selectors, now: datetime) -> Item:
    guess = headlines.of(element, page)
    title, link = (line_of(guess.title), guess.link) if guess else ("", None)
    dates = details.date_texts(element, guess.title if guess else None)
    if selectors.title:
        found = _matches(element, selectors.title)[:1]
        title = "".join(each if isinstance(each, str) else line_of(each) for each in found)
        if guess and found and not isinstance(found[0], str):
            guess = headlines.Headline(found[0], guess.anchor, guess.link, is_marked=True)
    if selectors.link:
        link = urls.first_url(map(_address, _matches(element, selectors.link)), page.base)
    if selectors.date:
        dates = [text for each in _matches(element, selectors.date)[:1] for text in _dates(each)]
    elif not (link or dates) and times.written_date(title):
        dates = [title]  # as in a changelog
    text = details.with_its_text(element)
    if selectors.content:
        body = "".join(map(_markup, _matches(element, selectors.content)))
    else:
        body = details.excerpt_of(element, guess)
        if not body and text is not element:
            body = details.excerpt_of(text, None)
    picture = details.picture_of(text) or details.picture_of(element)
    return _item(page, link, title, dates, body, picture, now)


def _item(
    page: Page,
    link: str | None,
    title: str,
    dates: list[str],
    body: str,
    picture: str,
    now: datetime,
) -> Item:
    """Make an item, whose gaps the page's JSON-LD fills. Its times and counters make no edit."""
    described = page.described.get(link or "", Described())
    title, body = " ".join((title or described.title).split()), body or escape(described.excerpt)
    dates = [described.date, *dates]
    date = details.date_of(dates, link or "", now)
    parts = (" ".join(part.split()) for part in _TAG.split(body))
    words = " ".join(times.lasting(part) for part in parts if not times.is_passing(part)).split()
    lasting = [times.lasting(title), " ".join(words)]
    guid = page_address(link) if link else _guid_without_link(title, dates, body)
    return Item(
        base=page.base,
        guid=guid,
        titles=(Text(title, "plain"),),
        bodies=(Text(body, "html", page.base),),
        summaries=(),
        links=(link,) if link else (),
        comment_links=(),
        authors=(),
        dates=(date.isoformat(),) if date else (),
        attachments=tuple(Attachment(url, "image") for url in (picture, described.picture) if url),
        signature=(guid, plain_link(link), *lasting),
    )


def _guid_without_link(title: str, dates: list[str], body: str) -> str:
    """Hash an item's title and written date, or failing either, all of its words."""
    written = next(filter(None, map(times.written_date, dates)), None)
    name = times.lasting(f"{title} {written if title and written else _TAG.sub(' ', body)}")
    return sha256(name.encode()).hexdigest()[:32]


def _matches(element: Element, selector: str) -> list[Element | str]:
    try:
        found = _compiled(selector)(element)
    except etree.XPathError as error:
        raise NoList(f"A selector cannot be used on this page: {error}.") from None
    found = found if isinstance(found, list) else [found]
    return [each if isinstance(each, Element) else str(each) for each in found]


def _address(found: Element | str) -> str:
    """Return the link that an element is, holds or lies in, or else the address that it spells."""
    if isinstance(found, str):
        return found.strip()
    hrefs = found.xpath("descendant-or-self::*/@href") or found.xpath("ancestor::a/@href")
    return str(hrefs[0]) if hrefs else line_of(found) if "://" in line_of(found) else ""


def _dates(found: Element | str) -> list[str]:
    return (
        [found.strip()] if isinstance(found, str) else [*details.date_texts(found), line_of(found)]
    )


def _markup(found: Element | str) -> str:
    if isinstance(found, str):
        return escape(found)
    return html.tostring(found, encoding="unicode", with_tail=False)
