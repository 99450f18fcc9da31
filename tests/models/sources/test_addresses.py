"""A feed's secret headers."""

import pytest

from models.sources.addresses import Address
from tests.support.loom import ApiError
from tests.support.origin import item, rss


def key(value):
    return [{"name": "X-Key", "value": value}]


def own_edition(handler):
    return 200, {}, rss(handler.headers["X-Key"] or "public")


def names(user):
    return [feed["headerNames"] for feed in user("{ feeds { nodes { headerNames } } }")["nodes"]]


def test_a_source_is_shared_only_with_the_same_secret(loom, admin, reader, other, origin):
    url, fourth = origin.put("/feed", own_edition), loom.user("fourth@example.com")
    reader.add(url, headers=key("one"))
    fourth.add(origin.redirect("/old", 301, url), headers=key(" one "))
    other.add(url, headers=key("two"))
    admin.add(origin.url + "/old")
    loom.work()
    assert [user.titles() for user in (reader, other, admin)] == [["one"], ["two"], ["public"]]
    assert fourth.ids("one") == reader.ids("one")
    assert len({asked.client_port for asked in origin.seen}) == len(origin.seen)


def test_headers_go_to_the_feeds_origin_alone(loom, reader, origin, elsewhere, caplog):
    caplog.set_level("INFO", "feedloom")
    loom.configure(og_images=True)
    pages = [
        item("Own", link=origin.redirect("/page", 302, elsewhere.url + "/away")),
        item("Far", link=elsewhere.url + "/far"),
    ]
    origin.redirect("/feed", 302, origin.put("/next", rss(*pages)))
    reader.add(
        origin.url + "/feed", headers=[*key("hush"), {"name": "user-agent", "value": "Mine"}]
    )
    loom.work()
    assert {(one.headers["X-Key"], one.headers["User-Agent"]) for one in origin.seen} == {
        ("hush", "Mine")
    }
    assert {"/feed", "/next", "/page"} <= set(origin.paths)
    assert sorted((one.path, one.headers["X-Key"]) for one in elsewhere.seen) == [
        ("/away", None),
        ("/far", None),
    ]
    assert names(reader) == [["X-Key", "user-agent"]]
    assert "hush" not in caplog.text + reader("{ opml }")


@pytest.mark.parametrize(
    ("url", "other", "goes"),
    [
        ("http://a.test/", "https://a.test/x", True),
        ("https://a.test/", "http://a.test/", False),
        ("https://a.test/", "https://www.a.test/", False),
        ("https://a.test/", "https://a.test:8443/", False),
    ],
)
def test_where_headers_go(url, other, goes):
    assert bool(Address(url, "[]").moved_to(other).headers) is goes


@pytest.mark.parametrize("by", ["redirect", "user"])
def test_a_move_to_another_origin_drops_them(loom, reader, origin, elsewhere, by):
    feed_id = reader.add(origin.put("/feed", own_edition), headers=key("hush"))
    loom.work()
    new = elsewhere.put("/feed", own_edition)
    origin.redirect("/feed", 301, new) if by == "redirect" else reader.update(feed_id, url=new)
    for _ in range(2):
        loom.work(hours=1)
    assert (reader.titles(), names(reader)) == (["public", "hush"], [[]])


def test_changing_them_keeps_articles_and_marks(loom, reader, origin):
    url = origin.put("/feed", lambda h: (200 if h.headers["X-Key"] else 401, {}, rss("One")))
    feed_id = reader.add(url, headers=key("old"))
    loom.work()
    marked = reader.mark(reader.ids("One"), read=True)
    seen = []
    for change in ({"title": "Mine"}, {"headers": []}, {"headers": key("new")}):
        reader.update(feed_id, **change)
        loom.work()
        seen.append((reader.feed(feed_id)["status"], names(reader)))
    assert seen == [("OK", [["X-Key"]]), ("BROKEN", [[]]), ("OK", [["X-Key"]])]
    assert reader.articles("id read starred") == marked


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("headers", "words"),
    [
        ([("Host", "hush")], "cannot set Host"),
        ([("if-none-match", "hush")], "cannot set"),
        ([("Cookie: hush", "x")], "name"),
        ([("A", "hush\r\nB: c")], "one line"),
        ([("A", "hüsh")], "ASCII"),
        ([("A", " ")], "needs a value"),
        ([("A", "hush"), ("a", "hush")], "twice"),
        ([("A", "hush" * 3000)], "8,192"),
    ],
)
def test_bad_headers_are_refused_without_their_values(reader, origin, headers, words):
    with pytest.raises(ApiError, match=words) as refused:
        reader.add(origin.url, headers=[{"name": name, "value": value} for name, value in headers])
    assert (refused.value.field, "hush" in refused.value.message) == ("headers", False)
