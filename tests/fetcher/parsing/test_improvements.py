import re
import time
from base64 import b64decode, b64encode
from urllib.parse import quote

import pytest
from lxml import etree

from tests.fetcher.parsing.feeds import article, atom, json_feed, rss, with_body

PAGE = "https://mill.example/oats/"
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x09\0\0\0\x09"
MATH = "<math><mi>x</mi></math>"


def inline(data=PNG, kind="png"):
    return f"data:image/{kind};base64,{b64encode(data).decode()}"


def html_of(html):
    found = article(json_feed({"url": f"{PAGE}?utm_source=feed", "content_html": html}))
    return found.html.replace(' rel="noopener noreferrer"', "")


def drawing_in(html):
    return b64decode(re.search(r'src="data:image/svg\+xml;base64,([^"]*)"', html_of(html))[1])


@pytest.mark.parametrize(
    ("href", "target", "place"),
    [
        ("#fn:1", '<p id="fn:1">', "fn:1"),
        ("#app", "<p><a name=app>", "app"),
        (f"{PAGE}#n", "<p id='n'>", "n"),
        ("/oats#caf%C3%A9", '<p id="café">', "caf%C3%A9"),
    ],
)
def test_footnote_stays_in_the_article(href, target, place):
    html = html_of(f'<a id="unused" href="{href}">1</a>{target}Note</p><p id="{place}">Again')
    assert html.startswith(f'<a href="#in-article-{place}">1</a>')
    assert re.findall(r' (?:id|name)="([^"]*)"', html) == [f"in-article-{place}"]


def test_link_to_a_place_elsewhere_still_leaves():
    html = html_of('<a href="#comments">a</a><a href="/rye#n">b</a><p id="n">c id="x"</p>')
    assert re.findall('href="([^"]*)"', html) == [
        f"{PAGE}?utm_source=feed#comments",
        "https://mill.example/rye#n",
    ]
    assert html.endswith('<p>c id="x"</p>')


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("a<div hidden><div>no</div>no</div>b", "ab"),
        ("a<SPAN STYLE='color:red; DISPLAY : None !important'>no</SPAN>b", "ab"),
        ('a<b style="visibility:hidden">no</b><i class="x sr-only">no</i>b', "ab"),
        ('<div style="max-height:0px;overflow:hidden">no</div>b<dialog>no</dialog>', "b"),
        ("<ul><li hidden>no<ul><li>no</ul><li>b</ul>", "b"),
        ("<p hidden>no<p>b", "b"),
        ("<p>a<span hidden>no</p><p>b</p>", "a\nb"),
        ("<div hidden><script>'</div>'</script><!--</div>-->no</div>b", "b"),
        ('<p hidden="until-found">a</p><p title="<b hidden>" aria-hidden="true">b</p>', "a\nb"),
        ('<p style="overflow:hidden;border:none" class="hidden md:block">a</p>', "a"),
        (f'<span class="katex"><span>{MATH}</span><span aria-hidden="true">x</span></span>.', "x."),
        (f'<span><span>{MATH}</span><span aria-hidden="true"><b>x</b></span></span>.', "x."),
        (f"<mjx-container><svg><text>x</text></svg><mjx-a>{MATH}</mjx-a></mjx-container>.", "x."),
        ('<span class="katex"><span class="katex-html" aria-hidden="true">x</span></span>', "x"),
        ("<math><mi>x</mi><annotation-xml><ci>x</ci></annotation-xml></math>", "x"),
        ('<span class="MathJax_Preview">a</span><script type="math/tex">a<b</script>', "a<b"),
        ('a <img class="wp-smiley" src="/e.gif" alt=":)">', "a :)"),
        ('a <img src="/twemoji/1.svg" alt="👩‍🚀"><img src="/1" width="16" alt="☕">', "a 👩‍🚀☕"),
        ('a <img src="/custom_emojis/1.png" alt=":oat:">', "a :oat:"),
        ('a <img src="/sunrise.jpg" alt="🌅">', "a"),
        ('<a class="embedly-card" href="https://a.example/1"></a>', "https://a.example/1"),
        ('<div class="fb-post" data-href="https://a.example/1"> </div>', "https://a.example/1"),
        ('<script src="https://gist.github.com/a/1.js"></script>', "https://gist.github.com/a/1"),
        ('a<a href="https://a.example/share"></a>', "a"),
        ('<iframe src="about:blank" data-lazy-src="/map" title="Map"></iframe>', "Map"),
        ('<noscript><iframe src="/map" title="Map"></iframe></noscript>', "Map"),
        ('<iframe data-x-src="/m"></iframe><noscript><iframe src="/m"></iframe></noscript>', "/m"),
        ('a<iframe src="/track" style="display:none"></iframe>', "a"),
        ("<p>\x1b[1;32mok\x1b[0m &#27;[Kthen [1m]</p>", "ok then [1m]"),
    ],
)
def test_text_is_what_the_publisher_showed(html, text):
    assert with_body(html).content == text


def test_player_that_waits_for_its_script_is_kept():
    assert "<audio" in html_of('<audio style="visibility: hidden" src="/a.mp3"></audio>')


@pytest.mark.parametrize("address", ["magnet:?xt=urn:btih:1&amp;dn=a", "tel:+4412", "geo:1,2"])
def test_link_to_another_program_is_kept(address):
    assert html_of(f'<a href="{address}">a</a>') == f'<a href="{address}">a</a>'


def test_items_own_magnet_link_can_be_followed():
    assert 'href="magnet:?xt=1"' in article(rss("<title>A</title><link>magnet:?xt=1</link>")).html


def test_inline_picture_is_kept_under_its_true_type():
    html = f'<img alt="A" onload="x()" src="{inline(kind="gif")}">'
    assert html_of(html) == f'<img src="{inline()}" alt="A">'


@pytest.mark.parametrize(
    "html",
    [
        f'<img src="{inline(b"<script>")}">',
        f'<img src="{inline(PNG + bytes(150_000))}">',
        f'<img src="{inline(b"GIF89a" + bytes([1, 0, 1, 0]))}">',
        f'<img src="{inline()}" data-src="/i">',
        f'<picture><source srcset="/i"><img src="{inline()}"></picture>',
        f'<a href="{inline()}">a</a><video src="{inline()}"></video>',
        f'<a href="https://held.invalid/0">a</a><img src="{inline()}">',
        '<svg><use href="#icon"/></svg>',
    ],
    ids=range(8),
)
def test_other_inline_data_is_dropped(html):
    assert "data:" not in html_of(html)


def test_drawing_becomes_a_picture():
    svg = (
        '<svg viewBox="0 0 9 8"><defs><path id="p" d="M0 0"/></defs><use xlink:href="#p"/>'
        f'<text fill="url(#g)">a&nbsp;<tspan>b</tspan>c</text>{"<rect/>" * 1500}</svg>'
    )
    root = etree.fromstring(drawing_in(svg))
    assert root.attrib == {"viewBox": "0 0 9 8", "width": "9", "height": "8"}
    assert (root[1].get("href"), root[2].get("fill")) == ("#p", "url(#g)")
    assert ("".join(root.itertext()), len(root)) == ("a\xa0bc", 1503)


@pytest.mark.parametrize(
    "part",
    [
        "<script>evil()</script><g onload='evil()' ONCLICK='evil()'/>",
        "<a href='javascript:evil()'><rect/></a><set attributeName='href' to='evil'/>",
        "<image href='/evil'/><use href='/evil#a'/><pattern xlink:href='/evil'/>",
        "<foreignObject><img src='/evil'></foreignObject><g xml:base='/evil' xmlns='evil'/>",
        "<style>@import 'evil';</style><style>a{fill:URL( /evil)}</style>",
        r"<rect style='fill:u\72l(evil)' fill='url(evil)' mask='image-set(&quot;evil&quot;)'/>",
        "<g id='a'><use href='#a' class='evil'/></g>",
    ],
)
def test_drawing_runs_and_loads_nothing(part):
    svg = f"<svg><circle r='1'/>{part}</svg>"
    for html in (svg, f'<img src="data:image/svg+xml,{quote(svg)}">'):
        assert b"evil" not in drawing_in(html)


BULK = {
    "picture": f'<img src="{inline(PNG + bytes(2_000_000))}">',
    "small pictures": f'<img src="{inline(PNG + bytes(100_000))}">' * 30,
    "style attribute": f'<p style="background:url({"a" * 2_500_000})"></p>',
    "many attributes": f'<span data-x="{"a" * 1000}"></span>' * 2500,
    "script": f"<script>{'<b>' * 70_000}</script>",
    "comment": f"<!--{'<div>' * 2000}-->",
    "drawing": f"<svg>{'<path/>' * 70_000}</svg>",
    "hidden": f"<div hidden>{'<p>a</p>' * 70_000}</div>",
    "unknown tags": "<o:p></o:p>" * 31_000,
    "frames": "<iframe></iframe>" * 300,
}


@pytest.mark.parametrize("bulk", BULK)
def test_what_is_dropped_counts_toward_no_limit(bulk):
    html = html_of(f"{BULK[bulk]}<em>End</em><iframe src='/map'></iframe>")
    assert "<em>End</em>" in html
    assert 'href="https://mill.example/map"' in html
    assert len(html) <= 500_000


@pytest.mark.parametrize(
    "unit",
    [
        *("<b hidden>", "<i class=katex>", "<noscript>", "<LITE-YOUTUBE videoid=a>", "<a b='"),
        *("<svg><path/></svg>", '<a href="http://a" ', '<b style="a:', "<p id=a> id=", "\x1b]"),
    ],
)
def test_repetition_takes_no_quadratic_time(unit):
    start = time.process_time()
    with_body(unit * 30_000)
    assert time.process_time() - start < 5


@pytest.mark.parametrize(
    ("kind", "text", "content"),
    [
        ("", "<p>A <em>b</em></p>", "A b"),
        ("", "A<p>b</p><p>c</p>", "A\nb\nc"),
        ("", "Write <p>a</p> for a paragraph", "Write <p>a</p> for a paragraph"),
        ('type="text"', "<p>A</p>", "<p>A</p>"),
    ],
)
def test_untyped_atom_text_is_html_if_it_plainly_is(kind, text, content):
    for name in ("content", "summary"):
        assert article(atom(f"<{name} {kind}><![CDATA[{text}]]></{name}>")).content == content


@pytest.mark.parametrize("escape", ["\x1b", "&#27;", "&#x1B;"])
def test_colour_codes_leave_nothing_in_xml(escape):
    found = article(rss(rf"<title>{escape}[32mOK{escape}[0m, not \e[0m or [1m]</title>"))
    assert found.title == r"OK, not \e[0m or [1m]"


@pytest.mark.parametrize("reference", ["&#1;", "&#x7f;", "&#xFFFE;"])
def test_a_lazy_picture_lets_no_control_character_through(reference):
    html = f"<p>Oats{reference}</p><img data-src='a.png'>"
    found = article(json_feed({"url": PAGE, "content_html": html}))
    assert found.html == f'<p>Oats</p><img src="{PAGE}a.png">'
    assert found.content == found.description == "Oats"


def test_dc_author_goes_before_the_feeds_author():
    head, own = "<dc:creator>Mill</dc:creator>", "<title>A</title><dc:author>Ada</dc:author>"
    assert article(rss(own, head=head)).author == "Ada"
    assert article(rss(f"{own}<dc:creator>Bo</dc:creator>")).author == "Bo"
    assert article(rss("<title>A</title>", head="<dc:author>Cy</dc:author>")).author == "Cy"


@pytest.mark.parametrize(
    "media",
    [
        '<media:thumbnail url="/s" width="150"/><media:content url="/full" medium="image"/>',
        '<media:thumbnail url="/s"/><media:content url="/full" medium="image" width="900"/>',
        '<media:thumbnail url="/s" width="75"/><media:thumbnail url="/full" width="500"/>',
        '<enclosure url="/s-150x150.jpg"/><media:content url="/full" type="image/png"/>',
        '<media:thumbnail url="/full" width="800"/><media:content url="/b.png" width="900"/>',
        '<media:thumbnail url="/full" width="90"/><media:content url="/v.mp4" width="900"/>',
    ],
)
def test_full_picture_goes_before_a_small_one(media):
    assert article(rss(media)).image_url == "https://mill.example/full"
