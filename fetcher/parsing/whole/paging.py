"""Finding the next page of an article, as opposed to the next article or more comments."""

import re
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing.fields import urls

PAGE = "page|pagina|página|paged|pg|seite|strona|sida|страница"
NEXT_PAGE = re.compile(
    r"next page|continued? on page|page suivante|nächste seite|página siguiente|siguiente página"
    r"|próxima página|pagina successiva|volgende pagina|następna strona|следующая страница"
    r"|次のページ|次ページ|下一[页頁]|다음 ?페이지",
    re.I,
)
NEXT = re.compile(r"\b(?:next|continue|weiter|suivante?|siguiente|далее)\b|次へ|^[>›»→]+$", re.I)
OTHER_ARTICLE = re.compile(
    r"(?:next|newer|older)[\s_-]*(?:post|article|story|entry|chapter|episode|comic)"
    r"|(?:article|billet) suivant|nächster (?:artikel|beitrag)|次の記事|下一篇",
    re.I,
)
COMMENTS = re.compile(
    r"[ck]omm?ent(?!ary)|cpage|disqus|discussion|replies|responses|コメント", re.I
)
PAGERS = ".page-links, .page-numbers, .pager, .pagination, .post-nav-links"
LONGEST_PAGER = 25  # characters besides its links
PAGE_KEY = re.compile(rf"{PAGE}|\w*page(?:_?n[ou]\w*)?", re.I)
NUMBER_IN_PATH = re.compile(rf"(/|[-_,.])((?:{PAGE}|p)[-_/]?)?(\d{{1,2}})$", re.I)
EXTENSION = re.compile(r"(?:/index)?\.[a-z]{3,5}$|/$", re.I)
NUMBER_IN_TITLE = re.compile(
    rf"\b(?:{PAGE})\W*\d+(?:\s*(?:of|von|sur|de|/)\s*\d+)?"
    r"|\d+\s*/\s*\d+|\(\d+\)|\d+\s*ページ目?",
    re.I,
)


class NextPage(NamedTuple):
    url: str
    is_certain: bool  # by its address. Any other page has to bear the article's title


class _Place(NamedTuple):
    article: tuple[str, frozenset[tuple[str, str]]]  # the path and query without the number
    number: int | None
    is_named: bool  # the address says that the number is a page's


def title_of(page: LexborHTMLParser) -> str:
    """Return the words of a page's title and headline, without any page number."""
    titles = (node.text()[:1000] for tag in ("title", "h1") if (node := page.css_first(tag)))
    return re.sub(r"\W+", "", NUMBER_IN_TITLE.sub("", " ".join(titles))).casefold()


def is_same_site(one: str, other: str) -> bool:
    hosts = {urlsplit(url).netloc.rpartition("@")[2].removeprefix("www.") for url in (one, other)}
    return len(hosts) == 1


def take_next(page: LexborHTMLParser, url: str, base: str, number: int) -> NextPage | None:
    """Find the page after this one, which is the article's `number`th, and remove the pagers."""
    links = [
        (link, target)
        for link in page.css("a[href], link[rel~=next][href]")
        if _may_lead_on(link, number)
        and (target := urls.absolute(link.attributes["href"] or "", base))
        and is_same_site(url, target)
    ]
    elsewhere = {target for link, target in links if _leads_elsewhere(link, target, url)}
    found = [
        (link, following)
        for link, target in links
        if target not in elsewhere and (following := _following(link, url, target, number))
    ]
    if found or number > 1:
        for pager in [*page.css(PAGERS), *(link.parent for link, _ in found if link.tag == "a")]:
            if pager and _is_only_links(pager):
                pager.remove(recursive=False)
    return max((following for _, following in found), key=lambda it: it.is_certain, default=None)


def _is_only_links(pager: LexborNode) -> bool:
    linked = sum(len(link.text(strip=True)) for link in pager.css("a"))
    return len(pager.text(strip=True)) - linked < LONGEST_PAGER and not pager.css_first("img")


def _label(link: LexborNode) -> str:
    words = link.text().strip() or link.attributes.get("aria-label") or link.attributes.get("title")
    return " ".join((words or "")[:300].split())


def _is_number(label: str, number: int) -> bool:
    return bool(re.fullmatch(rf"\W*(?:(?:{PAGE})\s*)?{number}\W*", label, re.I))


def _may_lead_on(link: LexborNode, number: int) -> bool:
    label, own = _label(link), link.attributes
    is_next = "next" in f"{own.get('rel')} {own.get('class')}".lower() or NEXT.search(label)
    says_so = NEXT_PAGE.search(label) or OTHER_ARTICLE.search(label)
    return bool(is_next or says_so) or _is_number(label, number + 1)


def _leads_elsewhere(link: LexborNode, target: str, url: str) -> bool:
    """Tell whether a link, or what it stands in, speaks of another article or of comments."""
    signs, node = [_label(link)], link
    while len(signs) < 5 and node.parent and node.tag not in ("article", "body", "head", "main"):
        if node is link or len(node.css("h1")) == 0:
            signs.append(f"{node.attributes.get('class')} {node.id}")
        node = node.parent
    said = " ".join(signs)
    is_for_comments = len(COMMENTS.findall(target)) > len(COMMENTS.findall(url))
    return is_for_comments or bool(COMMENTS.search(said) or OTHER_ARTICLE.search(said))


def _following(link: LexborNode, url: str, target: str, number: int) -> NextPage | None:
    target, label = target.partition("#")[0], _label(link)
    says_page = bool(NEXT_PAGE.search(label))
    for here in _places(url):
        for there in _places(target):
            # Some sites count from 0, so that their second page is `page=1`.
            steps: set[tuple[int | None, int]] = {(number, number + 1)}
            if there.is_named:
                steps.add((number - 1, number))
            if number == 1:
                steps |= {(None, to) for _, to in steps}
            if here.article == there.article and (here.number, there.number) in steps:
                is_below = here.number is None and target.startswith(url.rstrip("/") + "/")
                is_worded = says_page or _is_number(label, number + 1)
                if there.is_named or is_below or is_worded or here.number:
                    return NextPage(target, there.is_named or is_below or number > 1)
    folder = urlsplit(url).path.rstrip("/").rpartition("/")[0]
    is_near = urlsplit(target).path.startswith(f"{folder}/") and _places(url) != _places(target)
    return NextPage(target, False) if says_page and is_near else None


def _places(url: str) -> list[_Place]:
    """List the ways to read an address as an article and the number of one of its pages."""
    parts = urlsplit(url)
    path = EXTENSION.sub("", parts.path)
    # Feeds add parameters for tracking, which the page's own links lack.
    query = frozenset(
        (key, value)
        for key, value in parse_qsl(parts.query)
        if not re.match(r"utm_|at_|(?:ref|rss|source|src|from|feed|cmp|ncid)$", key, re.I)
    )
    places = [_Place((path, query), None, False)]
    for key, value in sorted(query):
        if value.isdecimal() and len(value) < 3:
            is_named = bool(PAGE_KEY.fullmatch(key)) or (key == "p" and bool(path))
            places.append(_Place((path, query - {(key, value)}), int(value), is_named))
    if found := NUMBER_IN_PATH.search(path):
        places.append(_Place((path[: found.start()], query), int(found[3]), bool(found[2])))
    return [place for place in places if any(place.article)]
