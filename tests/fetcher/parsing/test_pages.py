import pytest

from fetcher.parsing.pages import feed_links, page_image

SITE = "https://mill.example"
PAGE = "https://me:hush@mill.example/news/"


def link(href, media_type="application/rss+xml", more=""):
    return f'<link rel="alternate" type="{media_type}" href="{href}" {more}>'


@pytest.mark.parametrize(
    ("html", "paths"),
    [
        (link("f?a=1&amp;b=2") * 2, ["/news/f?a=1&b=2"]),
        ("<LINK REL='Alternate Home' TYPE='Application/Atom+XML; charset=x' HREF=/f>", ["/f"]),
        ('<base href="/b/">' + link("f"), ["/b/f"]),
        (link("/c", more='title="A > Comments"') + link("/f"), ["/f", "/c"]),
        (link("/comments/feed/") + link("/j", "application/feed+json"), ["/j", "/comments/feed/"]),
        (link("/comments/feed/") + '<a href="/feed/">RSS</a>', ["/feed/", "/comments/feed/"]),
        (link("/c", more='title="コメントのフィード"') + link("/f"), ["/f", "/c"]),
        (link("/feed.json", "application/json"), ["/feed.json"]),
        (link("/wp-json/wp/v2/feed", "application/json") + link("/e", "text/xml+oembed"), []),
        (link(f"feed:{SITE}/f") + link("javascript:x") + link(""), ["/f"]),
        (f"<!-- {link('/a')} --><script>'{link('/b')}'</script>", []),
        ('<a href="/feedback">x</a><a href="/rss.xml">RSS</a>', ["/rss.xml"]),
        ('<a href="/rss.xml">RSS</a>' + link("/f"), ["/f"]),
        ('<a href="/feedback">x</a>' * 2000 + link("/f"), ["/f"]),
    ],
    ids=range(14),
)
def test_feeds_are_found_best_first(html, paths):
    assert feed_links(html.encode(), PAGE, "text/html") == [SITE + path for path in paths]


@pytest.mark.parametrize(
    ("html", "path"),
    [
        ('<meta name="twitter:image" content="/t"><meta property="og:image" content="/o">', "/o"),
        ('<meta property="og:image" content=" "><meta name="twitter:image" content="/t">', "/t"),
        ('<meta content="o" name="OG:Image"><p>Cut <a href="', "/news/o"),
        ('<meta property="og:image:width" content="600">', None),
        ('<meta property="og:image" content="data:image/png,">', None),
        ('<meta property="og:image" content="/cut-sho', None),
    ],
)
def test_page_image_is_open_graph_then_twitter(html, path):
    assert page_image(html.encode(), PAGE, "text/html") == (path and SITE + path)


def test_page_is_decoded_by_its_own_label():
    page = '<meta charset="koi8-r"><meta property="og:image" content="/мост">'.encode("koi8-r")
    assert page_image(page, PAGE, "text/html") == f"{SITE}/мост"
