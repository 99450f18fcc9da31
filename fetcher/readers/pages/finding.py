"""Finding the lists of posts on a page.

Each element around a link proposes selectors that would match it and its like. A selector scores
the sum of how much its items look like posts, so it gains by covering a list and loses by straying.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice

from fetcher.readers.pages import details, linked_data, times
from fetcher.readers.pages.scoring import Judge, Scored
from fetcher.readers.pages.tree import HEADINGS, Element, Page, line_of
from models.base.selectors import Selectors, for_page

MOST_LISTS, MOST_TRIED, MOST_ANCHORS, MOST_LEVELS = 5, 60, 5000, 8
LEAST_MEAN_WORTH, LEAST_SCORE = 0.5, 2.0
# A name with a digit or a state in it is likely to change, or to fit only some of the items.
_LASTING_NAME = re.compile(r"(?!(?:active|current|even|first|last|odd)$)[A-Za-z][A-Za-z_-]+")
_ITEM_NAME = re.compile(r"post|article|entry|item|card|news|story|teaser|blog", re.I)


def lists_on(page: Page) -> list[Selectors]:
    """Return the selectors of the page's lists, the best first."""
    judge = Judge(page)
    tried = _tried(page, judge)
    found, covered, taken = list[Selectors](), set[str](), set[Element]()
    for each in filter(_is_list, tried):
        is_apart = not any(map(taken.__contains__, each.items)) and len(found) < MOST_LISTS
        if is_apart and len(each.links & covered) <= len(each.links) / 2:
            if lead := next((other for other in tried if _leads(other, each, covered)), None):
                both = f"{lead.selector}, {each.selector}"
                each = judge.scored(both, for_page(both)(page.root))
            found.append(_with_fields(each))
            covered |= each.links
            for item in each.items:
                taken.update(item.iterancestors(), item.iter())
    described = {link for link, post in page.described.items() if post.title and link != page.url}
    if len(described - covered) > max(1, len(described) / 2):
        found.insert(0 if len(described) > len(covered) else 1, Selectors(linked_data.SELECTOR))
    return found[:MOST_LISTS] or _dated_headings(page, judge)


def _dated_headings(page: Page, judge: Judge) -> list[Selectors]:
    """Find a list with no links, such as a changelog: three or more headings, most with a date."""
    headings = [*filter(judge.standing, islice(page.root.iter(*HEADINGS), MOST_ANCHORS))]
    dated = {h for h in headings if times.written_date(line_of(h)) or details.date_texts(h, h)}
    proposed = Counter(selector for h in headings if h in dated for selector in _proposals(h))
    for selector, count in proposed.most_common(MOST_TRIED):
        if count >= 3 and count > len(for_page(selector)(page.root)) / 2:
            return [Selectors(selector)]
    return []


def _tried(page: Page, judge: Judge) -> list[Scored]:
    """Score the selectors that the elements around the page's links propose, the best first."""
    around = {
        element
        for anchor in islice(page.root.iter("a"), MOST_ANCHORS)
        for element in (anchor, *islice(anchor.iterancestors(), MOST_LEVELS))
    }
    groups = defaultdict[str, list[Element]](list)
    for element in filter(around.__contains__, page.root.iter()):
        for selector in _proposals(element):
            groups[selector].append(element)
    alike = [s for s, group in groups.items() if len(group) > 1 or _names_items(s)]
    likely = sorted((judge.scored(s, groups[s]) for s in alike), key=_rank)[:MOST_TRIED]
    # A selector may match more than the elements that proposed it.
    whole = (judge.scored(each.selector, for_page(each.selector)(page.root)) for each in likely)
    return sorted(whole, key=_rank)


def _is_list(scored: Scored) -> bool:
    """Tell a list by its score, and by items that are built alike, or else named and dated."""
    are_posts = _names_items(scored.selector) and all(v.is_dated for v in scored.items.values())
    is_good = scored.score >= max(LEAST_SCORE, LEAST_MEAN_WORTH * len(scored.links))
    return is_good and (scored.is_repeated or are_posts)


def _leads(lead: Scored, rest: Scored, covered: set[str]) -> bool:
    """Tell whether these are a list's newest posts, which the page shows larger and above it."""
    if len(lead.links) >= len(rest.links) or lead.links & (rest.links | covered) or not lead.items:
        return False
    last, first = [*lead.items][-1], next(iter(rest.items))
    return (
        all(v.worth >= 2.4 and (v.is_dated or e.tag == "article") for e, v in lead.items.items())
        and {*map(_pattern_of, lead.links)} <= {*map(_pattern_of, rest.links)}
        and first in last.xpath("following::*")
    )


def _pattern_of(link: str) -> str:
    """Return what the links to a site's posts share: all but their numbers and their last name."""
    return re.sub(r"\d+|[^/.]+(?=(?:\.\w+|/)?$)", "*", link)


def _names_items(selector: str) -> bool:
    return bool(_ITEM_NAME.search(selector.rpartition(" ")[2]))


def _rank(scored: Scored) -> tuple[float, bool, int]:
    """Order selectors by score. Of equals, a short one that names its items will last longest."""
    return -round(scored.score, 1), not _names_items(scored.selector), len(scored.selector)


def _names(element: Element) -> list[str]:
    """Return the selectors that name an element by itself, the most telling first."""
    classes = [name for name in element.get("class", "").split() if _LASTING_NAME.fullmatch(name)]
    classes.sort(key=lambda name: not _ITEM_NAME.search(name))
    names = [f"{_tag(element)}.{name}" for name in classes[:3]]
    if _LASTING_NAME.fullmatch(id_ := element.get("id", "")):
        names.insert(0, f"#{id_}")
    return names + [_tag(element)] * (element.tag in ("article", "body", "main"))


def _tag(element: Element) -> str:
    return str(element.tag) if re.fullmatch(r"[a-z][a-z\d-]*", str(element.tag)) else "*"


def _proposals(element: Element) -> Iterator[str]:
    """Yield selectors for an element: by its own names, and below its two nearest named parents."""
    own = [name for name in _names(element) if not name.startswith("#")]
    yield from own
    path, named = "", 0
    for parent in element.iterancestors():
        if names := _names(parent):
            for last in (_tag(element), *own[:1]):
                yield from (f"{name} > {path}{last}" for name in names[: 3 - 2 * named])
            if (named := named + 1) == 2:
                return
        path = f"{_tag(parent)} > {path}"


def _with_fields(found: Scored) -> Selectors:
    """Add the selectors of title and link, where one fits every item as the guess does."""
    title = _selector_of({item: each.headline.title for item, each in found.items.items()})
    link = _selector_of({item: each.headline.anchor for item, each in found.items.items()})
    return Selectors(found.selector, title, link)


def _selector_of(parts: dict[Element, Element | None]) -> str | None:
    if (part := next(iter(parts.values()))) is None or (parent := part.getparent()) is None:
        return None
    in_heading = [f"{_tag(parent)} {_tag(part)}"] * (parent.tag in HEADINGS)
    in_named = [f"{name} > {_tag(part)}" for name in _names(parent)]
    for selector in (*in_heading, *_names(part), _tag(part), *in_named):
        first = for_page(selector)
        if all(first(item)[:1] == [wanted] for item, wanted in parts.items()):
            return selector
    return None
