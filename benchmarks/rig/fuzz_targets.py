"""What the fuzzer calls, and the promises that each result has to keep."""

import atexit
import base64
import io
import json
import re
import tempfile
from collections.abc import Callable, Iterable
from contextlib import ExitStack, closing, suppress
from dataclasses import astuple
from datetime import UTC, datetime
from functools import cache
from html import escape
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from fetcher.jobs.importing import cleaning, files
from fetcher.jobs.importing.filters import rules
from fetcher.parsing import ParseError, pages, read_document
from fetcher.parsing.articles import _article
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Item, Text
from fetcher.parsing.markup.footnotes import PREFIX
from fetcher.parsing.markup.rewrites import is_app_link
from fetcher.parsing.markup.sanitiser import TAGS
from fetcher.polling import drafts
from models.articles.drafts import Draft, words_of
from models.base import urls
from models.base.errors import BadInput, UserError
from models.base.expressions import Phrase, leaves
from models.base.paging import Keyset, Window
from models.base.text.characters import is_storable
from models.base.text.opml import OpmlError, read_opml, write_opml
from models.database import Database
from models.features.views.archive import View
from models.library.lists import articles
from models.library.lists.selection import ArticleFilter
from models.search import vocabulary
from models.search.parsing import parse as parse_query
from models.workflows.archive.entries import Entry
from models.workflows.attempts import listings
from tests.support import databases
from tests.support.loom import Clock, Loom
from tests.support.origin import Origin, item, rss

URL = "https://example.com/news/feed"
WORDS = """<![CDATA[ ]]> <!-- --> &amp; &lt; &#xD800; &#1; &nbsp; <item> </item> <entry> </entry>
    <b> </p> <pre> </pre> <br> <math> <svg> <table> <noscript> <script> <source <iframe <img src=
    href= srcset= data-src= onload= xml:base= xmlns:a= type="html" type="xhtml" javascript: http://
    feed: <!ENTITY encoding= charset= <outline xmlUrl= \\ud800 %2e /../ xn-- [::1] GMT PM +0530
    OR NOT title: author: category: link: feed: folder: tag: is:unread has:audio after:7d before:
    C++ .NET data:image/png;base64, <figure> <picture> class="katex" hidden id= null [] {} 1e999"""


def check_web_address(url: str | None) -> None:
    if url is not None:
        parts = urlsplit(url)
        assert parts.scheme in ("http", "https"), "not a web address"
        assert parts.hostname, "no host"
        assert "@" not in parts.netloc, "credentials"
        assert is_storable(url), "unstorable address"


def check_safe(html: str) -> None:
    """Parses the HTML again, as a browser will."""
    for node in LexborHTMLParser(f"<body>{html}").css("body *"):
        assert node.tag in TAGS, "unsafe tag"
        for name, value in node.attributes.items():
            assert not name.startswith(("on", "style")), "unsafe attribute"
            assert name not in ("id", "name") or value.startswith(PREFIX), "unsafe ID"
            if name == "href" and (value.startswith(f"#{PREFIX}") or is_app_link(value)):
                continue
            if (node.tag, name) == ("img", "src") and value.startswith("data:image/"):
                continue
            if name in ("href", "poster", "src"):
                scheme = re.sub(r"\s", "", value or "").partition(":")[0].lower()
                assert scheme in ("http", "https", "mailto"), "unsafe URL"


def feeds(data: bytes) -> None:
    with suppress(ParseError):
        document = read_document(data, URL)
        check_web_address(document.site_url)
        assert is_storable(f"{document.title}{document.description}"), "unstorable feed"
        for article in map(_article, document.items):  # `finish` would hide an exception
            assert is_storable("".join(map(str, astuple(article)))), "unstorable article"
            for url in (article.link, article.image_url, article.audio_url, article.comment_link):
                check_web_address(url)
            check_safe(article.html)


def check_drafts(drafts_: Iterable[Draft]) -> None:
    for draft in drafts_:
        row = draft.as_row(1, datetime.now(UTC))
        assert all(is_storable(one) for one in row.values() if isinstance(one, str)), "unstorable"
        assert words_of(draft.whole_fields) == draft.words, "the stored text is not the indexed"
        assert not re.search(r"[!-/:-@\[-`{-~]", draft.words), "an operator is indexed"
        assert all(len(word.encode()) < 2046 for word in draft.words.split()), "word too long"
        check_safe(row["html"])


def filled(template: str, data: bytes, quote: Callable[[str], str]) -> bytes:
    """The input's parts go into the template's holes, so that each input gets past the syntax."""
    parts = iter(data.decode(errors="replace").split("|"))
    return re.sub("@", lambda _: quote(next(parts, "")), template).encode()


def items(data: bytes) -> None:
    body = filled(ITEMS[len(data) % len(ITEMS)], data, escape)
    feeds(body)
    with suppress(ParseError):
        _, contents = drafts.read(body, URL, "", 1, b"", False)
        check_drafts(contents.fresh.values())
        listing = listings.plan(contents, (), ()).new
        assert len(listing) == len(contents.fresh), "an article is lost"


def bodies(data: bytes) -> None:
    html = Text(text_in(data), "html" if len(data) % 2 else "unknown")
    check_safe(_article(Item(URL, "1", (), (html,), (), (), (), (), (), ())).html)


def imports(data: bytes) -> None:
    with suppress(UserError):
        for one in cleaning.cleaned(files.records_in(io.BytesIO(data))):
            if isinstance(one, Entry):
                check_drafts([one.draft])


def imported_values(data: bytes) -> None:
    def as_json(text: str) -> str:
        """Numbers, lists and the like stay what they are."""
        with suppress(ValueError, RecursionError):
            return json.dumps(json.loads(text or "null"))
        return json.dumps(text)

    imports(filled(IMPORTS[len(data) % len(IMPORTS)], data, as_json))


def filters(data: bytes) -> None:
    """What another reader's filter becomes has to be a query."""
    names = ("blocklistRules", "keeplistRules", "blockFilterEntryRules", "filtersActionRead")
    for one in rules.of_feed(URL, "Mill", {names[len(data) % 4]: data.decode(errors="replace")}):
        if isinstance(one, View):
            parse_query(one.query)


@cache
def libraries() -> list[tuple[Database, int]]:
    stack, made = ExitStack(), []
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    texts = ("spring tide and C++", "neap tide café 水車", "ASP.NET, mill race 12:30")
    for kind in ("sqlite", "postgres")[: 1 + bool(databases.POSTGRES)]:
        loom = Loom(stack.enter_context(databases.migrated(kind, folder)), Clock())
        reader = loom.user("reader@example.com")
        with closing(Origin()) as origin:
            feed = rss(*(item(text[:9], text=text) for text in texts))
            reader.add(origin.put("/feed", feed), folders=["Sea"])
            loom.work()
        made.append((loom.db, reader.id))
    return made


def queries(data: bytes) -> None:
    found, wanted = set(), ArticleFilter(query=text_in(data))
    with suppress(UserError):
        for db, user_id in libraries():
            found.add(
                tuple(one.title for one in articles.page(db, user_id, wanted, Window(9)).rows)
            )
    assert len(found) < 2, "the databases disagree"


def dates(data: bytes) -> None:
    if moment := parse_date(text_in(data)):
        assert moment.tzinfo is UTC, "not in UTC"
        assert parse_date(moment.isoformat()) == moment, "reads back changed"


def opml(data: bytes) -> None:
    try:
        outlines = list(read_opml(data))
    except OpmlError:
        return
    again = list(read_opml(write_opml(outlines, {})))
    assert {(o.url, o.title) for o in again} == {(o.url, o.title) for o in outlines}, "changed"


def web_pages(data: bytes) -> None:
    for url in (*pages.feed_links(data, URL, ""), pages.page_image(data, URL, "")):
        check_web_address(url)


def typed_urls(data: bytes) -> None:
    try:
        url = urls.normalise(text_in(data))
    except BadInput:
        return
    assert url.isascii(), "not ASCII"
    assert urls.normalise(url) == url, "more than one spelling"
    check_web_address(urls.for_admins(url))
    assert urls.host_of(url) == urls.host_of(urls.origin_of(url)), "two hosts"


def cursors(data: bytes) -> None:
    keyset: Keyset[tuple[int | str | datetime, ...]] = Keyset("k", (datetime, str, int), tuple)
    for cursor in (text_in(data), base64.urlsafe_b64encode(data).decode()):
        try:
            key = keyset.read(cursor)
        except BadInput:
            continue
        assert keyset.read(keyset.cursor_of(key)) == key, "reads back changed"


def search_text(data: bytes) -> None:
    trees = [vocabulary.read_search(text_in(data))]
    with suppress(BadInput):
        trees.append(parse_query(text_in(data)))
    for words in (one.words for tree in trees for one in leaves(tree) if isinstance(one, Phrase)):
        assert is_storable(words), "unstorable term"
        assert not re.search(r"[!-/:-@\[-`{-~]", words), "an operator is left in a term"


def text_in(data: bytes) -> str:
    """With lone surrogates, which JSON can carry."""
    return data.decode(errors="surrogateescape")


class Target(NamedTuple):
    check: Callable[[bytes], None]
    max_bytes: int
    seeds: tuple[str, ...]


HTML = "<p>A <a href='/a'>b</a><img data-src='i.png'></p><pre>c</pre><iframe src='//d.example/'>"
ITEMS = (
    "<rss><channel><item><description>@</description><title>@</title><link>@</link><guid>@</guid>"
    '<pubDate>@</pubDate><author>@</author><category>@</category><enclosure url="@" type="@"'
    ' length="@"/><itunes:duration>@</itunes:duration><comments>@</comments></item>'
    "</channel></rss>",
    '<feed><entry><content type="html">@</content><title>@</title><link href="@"/><id>@</id>'
    '<updated>@</updated><author><name>@</name></author><category term="@"/><media:content url="@"'
    ' type="@" width="@"/><summary xml:base="@">@</summary></entry></feed>',
)
IMPORTS = (
    '{"items":[{"content":@,"title":@,"url":@,"guid":@,"published":@,"author":@,"categories":@,'
    '"enclosure":[{"href":@,"type":@,"length":@}],"origin":{"feedUrl":@,"title":@},'
    '"crawlTimeMsec":@,"alternate":@}]}',
    '{"type":"feedloom-archive","format":1}\n{"type":"article","html":@,"title":@,"link":@,'
    '"guid":@,"published_at":@,"author":@,"categories":@,"enclosures":[{"url":@,"mime_type":@,'
    '"size_bytes":@}],"feed":@,"feed_title":@,"created_at":@,"full_text":@}\n{"type":"end"}',
)
VALUES = f"{HTML}|A &amp; b|/a|g|2026-03-17T14:05:00Z|C (D)|[]|/a.mp3|audio/mpeg|7|{URL}|Mill"
TARGETS = {
    "items": Target(items, 1024, (VALUES, VALUES + " ")),
    "bodies": Target(bodies, 1024, (HTML, HTML + " ")),
    "imports": Target(
        imports,
        2048,
        (
            *(filled(one, VALUES.encode(), json.dumps).decode() for one in IMPORTS),
            f'<opml><body><outline xmlUrl="{URL}" miniflux:blocklistRules="a|b"/></body></opml>',
        ),
    ),
    "values": Target(imported_values, 1024, (VALUES, VALUES + " ")),
    "filters": Target(
        filters,
        200,
        tuple(
            f"{one:{n}}"
            for one in ("(?i)ad|sale", "EntryTitle=a", "intitle:a -b")
            for n in range(12, 16)
        ),
    ),
    "queries": Target(
        queries, 200, ('(tide OR title:neap*) -"mill race" C++ folder:Sea is:unread after:7d 水',)
    ),
    "feeds": Target(
        feeds,
        4096,
        (
            "<rss><channel><link>/</link><item><title>A &amp; b</title><guid>1</guid>"
            "<link>/a</link><author>a@b.example (C)</author><enclosure url='a.mp3'/>"
            f"<description><![CDATA[{HTML}]]></description></item></channel></rss>",
            f"<rss><channel><item><title>A & b<description>{HTML}</description></channel></rss>",
            "<!DOCTYPE feed [<!ENTITY a 'b'>]><feed xml:base='/b/'><entry><link href='a'/>"
            "<content type='xhtml'><div>&a;<b>c</b></div></content><media:group>"
            "<media:thumbnail url='i'/></media:group></entry></feed>",
            '{"version":"https://jsonfeed.org/version/1.1","items":[{"id":1,"url":"/a",'
            f'"authors":[{{"name":"A"}}],"content_html":"{HTML}"}}]}}',
        ),
    ),
    "dates": Target(
        dates,
        120,
        (
            *("Tue, 17 Mar 2026 14:05:00 +0100", "2026-03-17T14:05:00.5Z", "3/17/26 2:05 PM ET"),
            *("17. März 2026 14.05", "2026年3月17日 14時05分", "1773756300"),
        ),
    ),
    "opml": Target(
        opml,
        2048,
        (
            '<opml><body><outline text="A"><outline text="B & c" xmlUrl="/f?a&b"/></outline>'
            '<outline type="rss" url="/g" category="/D/E,F"></body></opml>',
        ),
    ),
    "pages": Target(
        web_pages,
        2048,
        (
            '<base href="/b/"><link rel="alternate" type="application/rss+xml" href="f">'
            '<meta charset="koi8-r"><meta property="og:image" content="/i"><a href="/feed">',
        ),
    ),
    "urls": Target(
        typed_urls,
        300,
        ("feed://a:b@Bücher.example:80/a/../%7e?q=é#f", "http://[2001:db8::1]:8/", "192.0x2.1"),
    ),
    "cursors": Target(cursors, 300, ('["k",1773756300000000,"a\\u00e9",7]',)),
    "search": Target(search_text, 300, ('café -"mill race" 水車 ﬁ “½” c++',)),
}
