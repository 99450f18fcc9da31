import json

import pytest

from fetcher import parsing
from fetcher.readers import ListReader
from models.base.selectors import Selectors
from models.database.tables.source import SourceKind
from models.sources.addresses import checked_selectors
from tests.support.loom import START

LINK = "https://example.com/one"


def read(reply, **selectors):
    body = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
    reader = ListReader("JSON", Selectors(**selectors) if selectors else None, START)
    return reader(body, "https://example.com/api?key=secret", "")


def shown(document):
    found = map(parsing.finish, document.items)
    return [(a.title, a.link, a.published_at and a.published_at.year, a.content) for a in found]


SHAPES = {
    "a list": [
        {"name": "One", "url": "/api/1", "html_url": LINK, "created_at": "2020-05-01"}
        | {"body": "Text"}
    ],
    "wrapped items": {
        "tags": [{"name": "a"}, {"name": "b"}],
        "data": {
            "the posts": [
                {
                    "data": {
                        "title": "One",
                        "permalink": "/one",
                        "created_utc": 1588291200.0,
                        "selftext": "Text",
                    }
                }
            ]
        },
    },
    "rendered fields": [
        {"title": {"rendered": "One"}, "link": LINK, "date": "2020-05-01T08:00:00"}
        | {"content": {"rendered": "<p>Text</p>"}}
    ],
}


@pytest.mark.parametrize("reply", SHAPES.values(), ids=SHAPES)
def test_the_list_and_its_fields_are_found(reply):
    found = read(reply)
    assert shown(found) == [("One", LINK, 2020, "Text")]
    assert read(reply, **json.loads(found.selectors.stored)).items == found.items


def test_given_selectors_filter_and_build():
    reply = {"rows": [{"n": n, "slug": "one", "t": {"en": f"Number {n}"}} for n in (1, 20)]}
    found = read(reply, item="rows[?n > `5`]", title="t.en", link="join('/', ['', slug])")
    assert shown(found) == [("Number 20", LINK, None, "")]


def test_an_empty_list_is_no_fault_and_other_fields_are_no_edit():
    assert read({"rows": []}, item="rows").items == ()
    before, after = (read([{"title": "One", "url": LINK, "votes": votes}]) for votes in (1, 2))
    assert before.items[0].raw_hash == after.items[0].raw_hash


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_encodings(encoding):
    assert shown(read('[{"title": "Café"}]'.encode(encoding)))[0][0] == "Café"


@pytest.mark.parametrize(
    ("reply", "selectors", "words"),
    [
        ({"error": "no key"}, {}, "No list"),
        ({"é" * 100: [{"title": "Its selector is too long to follow"}]}, {}, "No list"),
        ({"posts": []}, {"item": "rows"}, "for items matches nothing"),
        ([{"name": "One"}], {"item": "@", "title": "title"}, "for titles"),
        ([{"x": 1}], {"item": "@"}, "no title, link or content"),
        ([{"x": "secret"}], {"item": "@", "title": "abs(x)"}, r"gives abs\(\) a value"),
        (b"<html>Sign in", {}, "not JSON"),
        (b'[{"title": "One"', {}, "cut off"),
        (b'[{"title": One}]', {}, "line 1 column 12"),
        (b"[" * 5000, {}, "nests too deep"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_name_the_cause(reply, selectors, words):
    with pytest.raises(parsing.ParseError, match=words):
        read(reply, **selectors)


def test_a_list_is_found_again_by_its_stored_selectors_though_its_key_has_spaces():
    reply = {"new   posts": [{"title": "One"}]}
    stored = checked_selectors(SourceKind.JSON, read(reply).selectors)
    assert shown(read(reply, **json.loads(stored))) == [("One", None, None, "")]
