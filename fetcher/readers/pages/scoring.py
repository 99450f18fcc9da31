"""How much a group of a page's elements looks like a list of posts."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice, takewhile
from statistics import median

from fetcher.readers.pages import details, headlines, times
from fetcher.readers.pages.headlines import Headline
from fetcher.readers.pages.tree import Element, Page, line_of, names_of
from models.base import urls

STRAY = -1.0  # the worth of an item that is no post; a bare headline's is 1
MOST_SIBLINGS = 20  # that are looked at before a link, so that a long list costs no more for each
_FURNITURE = re.compile(
    r"(?:^|[\s_-])(?:nav|navbar|navigation|menu|dropdown|footer|contentinfo|breadcrumbs?|pagination"
    r"|pager|tags|tag-?cloud|categories|social|blogroll|toc|comments)(?:$|[\s_-])",
    re.I,
)
_BESIDE = re.compile(r"side-?bar|widget|related|popular|complementary", re.I)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{1,2}|[\u0e00-\u0e7f]{1,5}|\w+")


@dataclass(frozen=True)
class Verdict:
    headline: Headline
    worth: float
    is_dated: bool
    build: tuple[object, ...]  # the tags between the item and its title


@dataclass(frozen=True)
class Scored:
    selector: str
    items: dict[Element, Verdict]
    score: float
    is_repeated: bool  # some of its items are built alike

    @property
    def links(self) -> set[str]:
        return {verdict.headline.link or "" for verdict in self.items.values()}


class Judge:
    """Scores the elements of one page, and remembers its verdict on each."""

    def __init__(self, page: Page) -> None:
        self._page, self._site = page, urls.host_of(page.url).removeprefix("www.")
        self._length = len(line_of(page.root))
        self._verdict = cache(self._judged)
        self.standing: Callable[[Element | None], float] = cache(self._standing_of)

    def scored(self, selector: str, elements: Sequence[Element]) -> Scored:
        """Add up the items' worths. A poor item that is built like no other counts against."""
        items = {element: found for element in elements if (found := self._verdict(element))}
        by_link = {verdict.headline.link: verdict for verdict in items.values()}
        builds = Counter(verdict.build for verdict in by_link.values())
        usual = median([verdict.worth for verdict in by_link.values()] or [0])
        score = sum(
            STRAY if builds[each.build] == 1 and each.worth < 0.7 * usual else each.worth
            for each in by_link.values()
        )
        is_repeated = 2 * sum(count for count in builds.values() if count > 1) > len(by_link)
        return Scored(selector, items, score - 0.1 * (len(elements) - len(by_link)), is_repeated)

    def _judged(self, item: Element) -> Verdict | None:
        headline = headlines.of(item, self._page)
        if not (headline and headline.link):
            return None
        is_dated = bool(details.date_texts(item, headline.title))
        standing = self.standing(headline.anchor)
        if not standing or (headlines.is_no_post(headline.link) and not is_dated):
            worth = 0.3 if is_dated and not headlines.is_no_post(headline.link) else STRAY
        elif not headline.is_marked and _is_amid_prose(headline):
            worth = 0
        elif not headline.is_marked and _is_byline(headline):
            worth = STRAY
        else:
            is_away = not urls.host_of(headline.link).endswith(self._site)
            worth = self._worth(item, headline, is_dated) * standing * (0.7 if is_away else 1)
        between = takewhile(lambda element: element is not item, headline.title.iterancestors())
        build = () if headline.title is item else (headline.title, *between)
        return Verdict(headline, worth, is_dated, tuple(element.tag for element in build))

    def _worth(self, item: Element, headline: Headline, is_dated: bool) -> float:
        title, link, whole = line_of(headline.title), headline.link or "", len(line_of(item))
        other_links = [anchor for anchor in item.iter("a") if anchor is not headline.anchor]
        unlinked = whole - sum(len(line_of(anchor)) for anchor in other_links)
        is_long = len(title) > headlines.LONGEST_TITLE
        worth = (
            (0.3 if is_long else min(1, 0.35 * len(_WORD.findall(title)) - 0.15))
            + 0.8 * headline.is_marked
            + 1.5 * is_dated
            + 0.8 * (unlinked - len(title) >= 60)
            + 0.2 * bool(details.picture_of(item))
            + 0.7 * bool(times.date_in_link(link) or link in self._page.described)
        )
        is_box_of_links = len(other_links) > 3 and unlinked < whole / 2 and not is_dated
        return worth * 0.4 if is_box_of_links else worth

    def _standing_of(self, element: Element | None) -> float:
        """Return 1 for the main part of a page, less beside it, and 0 in a menu or a footer."""
        if element is None or element.tag in ("body", "html", "main"):
            return 1
        outer, names = self.standing(element.getparent()), names_of(element)
        is_beside = element.tag == "aside" or _BESIDE.search(names)
        is_furniture = element.tag in ("footer", "nav") or _FURNITURE.search(names)
        if not (is_beside or is_furniture):
            return outer
        # Sites name the wrapper of a whole page for what it has beside the posts.
        is_most = len(line_of(element)) > 0.7 * self._length and element.tag not in (
            "footer",
            "nav",
        )
        if is_most or element.find(".//main") is not None or element.tag == "article":
            return outer
        return 0 if is_furniture else min(outer, 0.5)


def _is_byline(headline: Headline) -> bool:
    """Tell whether a link is the name in a line under a post, such as "9 points by NAME"."""
    assert headline.anchor is not None
    if len(_WORD.findall(line_of(headline.title))) > 1:
        return False
    nearest = islice(headline.anchor.itersiblings(preceding=True), 1)
    before = " ".join([*map(line_of, nearest), _text_before(headline.anchor)])
    return len(before) <= times.LONGEST_ASIDE and times.has_counter(before)


def _is_amid_prose(headline: Headline) -> bool:
    """Tell whether a link is a part of a sentence, which begins before the link does."""
    assert headline.anchor is not None
    before = _text_before(headline.anchor)
    return sum(map(str.isalpha, before)) > 12 and not times.tells_time(before)


def _text_before(anchor: Element) -> str:
    """Return the bare text that stands before a link on its line."""
    texts = []
    for sibling in islice(anchor.itersiblings(preceding=True), MOST_SIBLINGS):
        texts.append(sibling.tail or "")
        if sibling.tag == "br":
            break
    else:
        texts += [parent.text or "" for parent in islice(anchor.iterancestors(), 1)]
    return " ".join("".join(reversed(texts)).split())
