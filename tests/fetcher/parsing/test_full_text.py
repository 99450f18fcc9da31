import pytest

from fetcher.parsing.errors import NoArticle
from fetcher.parsing.full_text import extract, joined
from tests.support.pages import PROSE, web_page

URL = "https://me:hush@harbour.test/posts/tide?key=hush"
SITE = "https://harbour.test"


def whole(page, url, content_type, own_html):
    return joined([extract(page, url, content_type).html], None, own_html, False)


def body(inside):
    return whole(web_page(f"<p>{PROSE}</p>{inside}<p>Later. {PROSE}</p>"), URL, "text/html", "")


def test_the_article_is_taken_without_its_surroundings():
    found = body("<script>alert(1)</script>")
    assert found.text == f"{PROSE}\nLater. {PROSE}"
    assert not any(word in found.html for word in ("Home", "Copyright", "alert", "<h1", "hush"))


@pytest.mark.parametrize(
    ("inside", "kept"),
    [
        ("<h2>Readings</h2>", "<h2>Readings</h2>"),
        ("<ol><li>High water</li><li>Low water</li></ol>", "<li>Low water</li>"),
        (
            "<table><tr><th>Day</th><th>Metres</th></tr>"
            '<tr><td colspan="2">Closed</td></tr></table>',
            '<td colspan="2">Closed</td>',
        ),
        (
            "<pre><code>if a &lt; 3:\n    <b>rise</b>()</code></pre>",
            "<pre><code>if a &lt; 3:\n    <b>rise</b>()",
        ),
        (
            "<p>The gauge is read with <code>rise()</code> at noon.</p>",
            "with <code>rise()</code> at",
        ),
        (
            '<p>The office keeps all <a href="tables" onclick="x()">its tables</a> open.</p>',
            f'<a href="{SITE}/posts/tables"',
        ),
        ('<img src="data:image/gif;base64,R0" data-src="/lazy.png">', f'src="{SITE}/lazy.png"'),
        (
            '<img src="/blank.gif"><noscript><img src="/real.png"></noscript>',
            f'src="{SITE}/real.png"',
        ),
        (
            '<figure><a href="/big"><img src="/pictures/7?w=3"></a>'
            "<figcaption>At <b>noon</b></figcaption></figure>",
            f'<figure><img src="{SITE}/pictures/7?w=3" alt="">'
            "<figcaption>At <b>noon</b></figcaption>",
        ),
        (
            '<div><img src="/a.png"><p class="wp-caption-text">The wall</p></div>',
            "<figcaption>The wall</figcaption>",
        ),
        ("<p>It rose <span hidden>unseen </span>by a metre in the night.</p>", "rose by a metre"),
        ('<ol start="3"><li>High water</li><li>Low water</li></ol>', '<ol start="3">'),
        ('<p>A fine day <img class="emoji" alt="🌊" src="/e.png"> at sea.</p>', "day 🌊 at"),
        ('<video controls><source src="/wave.mp4"></video>', f'src="{SITE}/wave.mp4"'),
        ('<iframe src="https://www.youtube.com/embed/abc"></iframe>', "watch?v=abc"),
        (
            '<p>It rose by a metre<a href="#n1">1</a> that night.</p>'
            '<ol><li id="n1">By the gauge on the old steps.</li></ol>',
            'href="#in-article-n1"',
        ),
    ],
    ids=range(16),
)
def test_structure_is_kept(inside, kept):
    assert kept in body(inside).html


def test_what_is_put_back_is_sanitised_too():
    words = 'At <a href="javascript:x()">noon</a>'
    caption = f'<figure><img src="/a.png"><figcaption onclick="x()">{words}</figcaption></figure>'
    found = body(caption + '<pre onmouseover="x()">one\ntwo</pre>')
    assert ("x()" in found.html, "noon" in found.html, "noon" in found.text) == (False, True, False)


@pytest.mark.parametrize(
    ("page", "content_type", "own", "reason"),
    [
        (b"%PDF-1.7", "text/html", "", "PDF"),
        (b"ID3", "audio/mpeg", "", "a file"),
        (b"", "text/html", "", "No article"),
        (web_page(f"<p>{PROSE}</p>"), "text/html", PROSE * 2, "shorter"),
        (web_page(f"<p>{PROSE}</p><p>Subscribe now to continue reading.</p>"), "", "", "paywall"),
        (
            web_page(f"<p>{PROSE}</p>", '<script>{"isAccessibleForFree": "False"}</script>'),
            "",
            "",
            "paywall",
        ),
        (web_page(f"<p>We and our 840 partners use cookies. {PROSE}</p>"), "", "", "consent"),
        (web_page("<p>Please enable JavaScript to see this page.</p>"), "", "", "browser"),
        (
            web_page(f'<p>{PROSE}</p><aside class="gh-post-upgrade-cta">Join</aside>'),
            "",
            "",
            "paywall",
        ),
        (web_page('<p>Enter it below.</p><input type="password">'), "", "", "sign-in"),
        (web_page(f"<p>{PROSE} More.</p>"), "", f'{PROSE}<img src="{SITE}/a.png">', "shorter"),
    ],
    ids=range(11),
)
def test_what_is_no_article_is_refused_with_the_reason(page, content_type, own, reason):
    with pytest.raises(NoArticle, match=reason):
        whole(page, URL, content_type, own)


def test_long_article_may_speak_of_subscribing():
    text = "".join(f"<p>{n}. {PROSE}</p>" for n in range(6))
    assert (
        "Subscribe" in body(f"{text}<p>Subscribe to read more of these reports each week.</p>").text
    )


@pytest.mark.parametrize(
    "words", ["We use brown butter in these cookies.", "Subscribe to read more like this."]
)
def test_ordinary_words_are_no_wall(words):
    assert words in whole(web_page(f"<p>{words} {PROSE}</p>"), URL, "", "").text


def test_a_page_of_pictures_keeps_them_without_its_menu():
    found = whole(web_page('<p>Sunday.</p><img src="/1.png"><img src="/2.png">'), URL, "", "")
    assert (found.text, found.html.count(f'<img src="{SITE}/')) == ("Sunday.", 2)


def test_a_lazy_picture_shows_once():
    lazy = '<img src="data:," data-lazy-src="/a.png"><noscript><img src="/a.png"></noscript>'
    assert body(lazy).html.count("a.png") == 1


def test_the_feeds_pictures_stay_if_the_page_has_none():
    own = f'<p>Short.</p><img src="{SITE}/a.png">'
    assert f"{SITE}/a.png" in whole(web_page(f"<p>{PROSE}</p>"), URL, "", own).html


def test_a_name_that_xml_forbids_does_not_cost_the_article():
    page = f'<article><p @click="a">{PROSE}<p>{PROSE}<pre>A <a href="/a">link</a></pre>'
    assert PROSE in extract(f"{page}<ul><li>{PROSE}</ul>".encode(), URL, "text/html").text
