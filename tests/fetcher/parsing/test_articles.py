from datetime import UTC, datetime

import pytest

from fetcher.parsing.fields import bodies
from tests.fetcher.parsing.feeds import article, articles, atom, json_feed, rss

SITE = "https://mill.example"
XHTML = 'xmlns="http://www.w3.org/1999/xhtml"'


def titled_rss(fields, **options):
    return rss(f"<title>A</title>{fields}", **options)


def titled_atom(fields, **options):
    return atom(f"<title>A</title>{fields}", **options)


def titled_json(**fields):
    return json_feed({"title": "A", **fields})


@pytest.mark.parametrize(
    ("feed", "title"),
    [
        (rss("<title>\n Oats &amp;amp;\trye </title>"), "Oats & rye"),
        (rss("<title>&lt;i>Emma&lt;/i> again</title>"), "Emma again"),
        (rss("<title>The &lt;b> tag, Vec&lt;T>, 1 &lt; 2</title>"), "The <b> tag, Vec<T>, 1 < 2"),
        (rss("<title>?a=1&amp;copy=2</title>"), "?a=1&copy=2"),
        (rss("<title>It&#146;s &#55357;&#56832;&#0;&#xD800;</title>"), "It’s 😀"),
        (rss("<title>&lt;![CDATA[Oats]]&gt;</title>"), "Oats"),
        (rss("<title>Oa<!-- x -->ts <b>now</b></title>"), "Oats now"),
        (rss("<media:title>Photo</media:title><title>Oats</title>"), "Oats"),
        (rss("<title/><dc:title>Oats</dc:title>"), "Oats"),
        (rss("<title> </title><link>/a</link>"), None),
        (atom("<title>&lt;b>x&lt;/b> &amp;amp;</title>"), "<b>x</b> &amp;"),
        (atom('<title type="html">&lt;b>x&lt;/b> &amp;lt;y&amp;gt;</title>'), "x <y>"),
        (atom(f'<title type="xhtml"><div {XHTML}>a <b>&lt;b></b></div></title>'), "a <b>"),
        (json_feed({"title": "Oats &amp; rye"}), "Oats & rye"),
        (json_feed({"title": "Write & as &amp;, <b>x</b>"}), "Write & as &amp;, <b>x</b>"),
        (json_feed({"title": "a\0b\ud800c"}), "abc"),
        (json_feed({"title": 1984}), "1984"),
    ],
)
def test_title_is_plain_text(feed, title):
    assert article(feed).title == title


@pytest.mark.parametrize(
    ("feed", "guid", "link"),
    [
        (titled_rss("<guid> abc </guid>"), "abc", None),
        (titled_rss("<guid/><link> ../a b </link>"), None, f"{SITE}/a%20b"),
        (titled_rss(f"<guid>{SITE}/a</guid>"), f"{SITE}/a", f"{SITE}/a"),
        (titled_rss(f'<guid isPermaLink="False">{SITE}/a</guid>'), f"{SITE}/a", None),
        (titled_rss('<guid isPermaLink="true">/a</guid>'), "/a", f"{SITE}/a"),
        (titled_rss("<link>javascript:alert(1)</link>"), None, None),
        (titled_rss("<link>http://[bad</link>"), None, None),
        (titled_rss("<link>//u:p@b.example/a</link>"), None, "https://b.example/a"),
        (titled_rss("<link><![CDATA[/?a=1&amp;b=2]]></link>"), None, f"{SITE}/?a=1&b=2"),
        (titled_rss('<atom:link href="/a"/>'), None, f"{SITE}/a"),
        (
            titled_rss("<link>/r</link><feedburner:origLink>/a</feedburner:origLink>"),
            None,
            f"{SITE}/a",
        ),
        (titled_atom('<link type="text/plain" href="/t"/><link href="/a"/>'), None, f"{SITE}/a"),
        (titled_atom('<id>x</id><link rel="edit" href="/e"/>'), "x", None),
        (titled_atom('<id>x</id><link href="c"/>', root='xml:base="/a/"'), "x", f"{SITE}/a/c"),
        (
            titled_atom('<link xml:base="b/" href="c"/>', root='xml:base="/a/"'),
            None,
            f"{SITE}/a/b/c",
        ),
        (titled_rss('<guid isPermaLink="true">p/1</guid>'), "p/1", f"{SITE}/news/p/1"),
        (titled_rss('<guid isPermaLink="true">41</guid>'), "41", None),
        (titled_rss("<link>www.b.example/a</link>"), None, "https://www.b.example/a"),
        (titled_rss("<link>http:/b.example/a</link>"), None, "http://b.example/a"),
        (titled_rss("<link>/?a=1&amp;#038;b=2</link>"), None, f"{SITE}/?a=1&b=2"),
        (titled_rss('<media:player url="/watch"/>'), None, f"{SITE}/watch"),
        (titled_rss('<enclosure url="/v" type="video/mp4"/>'), None, f"{SITE}/v"),
        (titled_atom('<content src="/a" type="text/html"/>'), None, f"{SITE}/a"),
        (titled_atom('<link rel="not-alternate" href="/a"/>'), None, None),
        (
            f'<rdf:RDF><item rdf:about="{SITE}/a"><title>A</title></item></rdf:RDF>',
            f"{SITE}/a",
            f"{SITE}/a",
        ),
        (titled_json(id=7, external_url="/a"), "7", f"{SITE}/a"),
    ],
)
def test_guid_is_verbatim_and_link_is_absolute(feed, guid, link):
    assert (article(feed).guid, article(feed).link) == (guid, link)


def test_secrets_of_the_address_enter_no_link():
    body = "&lt;a href='#n'>n&lt;/a>&lt;img src='i.png'>"
    feed = rss(f"<comments>#c</comments><enclosure url='e.mp3'/><description>{body}</description>")
    found = article(feed, "https://me:hush@mill.example/feed?key=hush")
    assert found.audio_url == f"{SITE}/e.mp3"
    assert "hush" not in repr(found)


def test_site_is_the_base_when_there_is_no_address():
    assert article(rss("<link>/a</link>", head=f"<link>{SITE}</link>"), "").link == f"{SITE}/a"


@pytest.mark.parametrize(
    ("feed", "source"),
    [
        (rss("<description>&lt;img src='i.png'></description>"), "/news/i.png"),
        (rss("<link>/p/1/</link><description>&lt;img src='i.png'></description>"), "/p/1/i.png"),
        (
            atom('<link href="/p/"/><content type="html" xml:base="/b/">&lt;img src=i></content>'),
            "/b/i",
        ),
        (
            atom(
                f'<content type="xhtml"><div {XHTML} xml:base="/b/"><img src="i"/></div></content>'
            ),
            "/b/i",
        ),
        (atom('<content type="xhtml"><img xml:base="/b/" src="i"/></content>'), "/b/i"),
        (rss("<description>&amp;lt;img src=/i&amp;gt;</description>"), "/i"),
    ],
)
def test_body_urls_resolve_against_xml_base_then_the_article_then_the_feed(feed, source):
    assert article(feed).html == f'<img src="{SITE}{source}">'


@pytest.mark.parametrize(
    ("feed", "html"),
    [
        (rss("<description>a\r\nb\n\nBox&lt;T></description>"), "<p>a<br>b</p><p>Box&lt;T&gt;</p>"),
        (rss("<description>a <b>b</b><br/>c</description>"), "a <b>b</b><br>c"),
        (rss("<description>&amp;lt;p&amp;gt;a&amp;lt;/p&amp;gt;</description>"), "<p>a</p>"),
        (
            rss("<content:encoded>&lt;p> &lt;/p></content:encoded><description>a</description>"),
            "<p>a</p>",
        ),
        (rss("<itunes:summary>a</itunes:summary>"), "<p>a</p>"),
        (
            rss('<c:encoded xmlns:c="http://purl.org/rss/1.0/modules/content">a</c:encoded>'),
            "<p>a</p>",
        ),
        (rss(f"<body {XHTML}><p>a &lt;b></p></body>"), "<p>a &lt;b&gt;</p>"),
        (rss("<description>a\nb\n\n&lt;b\n>c&lt;/b></description>"), "a<br>b<br><br><b>c</b>"),
        (rss("<description>a\n&lt;b>c&lt;/b></description>"), "a\n<b>c</b>"),
        (atom('<content type="image/svg+xml"><b>x</b></content><summary>a</summary>'), "<p>a</p>"),
        (atom("<content>&lt;p>a</content>"), "<p>&lt;p&gt;a</p>"),
        (atom('<content type="image/png">AAAA</content><summary>a</summary>'), "<p>a</p>"),
        (
            atom('<content type="xhtml"><h:div><h:script/><h:b>a</h:b></h:div></content>'),
            "<b>a</b>",
        ),
        (json_feed({"content_html": "", "content_text": "<a>\nb"}), "<p>&lt;a&gt;<br>b</p>"),
    ],
)
def test_body_is_read_as_what_it_is(feed, html):
    assert article(feed).html == html


def test_description_is_the_summary_else_the_body():
    both, one = articles(json_feed({"summary": "S", "content_text": "B"}, {"content_text": "B"}))
    assert (both.description, both.content, one.description) == ("S", "B", "B")


@pytest.mark.parametrize(
    ("feed", "author"),
    [
        (titled_rss("<author>m@mill.example (The Miller)</author>"), "The Miller"),
        (titled_rss('<author>"The Miller" &lt;m@mill.example></author>'), "The Miller"),
        (titled_rss("<author>The Miller (m@mill.example)</author>"), "The Miller"),
        (titled_rss("<author>@miller@mill.example</author>"), "@miller@mill.example"),
        (titled_rss("<author>m@mill.example</author>"), None),
        (titled_rss("<author>m@mill.example</author><itunes:author>M</itunes:author>"), "M"),
        (titled_rss("<author><name>M</name><title>Chief</title></author>"), "M"),
        (titled_rss("<dc:creator>M</dc:creator><dc:creator>N</dc:creator>"), "M, N"),
        (titled_rss("<author>o'm@mill.example (O'M (ed.))</author>"), "O'M (ed.)"),
        (titled_rss("<author>M &lt;></author>"), "M"),
        (titled_rss("<a10:author><a10:name>M</a10:name></a10:author>"), "M"),
        (titled_rss("<dc:creator><Seq><li>M</li><li>N</li></Seq></dc:creator>"), "M, N"),
        (titled_rss("", head="<itunes:author>M</itunes:author>"), "M"),
        (titled_atom("", head="<author><name>M</name><uri>/m</uri></author>"), "M"),
        (
            titled_atom(
                "<source><author><name>S</name></author></source>",
                head="<author><name>M</name></author>",
            ),
            "S",
        ),
        (titled_json(authors=[{"name": "M"}, {"name": "N"}], author={"name": "Old"}), "M, N"),
        (json_feed({"title": "A", "authors": []}, author="M"), "M"),
    ],
)
def test_author_is_the_name_alone(feed, author):
    assert article(feed).author == author


IMAGES = [
    '<enclosure url="/0" type="image/png"/>',
    '<media:group><media:thumbnail url="/1"/></media:group>',
    '<media:content url="/2" medium="image"/>',
    '<itunes:image href="/3"/>',
    "<image><url>/4</url></image>",
]


@pytest.mark.parametrize("best", range(len(IMAGES)))
def test_images_are_preferred_in_a_fixed_order(best):
    assert article(rss("".join(reversed(IMAGES[best:])))).image_url == f"{SITE}/{best}"


@pytest.mark.parametrize(
    ("feed", "image", "audio"),
    [
        (
            titled_rss('<enclosure url="/a.MP3?x" type="application/octet-stream"/>'),
            None,
            "/a.MP3?x",
        ),
        (titled_rss('<enclosure url="/a.ogg" type="video/ogg"/>'), None, None),
        (
            titled_rss('<enclosure url="data:," type="image/png"/><enclosure url="/i.jpg"/>'),
            "/i.jpg",
            None,
        ),
        (
            titled_rss('<media:content url="/a.m4a"><media:thumbnail url="/i"/></media:content>'),
            "/i",
            "/a.m4a",
        ),
        (titled_rss('<media:content url="//0.gravatar.com/avatar/1" medium="image"/>'), None, None),
        (titled_rss('<media:content url="/i" type="binary/data" medium="image"/>'), "/i", None),
        (
            titled_rss(
                '<media:content url="/a.ogg"/><media:content url="/b.mp3" isDefault="true"/>'
            ),
            None,
            "/b.mp3",
        ),
        (titled_rss('<enclosure URL="/a" Type="audio/mpeg"/>'), None, "/a"),
        (titled_rss('<enc:enclosure rdf:resource="/a" enc:type="audio/mpeg"/>'), None, "/a"),
        (titled_atom('<content src="/i" type="image/png"/>'), "/i", None),
        (titled_rss("", head='<itunes:image href="/show.jpg"/>'), None, None),
        (titled_atom('<link rel="enclosure" type="audio/mpeg" href="/a"/>'), None, "/a"),
        (
            titled_json(banner_image="/i", attachments=[{"url": "/a", "mime_type": "audio/aac"}]),
            "/i",
            "/a",
        ),
    ],
)
def test_attachments_are_told_apart_by_type_then_extension(feed, image, audio):
    found = article(feed)
    assert (found.image_url, found.audio_url) == (image and SITE + image, audio and SITE + audio)


def test_caption_is_the_summary_only_where_there_is_no_body():
    photo = "<media:content><media:description>Caption</media:description></media:content>"
    found = articles(rss(photo, f"{photo}<content:encoded>Body</content:encoded>"))
    assert [each.description for each in found] == ["Caption", "Body"]


def test_comment_link_is_a_page():
    assert article(titled_rss("<comments>12</comments>")).comment_link is None
    replies = '<link rel="replies" type="application/atom+xml" href="/c.xml"/>'
    page = '<link rel="replies" href="/c"/>'
    assert article(titled_atom(replies)).comment_link is None
    assert article(titled_atom(replies + page)).comment_link == f"{SITE}/c"


@pytest.mark.parametrize(
    "feed",
    [
        titled_atom("<updated>2025-01-01</updated><published>2024-05-06</published>"),
        titled_atom("<published>soon</published><updated>2024-05-06</updated>"),
        titled_rss("<pubDate/><dc:date>2024-05-06</dc:date>"),
        titled_rss("<a10:updated>2024-05-06</a10:updated>"),
        titled_rss("<prism:publicationDate>2024-05-06</prism:publicationDate>"),
        titled_json(date_modified="2024-05-06"),
    ],
)
def test_date_is_published_else_updated(feed):
    assert article(feed).published_at == datetime(2024, 5, 6, tzinfo=UTC)


def test_every_field_is_bounded():
    long = "é" * 600_000
    fields = dict.fromkeys(("title", "author", "summary", "content_text", "url", "image"), long)
    first, second = articles(json_feed({"id": long + "1", **fields}, {"id": long + "2", **fields}))
    assert first.guid != second.guid
    assert (len(first.guid), len(first.title), len(first.description)) == (2048, 1000, 5000)
    assert len(first.author) <= 500
    assert 400_000 < len(first.html.encode()) <= 500_000
    assert (first.link, first.image_url) == (None, None)


def test_item_with_nothing_to_show_is_kept_only_if_it_has_a_guid():
    script = "<description>&lt;script>1&lt;/script></description>"
    assert articles(rss(script)) == [None]
    assert [one.guid for one in articles(rss(f"<guid>1</guid>{script}"))] == ["1"]


def test_failure_in_a_library_costs_one_item(monkeypatch):
    monkeypatch.setattr(bodies, "sanitise", lambda html, base: 1 / 0)
    broken, sound = articles(rss("<description><b>a</b></description>", "<title>B</title>"))
    assert (broken, sound.title) == (None, "B")
