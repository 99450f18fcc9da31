"""Targets for the readers of feeds, and of the dates, addresses and HTML in them."""

import base64
from contextlib import suppress
from datetime import UTC, datetime
from html import escape

from benchmarks.rig.fuzzing.promises import (
    HTML,
    URL,
    VALUES,
    Target,
    check_drafts,
    check_items,
    check_safe,
    check_web_address,
    filled,
    text_in,
)
from fetcher.parsing import ParseError, pages, read_document
from fetcher.parsing.articles import _article
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.items import Item, Text
from fetcher.polling import drafts
from models.base import urls
from models.base.errors import BadInput
from models.base.paging import Keyset
from models.base.text.characters import is_storable
from models.base.text.opml import OpmlError, read_opml, write_opml
from models.workflows.attempts import listings


def feeds(data: bytes) -> None:
    with suppress(ParseError):
        document = read_document(data, URL)
        check_web_address(document.site_url)
        assert is_storable(f"{document.title}{document.description}"), "unstorable feed"
        check_items(document.items)


def items(data: bytes) -> None:
    body = filled(ITEMS[len(data) % len(ITEMS)], data, escape)
    feeds(body)
    with suppress(ParseError):
        _, contents = drafts.read(body, URL, "", read_document, 1, b"", False)
        check_drafts(contents.fresh.values())
        listing = listings.plan(contents, (), ()).new
        assert len(listing) == len(contents.fresh), "an article is lost"


def bodies(data: bytes) -> None:
    html = Text(text_in(data), "html" if len(data) % 2 else "unknown")
    check_safe(_article(Item(URL, "1", (), (html,), (), (), (), (), (), ())).html)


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


ITEMS = (
    "<rss><channel><item><description>@</description><title>@</title><link>@</link><guid>@</guid>"
    '<pubDate>@</pubDate><author>@</author><category>@</category><enclosure url="@" type="@"'
    ' length="@"/><itunes:duration>@</itunes:duration><comments>@</comments></item>'
    "</channel></rss>",
    '<feed><entry><content type="html">@</content><title>@</title><link href="@"/><id>@</id>'
    '<updated>@</updated><author><name>@</name></author><category term="@"/><media:content url="@"'
    ' type="@" width="@"/><summary xml:base="@">@</summary></entry></feed>',
)
TARGETS = {
    "items": Target(items, 1024, (VALUES, VALUES + " ")),
    "bodies": Target(bodies, 1024, (HTML, HTML + " ")),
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
}
