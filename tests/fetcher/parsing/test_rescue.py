import pytest

from tests.fetcher.parsing.feeds import article, articles, atom, rss

FIELDS = (
    "<guid>g&amp;1</guid><title>Oats &amp; rye</title><link>/a?b=1&amp;c=2</link>"
    '<enclosure url="/a.mp3" type="audio/mpeg"/><pubDate>2026-03-17 15:05 CET</pubDate>'
    "<description><p>One &amp;lt; two<br/>three</p></description>"
)
SOUND = rss(FIELDS, "<title>Next</title>")


@pytest.mark.parametrize(
    ("sound", "faulty"),
    [
        ("Oats &amp;", "Oats &"),
        ("b=1&amp;c", "b=1&c"),
        ("Oats", "O\x00a\x1bt&#8;s"),
        ('type="audio/mpeg"', "type=audio/mpeg"),
        ('type="audio/mpeg"', 'type="audio/mpeg"type="again"'),
        ('mpeg"/>', 'mpeg">'),
        ('.mp3" ', '.mp3" hidden '),
        ("<br/>", "<br>"),
        ("three</p>", "three"),
        ("</description>", ""),
        ("</title><link>", "<link>"),
        ("</title><link>", "</Title><link>"),
        ("</guid>", "</guid></b>"),
        ("</guid>", "</b></guid>"),
        ("</link>", "</b></link>"),
        ("</pubDate>", "</b></pubDate>"),
        ("</item><item>", "<item>"),
        ("</channel>", ""),
        ("<title>Mill", "<title><b>Mill"),
        ("<title>Oats", "<title><![CDATA[Oats"),
        ("<guid>", "<x:y z:w='1'/><!-- a -- b --><?xml version='1.0'?><guid>"),
        ("<rss ", '<rss xmlns:x="not a name" xmlns:y="" '),
    ],
)
def test_fault_changes_no_article(sound, faulty):
    assert sound in SOUND
    assert articles(SOUND.replace(sound, faulty)) == articles(SOUND)


@pytest.mark.parametrize(
    ("feed", "field", "value"),
    [
        (rss("<title>1 < 2 ]]> &nope; &hellip;</title>"), "title", "1 < 2 ]]> &nope; …"),
        (rss("<title>Why <dialog> wins</title>"), "title", "Why <dialog> wins"),
        (rss("<title>The <item> tag</title>"), "title", "The <item> tag"),
        (rss("<title>The <title> tag</title>"), "title", "The <title> tag"),
        (
            rss("<description>Use Vec<T> or Box<Item></description>"),
            "content",
            "Use Vec<T> or Box<Item>",
        ),
        (atom("<content>Close </entry> last</content>"), "content", "Close </entry> last"),
        (rss("<description><![CDATA[a <![CDATA[b]]> c]]></description>"), "content", "a b c"),
        (
            rss("<description><![CDATA[<script><![CDATA[x]]></script><p>a]]></description>"),
            "html",
            "<p>a</p>",
        ),
        (
            rss("<description><![CDATA[<![CDATA[a]]]]><![CDATA[>!]]> &</description>"),
            "content",
            "<![CDATA[a]]>! &",
        ),
        (rss("<link>/a</link><author>M <m@mill.example></author>"), "author", "M"),
        (rss("<content:encoded><p>a<p>b</content:encoded>"), "content", "a\nb"),
        (rss("<description><![CDATA[<b>a</b>]]><br>b</description>"), "html", "<b>a</b><br>b"),
        (
            atom('<content type="xhtml"><div>a &lt;b> c<br>d</div></content>'),
            "content",
            "a <b> c\nd",
        ),
        (atom('<summary type="html"><p>a<p>b</summary>'), "content", "a\nb"),
        (atom("<title>A</title><author><name>M</name><br></author>"), "author", "M"),
        (
            rss('<media:group><media:thumbnail url="/i"></media:group>'),
            "image_url",
            "https://mill.example/i",
        ),
    ],
)
def test_broken_field_is_still_read(feed, field, value):
    assert getattr(article(feed), field) == value


def test_rescued_body_is_sanitised():
    assert (
        article(rss("<description>a<img onerror=x() src='javascript:x'></description>")).html == "a"
    )


def test_cdata_that_never_closes_does_not_swallow_the_next_item():
    sound = rss("<description><![CDATA[a]]></description>", "<title><![CDATA[B]]></title>")
    assert articles(sound.replace("a]]>", "a")) == articles(sound)
