import pytest

from fetcher.parsing import NotAFeed, read_document

URL = "https://example.com/blog/feed"
NEW = "https://new.example/feed?a=1"
ITUNES = 'xmlns:i="http://www.itunes.com/dtds/podcast-1.0.dtd"'
RSS = f'<rss {ITUNES} xmlns:w="http://webfeeds.org/rss/1.0"><channel>{{}}</channel></rss>'.format
ATOM = '<feed xmlns="http://www.w3.org/2005/Atom">{}</feed>'.format
JSON = '{{"version": "https://jsonfeed.org/version/1.1", {}}}'.format


@pytest.mark.parametrize(
    "feed",
    [
        ATOM("<logo>/other.png</logo><icon>/i.png</icon>"),
        ATOM("<icon> </icon><logo>../i.png</logo>"),
        RSS('<i:image href="/other.png"/><w:icon>/i.png</w:icon>'),
        RSS('<image><url>/other.png</url></image><i:image href="/i.png"/>'),
        RSS("<image><title>Logo</title><url>/i.png</url></image>"),
        "<RDF><channel><image/></channel><image><url>/i.png</url></image></RDF>",
        JSON('"icon": "/other.png", "favicon": "/i.png"'),
        JSON('"icon": "/i.png", "favicon": "javascript:1"'),
    ],
)
def test_the_best_icon_is_taken(feed):
    assert read_document(feed.encode(), URL).icon_url == "https://example.com/i.png"


@pytest.mark.parametrize(
    ("feed", "address"),
    [
        (RSS(f"<i:new-feed-url> {NEW} </i:new-feed-url>"), NEW),
        (RSS(f"<newLocation>{NEW}</newLocation>"), NEW),
        (RSS(f"<redirect><newLocation>{NEW}</newLocation></redirect>"), NEW),
        (f'<?xml version="1.0"?><redirect><newLocation>{NEW}</newLocation></redirect>', NEW),
        (RSS("<newLocation>/rss</newLocation>"), "https://example.com/rss"),
        (RSS("<i:new-feed-url>none</i:new-feed-url>"), None),
        (RSS(f"<item><i:new-feed-url>{NEW}</i:new-feed-url></item>"), None),
        (ATOM(f'<link rel="self" href="{NEW}"/>'), None),
        (JSON(f'"feed_url": "{NEW}"'), None),
    ],
)
def test_a_feed_says_where_it_has_moved(feed, address):
    document = read_document(feed.encode(), URL)
    assert (document.moved_to, document.icon_url) == (address, None)


def test_a_redirect_to_nowhere_is_refused():
    with pytest.raises(NotAFeed, match="does not say where"):
        read_document(b"<redirect><newLocation/></redirect>", URL)
