"""Targets for the readers of web pages and JSON lists, and for the selectors that users write."""

from contextlib import suppress
from datetime import UTC, datetime

from benchmarks.rig.fuzzing.promises import (
    URL,
    VALUES,
    Target,
    as_json,
    check_drafts,
    check_items,
    check_safe,
    check_web_address,
    filled,
    text_in,
)
from fetcher.parsing import ParseError, full_text
from fetcher.parsing.errors import NoArticle
from fetcher.parsing.whole.selecting import selected
from fetcher.polling import drafts
from fetcher.readers import ListReader
from models.base.errors import BadInput
from models.base.selectors import Selectors, check_css
from models.base.text.characters import is_storable
from models.database.tables.source import SourceKind
from models.sources.addresses import checked_selectors

NOW = datetime(2026, 3, 17, tzinfo=UTC)


def read_lists(kind: str, body: bytes, selectors: Selectors | None) -> list[Selectors]:
    """Check each list that is read, and return their selectors."""
    with suppress(ParseError):
        documents = ListReader(kind, selectors, NOW).lists(body, URL, "")
        for document in documents:
            assert is_storable(f"{document.title}{document.description}"), "unstorable page"
            check_items(document.items)
            check_drafts(drafts.contents_of(document, 1, {}).fresh.values())
        return [document.selectors for document in documents]
    return []


def find_lists(kind: str, body: bytes) -> None:
    """A list that is found has to be one that the user can follow."""
    for found in read_lists(kind, body, None):
        stored = checked_selectors(SourceKind(kind), found)
        assert read_lists(kind, body, Selectors.read(stored)), "a list is not found again"


def page_lists(data: bytes) -> None:
    """The part between two bars is repeated, with a number for each `#`, to make a list."""
    before, post, after, *_ = *data.split(b"|"), b"", b""
    posts = (post.replace(b"#", b"%d" % number) for number in range(1, 6))
    find_lists("PAGE", b"".join([before, *posts, after]))


def json_lists(data: bytes) -> None:
    find_lists("JSON", data if data.startswith((b"{", b"[")) else filled(REPLY, data, as_json))


def selectors(data: bytes) -> None:
    """Each line is the selector of one field."""
    given = Selectors(*text_in(data).split("\n")[:5])
    page = (PAGE.replace("|", "") * 2).encode()
    for kind, body in (("PAGE", page), ("JSON", filled(REPLY, VALUES.encode(), as_json))):
        with suppress(BadInput):
            read_lists(kind, body, Selectors.read(checked_selectors(SourceKind(kind), given)))
    with suppress(BadInput, NoArticle):
        if css := check_css("selector", given.item):
            selected(page, "", css)


def whole_articles(data: bytes) -> None:
    with suppress(NoArticle):
        page = full_text.extract(data.replace(b"#", b"Some words, and more. " * 9), URL, "")
        check_safe(full_text.joined([page.html] * 2, None, "", True).html)
        check_web_address(page.next and page.next.url)


PAGE = (
    '<html><title>Mill</title><nav><a href="/">Home</a></nav><main id="m">|<article class="post">'
    '<h2><a href="/2026/03/0#/a">The tide # is high</a></h2><time>3 hours ago</time>'
    '<img src="/#.png"><p>Some words on it. 4 comments</p></article>|</main>'
)
PAGES = (
    PAGE,
    '<table><tr><th>Date</th></tr>|<tr><td>1# March 2026<td><a href="/p#">Notice number #</a>|',
    "<body>|<h2>1.#.0 (2026-03-1#)</h2><ul><li>Mend the wheel of the mill</li></ul>|",
    '<script type="application/ld+json">{"@type":"ItemList","itemListElement":[|{"@type":'
    '"BlogPosting","url":"/p#","headline":"Post #","datePublished":"2026-03-17"},|{}]}</script>',
)
REPLY = (
    '{"data":{"posts":[{"content":@,"title":@,"url":@,"id":@,"date":@,"image":@},'
    '{"node":{"name":{"rendered":@},"link":@}}]},"other":@}'
)
SELECTORS = (
    "main > article.post:nth-child(n)\nh2 a[href^='/']\na\ntime\np:not(.b)",
    "//article[h2]\nxpath:substring(h2, 2)\n.//a/@href\nxpath:string(time)\n./p/text()",
    "data.posts[?title != `null`] | [0:2]\njoin(' ', [title, id])\nurl || link\nto_string(date)\n@",
)
SIGNS = """:has( :is( :contains( :lang( ::text comment() namespace::* processing-instruction() id(
    count( .. sort_by(@,&id) max_by( to_number( ceil( avg( merge( map(& [::0] [*] `1e999` {a:@}"""
ARTICLE = (
    "<title>Mill, page 1</title><article><h1>Mill</h1><p>#<figure><amp-img src=a.png></amp-img>"
    "<figcaption>A</figcaption></figure><div class=ad>Ad</div><p>#<ruby>a<rt>b</rt></ruby>"
    '<pre>c</pre></article><div class="pagination"><a rel="next" href="?page=2">2</a></div>'
)
TARGETS = {
    "lists": Target(page_lists, 1024, PAGES),
    "json": Target(json_lists, 1024, (VALUES, '{"a b":[{"title":"A","data":{"url":"/a"}}]}')),
    "selectors": Target(selectors, 300, SELECTORS, SIGNS),
    "articles": Target(whole_articles, 1024, (ARTICLE,)),
}
