import json

import pytest

from fetcher.parsing import finish, read_document
from tests.support.origin import item, rss

SITE = "https://harbour.test"
MEDIA = 'xmlns="http://search.yahoo.com/mrss/"'
ATOM = 'xmlns="http://www.w3.org/2005/Atom"'


def read(document):
    return finish(read_document(document, SITE).items[0])


def duration(text):
    return f'<duration xmlns="http://www.itunes.com/dtds/podcast-1.0.dtd">{text}</duration>'


@pytest.mark.parametrize(
    ("markup", "wanted"),
    [
        (
            '<enclosure url="/a" type="Audio/MPEG; x=1" length="1,200"/>' + duration("1:02:03"),
            [("/a", "audio/mpeg", 1200, 3723)],
        ),
        (
            '<enclosure url="/a.m4a" length="0"/>' + duration("62:03"),
            [("/a.m4a", "audio/mp4", None, 3723)],
        ),
        (
            '<enclosure url="/a.mp4" type="application/octet-stream" length="-1"/>'
            + duration("soon"),
            [("/a.mp4", "video/mp4", None, None)],
        ),
        (
            '<enclosure url="/a.png"/><enclosure url="/b.mp3"/>' + duration("90"),
            [("/a.png", "image/png", None, None), ("/b.mp3", "audio/mpeg", None, 90)],
        ),
        (
            f'<enclosure url="/a.mp3" length="0"/>'
            f'<content {MEDIA} url="/a.mp3" fileSize="7" duration="9.5"/>',
            [("/a.mp3", "audio/mpeg", 7, 9)],
        ),
        (
            f'<group {MEDIA}><content url="/1" medium="image"/><content url="/2.pdf"/>'
            '<thumbnail url="/t"/></group>',
            [("/1", "image/*", None, None), ("/2.pdf", "application/pdf", None, None)],
        ),
        (
            f'<link {ATOM} rel="enclosure" href="/a" type="video/webm" length="5"/>',
            [("/a", "video/webm", 5, None)],
        ),
        ('<enclosure url="javascript:x()"/><enclosure url=""/>', []),
    ],
    ids=range(8),
)
def test_enclosures(markup, wanted):
    found = read(rss(item("One", extra=markup))).enclosures
    assert [(url.removeprefix(SITE), *rest) for url, *rest in found] == wanted


def test_categories():
    markup = f"""<category>Sea &amp;amp; sky</category><category> </category>
        <category>sea &amp; SKY</category>
        <category {ATOM} term="t1" label="Tides"/><category {ATOM} term="Wind"/>
        <subject xmlns="http://purl.org/dc/elements/1.1/">Boats</subject>"""
    assert read(rss(item("One", extra=markup))).categories == (
        "Sea & sky",
        "Tides",
        "Wind",
        "Boats",
    )


def test_json_feed():
    file = {"url": "/a", "mime_type": "audio/ogg", "size_in_bytes": 5, "duration_in_seconds": 6.5}
    entry = {"id": "1", "content_text": "One", "tags": ["Sea", None, ["x"]], "attachments": [file]}
    found = read(json.dumps({"items": [entry]}).encode())
    assert (found.categories, found.enclosures) == (("Sea",), ((f"{SITE}/a", "audio/ogg", 5, 6),))


def test_they_leave_the_raw_hash_alone():
    plain, filed = (
        read_document(rss(item("One", extra=x))).items[0] for x in ("", "<category>A</category>")
    )
    assert plain.raw_hash == filed.raw_hash
