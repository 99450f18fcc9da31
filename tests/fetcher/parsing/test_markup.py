import pytest

from tests.fetcher.parsing.feeds import article, json_feed, with_body

SITE = "https://mill.example"


@pytest.mark.parametrize(
    "attack",
    [
        "<script>evil()</script>",
        "<style>evil{}</style>",
        "<p style='evil' onclick='evil()' class=evil id=evil>a</p>",
        "<a href=' JaVa\tScript:evil()'>a</a>",
        "<a href='java&#1;script:evil()'>a</a>",
        "<a href='data:text/html,evil'>a</a>",
        "<img src='/a' onerror='evil()' srcset='evil 2x'>",
        "<img data-src='javascript:evil()'>",
        "<video poster='javascript:evil()'></video>",
        "<svg><script>evil()</script><a href='javascript:evil()'>a</a></svg>",
        "<math href='javascript:evil()'><mtext><table><mglyph><style><img onerror=evil()>",
        "<iframe src='javascript:evil()' srcdoc='evil'></iframe>",
        "<form action='/evil'><input value=evil></form>",
        "<base href='//evil.example'><meta http-equiv=refresh content='0;evil'><img src=a>",
    ],
)
def test_nothing_active_survives(attack):
    found = with_body(f"<p>Safe</p>{attack}")
    assert found.html.startswith("<p>Safe</p>")
    assert "evil" not in found.html + found.content


@pytest.mark.parametrize(
    "html",
    [
        '<table><tbody><tr><td colspan="2">a</td></tr></tbody></table>',
        "<pre><code>if a &lt; b:\n    pass</code></pre>",
        f'<figure><img src="{SITE}/i" alt="I"><figcaption>a</figcaption></figure>',
        f'<audio controls=""><source src="{SITE}/a" type="audio/ogg"></audio>',
        '<p dir="rtl"><ruby>a<rt>b</rt></ruby></p>',
        "<math><mfrac><mi>a</mi><mn>2</mn></mfrac></math>",
    ],
)
def test_structure_and_media_survive(html):
    assert with_body(html).html == html


@pytest.mark.parametrize(
    "html",
    [
        '<img src="/blank.gif" data-src="/i">',
        '<img src="data:image/gif;base64,AA" data-lazy-src="/i">',
        '<img srcset="/w_1,h_1 100w, /i 800w,/m 400w">',
        '<IMG SRCSET="/s, /i 2x">',
        '<img src="/blank.gif" data-srcset="/i 2x">',
        '<picture><source srcset="/i">\n<img></picture>',
        '<img data-src="/i"><noscript><img src="/i"></noscript>',
        '<img src=""><noscript><img src="/i"></noscript>',
        '<noscript><div><img src="/i"></div></noscript>',
        '<img src="/i"><img src="/pixel" width="1" height="1">',
    ],
)
def test_the_real_picture_is_shown_once(html):
    assert with_body(html).html == f'<img src="{SITE}/i">'


@pytest.mark.parametrize(
    ("source", "link"),
    [
        ("//www.youtube-nocookie.com/embed/a-B_1?rel=0", "https://www.youtube.com/watch?v=a-B_1"),
        ("https://player.vimeo.com/video/42", "https://vimeo.com/42"),
        (f"{SITE}/map", f"{SITE}/map"),
    ],
)
def test_frame_leaves_a_link(source, link):
    found = with_body(f'<iframe title="Film" src="{source}">No frames</iframe>')
    assert f'<a href="{link}"' in found.html
    assert found.content == "Film"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("<h1>a</h1>b<p dir=ltr>c\n  d<br>e</p><ul><li>f<li>g</ul>", "a\nb\nc d\ne\nf\ng"),
        ("<fieldset><legend>a</legend>b</fieldset><hgroup>c</hgroup>", "a\nb\nc"),
        ("a<script src='/s'/><p>b</p><iframe/>c", "a\nb\nc"),
        ("a<script src='/s'/>code()</script>", "a"),
        ("un<b>miss</b>able <a href='/a>b' title='<p>'>x</a>", "unmissable x"),
        ("<table><tr><th>a<td>b<tr><td>c</table>", "a b\nc"),
        ("a<pre>if x:\n  <b>y</b></pre>b", "a\nif x:\n  y\nb"),
        ("&amp;lt; &lt;p&gt;&nbsp;&eacute;&#1;&#x7f;", "&lt; <p> é"),
    ],
)
def test_text_keeps_blocks_apart_and_words_whole(html, text):
    assert with_body(html).content == text


def test_long_body_is_cut_to_valid_html():
    html = with_body("<blockquote>" + "<p><b>é &amp; ü</b></p>" * 12_000 + "x" * 300_000).html
    assert 450_000 < len(html.encode()) <= 500_000
    assert html.endswith("x</blockquote>")


def test_short_body_cannot_grow_huge_through_its_base():
    html = "<img src=?>" * 100
    found = article(json_feed({"url": f"{SITE}/{'a' * 4000}", "content_html": html}))
    assert 0 < len(found.html) <= 10 * len(html) + 10_000


def test_text_after_a_large_inline_image_is_kept():
    assert with_body(f"<img src='data:image/png;base64,{'A' * 900_000}'>End").html == "End"


TANGLES = {
    "deep": "<div>" * 20_000,
    "deep lists": "<li><dd>" * 2000,
    "deep behind false ends": "<span><div></span>" * 5000,
    "formatting copied into each block": f"<p><b title='{'a' * 40_000}'>" + "<p><br>" * 2000,
    "deep behind ends in comments": "<div><!--</div>-->" * 2000,
    "deep behind ends in instructions": "<div><?</div>" * 2000,
    "short, with much formatting to copy": "".join(f"<b a{n}>" for n in range(190)) + "<p>" * 190,
    "short, with a long tag to copy": f"<p><b title='{'a' * 20_000}'>" + "<p>" * 300,
    "many attributes": f"<p {' '.join(f'a{n}' for n in range(50_000))}>",
    "many attributes behind a bracket": f"<p a='>' {' '.join(f'a{n}' for n in range(50_000))}>",
}


@pytest.mark.parametrize("tangle", TANGLES)
def test_tangled_html_is_reduced_to_its_text(tangle):
    found = with_body(f"<script>evil()</script><i>Start</i>{TANGLES[tangle]}End")
    assert found.content == "Start\nEnd"
    assert "<i>" not in found.html


def test_long_sloppy_html_keeps_its_markup():
    html = with_body("<font size=2><ul>" + "<li><p><b>a</b><br>" * 3000 + "</ul></font>").html
    assert html.count("<li>") == 3000


def test_formatting_that_is_never_closed_keeps_its_markup():
    assert "<i>" in with_body("<font face='Arial' size='2'><i>a</i><br>" * 200).html
