"""Articles in blocks and pages, and pictures and readings that extractors lose or double."""

import base64
import re

import pytest
from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing.errors import NoArticle
from fetcher.parsing.full_text import extract, joined
from fetcher.parsing.whole import paging
from fetcher.parsing.whole.selecting import selected
from tests.support.pages import PROSE, web_page

SITE = "https://harbour.test"
ADVERT = '<div class="ad"><p>Buy our fine rubber boots today, and never have wet feet.</p></div>'


def prose(*numbers):
    return "".join(f"<p>Part {n}. {PROSE}</p>" for n in numbers)


def read(inside, selector=None):
    page = web_page(inside)
    return extract(page, f"{SITE}/a", "text/html", selector and selected(page, "", selector))


def parts(found):
    return [int(n) for n in re.findall(r"Part (\d+)", found.text)]


@pytest.mark.parametrize(
    "block",
    [
        '<div class="row"><div class="article__body"><div class="inner">{}</div></div></div>',
        '<div class="entry-content">{}</div>',
        '<div itemprop="articleBody">{}</div>',
        '<section class="chunk chunk-{n}"><div class="post-body part{n}">{}</div></section>',
        '<div id="article-body-{n}">{}</div>',
        "<section><div>{}</div></section>",
    ],
)
@pytest.mark.parametrize("sizes", [[(1, 2, 3), (4, 5), (6,)], [(1,), (2, 3, 4, 5), (6,)]])
def test_blocks_are_joined_in_order(block, sizes):
    first, second, third = (block.format(prose(*some), n=n) for n, some in enumerate(sizes))
    found = read(f"{first}{ADVERT}{second}{ADVERT}{third}")
    assert (parts(found), "boots" in found.text) == ([1, 2, 3, 4, 5, 6], False)


def test_a_figure_between_blocks_stays_in_its_place():
    one, two = (f'<div class="entry-content">{prose(n, n + 1)}</div>' for n in (1, 3))
    figure = '<figure><img src="/wall.png"><figcaption>Wall</figcaption></figure>'
    found = re.findall(r"Part \d|wall\.png|>Wall", read(one + figure + two).html)
    assert found == ["Part 1", "Part 2", "wall.png", ">Wall", "Part 3", "Part 4"]


@pytest.mark.parametrize(
    "other",
    ["</article><article><h1>Next</h1>{}", '<div id="comments">{}</div>', "<aside>{}</aside>"],
)
def test_a_like_block_of_something_else_is_not_joined(other):
    one, two = (f'<div class="entry-content">{prose(*some)}</div>' for some in ((1, 2, 3), (9,)))
    assert parts(read(one + other.format(two))) == [1, 2, 3]


@pytest.mark.parametrize(
    ("markup", "files"),
    [
        (
            '<img src="/60/a.png?q=2"><img><noscript><img src="/900/a-large.png"></noscript>',
            "a-large",
        ),
        ('<img src="/f81c.png"><noscript><img src="/a.png"></noscript>', "a"),
        ('<img data-src="/a-300x200.png"><noscript><img src="/a.png"></noscript>', "a"),
        ('<noscript><img src="/a.png"></noscript><img data-src="/a.png?w=9">', "a"),
        ('<img src="/grey-placeholder.png"><img src="/a.png">', "a"),
        ('<img class="blur-up" src="/b.png"><img src="/a.png">', "a"),
        ('<img src="data:,"><noscript><p><img src="/a.png"></p></noscript>', "a"),
        ('<img src="/a.png"><noscript><img src="/t.png" width="1" height="1"></noscript>', "a"),
        ('<amp-img src="/a.png"><noscript><img src="/a.png"></noscript></amp-img>', "a"),
        ('<amp-img src="/a.png"><amp-img fallback src="/b.png"></amp-img></amp-img>', "a"),
        ('<amp-anim srcset="/b.png 1x, /a.png 2x"></amp-anim>', "a"),
        ('<img src="/1/a.png"><img src="/2/a.png">', "a a"),
        ('<img src="/a.png"><img data-src="/b.png"><noscript><img src="/b.png"></noscript>', "a b"),
        ('<img src="/a.png"><img src="data:,"><noscript><img src="/b.png"></noscript>', "a b"),
    ],
)
@pytest.mark.parametrize("selector", [None, "article"])
def test_each_picture_and_its_caption_come_once(markup, files, selector):
    figure = f"<figure>{markup}<figcaption>At noon</figcaption></figure>"
    html = read(prose(1) + figure + prose(2), selector).html
    assert (re.findall(r"([\w-]+)\.png", html), html.count("At noon")) == (files.split(), 1)


def test_amp_players_are_kept():
    players = '<amp-youtube data-videoid="abc"></amp-youtube><amp-video src="/v.mp4"></amp-video>'
    html = read(prose(1) + players + prose(2)).html
    assert ("youtube.com/watch?v=abc" in html, f'<video src="{SITE}/v.mp4"' in html) == (True, True)


@pytest.mark.parametrize("around", ["<p>{}</p>", "<h2>{}</h2>", "<ul><li>{}</li></ul>"])
def test_readings_are_shown_but_do_not_split_the_words(around):
    line = "<ruby><rb>港</rb><rp>(</rp><rt>みなと</rt><rp>)</rp></ruby>の工事"
    found = read(prose(1) + around.format(line) + prose(2))
    assert "<ruby>港<rt>みなと</rt></ruby>の工事" in found.html
    assert "港の工事" in found.text


def test_a_diagram_is_kept_without_its_script_and_an_icon_is_not():
    diagram = """<figure><svg viewBox="0 0 400 90" onload="alert(1)"><rect width="9" height="9"/>
        <foreignObject width="80" height="20"><div>Ebb</div></foreignObject></svg>
        <figcaption>Flow</figcaption></figure>"""
    icon = '<svg viewBox="0 0 512 512"><path d="M0 0h9"/></svg>'
    html = read(prose(1) + diagram + icon + prose(2)).html
    [drawing] = map(base64.b64decode, re.findall(r'svg\+xml;base64,([^"]*)', html))
    assert (b">Ebb</text>" in drawing, b"alert" in drawing) == (True, False)
    assert "<figcaption>Flow" in html


@pytest.mark.parametrize(
    ("path", "number", "link", "is_certain"),
    [
        ("/tide/", 1, '<a href="/tide/2/">2</a>', True),
        ("/tide/2/", 2, '<a href="/tide/">1</a><a href="/tide/3/">3</a>', True),
        ("/tide?utm_source=rss", 1, '<link rel="next" href="?page=2">', True),
        ("/tide", 1, '<a href="?page=1">Next ›</a>', True),
        ("/read.php?id=7", 1, '<a href="read.php?id=7&amp;page=2">»</a>', True),
        ("/tide.html", 1, '<a href="/tide/page/2">Weiter</a>', True),
        ("/tide.html", 1, '<a href="/tide-2.html">2</a>', False),
        ("/tide/1/", 1, '<a rel="next" href="/tide/2/">Next</a>', False),
        ("/tide/intro", 1, '<a href="/tide/results">Next page: results</a>', False),
        ("/tide", 1, '<a rel="next" href="/wall">Next</a>', None),
        ("/tide", 1, '<link rel="next" href="/tide-2">', None),
        ("/posts/41", 1, '<a rel="next" href="/posts/42">Next</a>', None),
        ("/?p=7", 1, '<a rel="next" href="/?p=8">Next</a>', None),
        ("/posts/1", 1, '<link rel="next" href="2"><a href="2">Next post</a>', None),
        ("/tide/", 1, '<a rel="next" href="/tide/comment-page-2/">Next page</a>', None),
        ("/tide", 1, '<div id="comments"><p><a href="?page=2">2</a></p></div>', None),
        ("/tide", 1, '<a href="?page=2#comments">2</a>', None),
        ("/tide", 1, '<a href="https://other.test/tide?page=2">Next page</a>', None),
        ("/tide", 1, '<a href="#more">Next page</a>', None),
    ],
)
def test_only_the_articles_own_next_page_is_found(path, number, link, is_certain):
    url = SITE + path
    found = paging.take_next(LexborHTMLParser(web_page(link)), url, url.partition("?")[0], number)
    assert (found and found.is_certain) is is_certain


def test_pages_share_neither_repeated_parts_nor_footnotes():
    note = '<p>See{0} <a href="#in-article-n">1</a></p><p id="in-article-n">Note{0}</p>'
    body = joined([prose(0, n) + note.format(n) for n in (1, 2)], None, "", False)
    assert parts(body) == [0, 1, 2]
    assert re.findall(r'(?:#|id=")in-article-([\w-]+)', body.html) == ["n", "n", "2-n", "2-n"]


def test_a_selector_gives_all_its_matches_once_and_safely():
    inside = f'<div class="x">{prose(1)}<div class="x">{prose(2)}</div></div>{prose(3)}'
    found = read(f'{inside}<p class="x" onclick="a()">Part 4<script>b()</script></p>', ".x")
    assert (parts(found), "()" in found.html) == ([1, 2, 4], False)


@pytest.mark.parametrize(("selector", "why"), [(".none", "matches nothing"), ("hr", "has no text")])
def test_a_selector_without_a_result_says_so(selector, why):
    with pytest.raises(NoArticle, match=why):
        read(prose(1) + "<hr>", selector)
