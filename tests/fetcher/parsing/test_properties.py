from contextlib import suppress
from dataclasses import astuple
from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape

from hypothesis import given
from hypothesis import strategies as st

from fetcher.parsing import ParseError, read_document
from fetcher.parsing.articles import _article
from fetcher.parsing.pages import feed_links, page_image
from models.base.text.characters import storable
from tests.fetcher.parsing.feeds import URL, articles, atom, json_feed, rss

FRAGMENTS = st.sampled_from(
    [
        *("<", ">", "&", '"', "'", "=", "/", "\0", "\x85", "&#xD800;", "&#1;", "&nbsp;", "]]>"),
        *("<![CDATA[", "<!--", "<item>", "</item>", "<b>", "</p>", "<x:y>", "<title>", "\\ud800"),
        *("<link>", "http://[", "<img ", " src=", " xml:base='", "{", "]", "é"),
    ]
)
SAMPLES = [
    rss("<title>A</title><link>/a</link><description><b>B</b></description><pubDate>1</pubDate>"),
    atom('<id>1</id><link href="/a"/><content type="html">&lt;img src="i"></content>'),
    json_feed({"id": "1", "url": "/a", "title": "A", "content_html": "<p>B</p>"}),
    '<html><link rel="alternate" type="application/rss+xml" href="/f"><meta name="og:image">',
]


@st.composite
def damaged_documents(draw):
    text = draw(st.sampled_from(SAMPLES))
    for fragment in draw(st.lists(FRAGMENTS, max_size=6)):
        at = len(text) - draw(st.integers(0, min(len(text), 150)))
        text = text[:at] + fragment + text[at + draw(st.integers(0, 3)) :]
    return text.encode(draw(st.sampled_from(["utf-8", "utf-16", "latin-1"])))


@given(st.binary() | damaged_documents(), st.just(URL) | st.text(), st.text())
def test_any_bytes_give_storable_articles_or_a_parse_error(body, url, charset):
    with suppress(ParseError):
        for item in read_document(body, url, f"text/xml; charset={charset}").items:
            fields = astuple(_article(item))  # `finish` would hide an exception
            assert all(storable(each) == each for each in fields if isinstance(each, str))


@given(st.binary() | damaged_documents(), st.just(URL) | st.text())
def test_any_page_gives_only_web_addresses(body, url):
    found = [*feed_links(body, url, ""), page_image(body, url, "")]
    assert all(each.startswith(("http://", "https://")) for each in found if each)


WORDS = st.sampled_from(["oats", "Q&A", "café", "1 < 2", "“ale”", "€5", "it's", '"x"', "a>b"])
LINES = st.lists(WORDS, min_size=1, max_size=5).map(" ".join)
MOMENTS = st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
POSTS = st.lists(st.tuples(LINES, LINES, LINES, MOMENTS), min_size=1, max_size=3)


def in_each_format(posts):
    items, entries, objects = [], [], []
    for number, (title, author, text, moment) in enumerate(posts):
        moment = moment.replace(microsecond=0)
        link, html = f"/p?n={number}&x=1", f"<p>{escape(text)}</p><img src='i.png'>"
        items.append(
            f"<guid>{number}</guid><title>{escape(title)}</title><link>{escape(link)}</link>"
            f"<dc:creator>{escape(author)}</dc:creator><pubDate>{format_datetime(moment)}</pubDate>"
            f"<description><![CDATA[{html}]]></description>"
        )
        entries.append(
            f'<id>{number}</id><title>{escape(title)}</title><link href="{escape(link)}"/>'
            f"<author><name>{escape(author)}</name></author><updated>{moment.isoformat()}</updated>"
            f'<content type="html">{escape(html)}</content>'
        )
        objects.append(
            {"id": number, "title": title, "url": link, "authors": [{"name": author}]}
            | {"date_published": moment.isoformat(), "content_html": html}
        )
    return rss(*items), atom(*entries), json_feed(*objects)


@given(POSTS, st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252"]))
def test_articles_are_the_same_in_each_format_and_encoding(posts, encoding):
    header = f"text/plain; charset={encoding.replace('16-be', '16be')}"
    documents = [read_document(one.encode(encoding), URL, header) for one in in_each_format(posts)]
    first, *others = ([_article(item) for item in one.items] for one in documents)
    assert [(each.title, each.author, each.content) for each in first] == [p[:3] for p in posts]
    assert others == [first, first]


@given(POSTS, st.sampled_from(["&", "\x08", "<x:y/>", "<br>", "</b>"]))
def test_items_are_the_same_on_the_strict_repaired_and_rescued_paths(posts, fault):
    for feed in in_each_format(posts)[:2]:
        faulty = feed.replace("</title>", f"</title>{fault}")
        assert read_document(faulty.encode(), URL) == read_document(feed.encode(), URL)


@given(POSTS)
def test_body_with_unclosed_html_reads_as_the_sound_one(posts):
    sound = rss(*(f"<description>{escape(escape(p[0]))}<br/>end</description>" for p in posts))
    assert articles(sound.replace("<br/>", "<br>")) == articles(sound)
