"""Publishers' servers that bend HTTP, and the ways in which a feed says that it has moved."""

import pytest

from tests.support.origin import rss

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])
ITUNES = 'xmlns="http://www.itunes.com/dtds/podcast-1.0.dtd"'


def moved(to, *items):
    return rss(*items, extra=f"<new-feed-url {ITUNES}>{to}</new-feed-url>")


def is_conditional(request):
    return "If-None-Match" in request.headers or "If-Modified-Since" in request.headers


class Server:
    """It answers a conditional request with `status`, whatever has changed."""

    def __init__(self, status, headers):
        self.status, self.headers, self.body = status, headers, rss("One")

    def __call__(self, request):
        return (self.status, {}, b"") if is_conditional(request) else (200, self.headers, self.body)


@pytest.mark.parametrize("status", [201, 202, 203, 206, 226])
def test_any_2xx_may_carry_a_feed(loom, reader, origin, status):
    reader.add(origin.put("/feed", rss("One"), status))
    loom.work()
    assert reader.titles() == ["One"]


@pytest.mark.parametrize(
    "is_content",
    [lambda asked: "text/html" in asked["Accept"], lambda asked: asked["Accept"] == "*/*"],
)
def test_server_that_is_fussy_about_accept(loom, reader, origin, is_content):
    reader.add(
        origin.put("/feed", lambda h: (200 if is_content(h.headers) else 406, {}, rss("One")))
    )
    loom.work()
    assert reader.titles() == ["One"]


@pytest.mark.parametrize("status", [400, 403, 412, 500, 501])
def test_server_that_chokes_on_a_validator(loom, reader, origin, status):
    feed_id = reader.add(origin.put("/feed", server := Server(status, {"ETag": '"1"'})))
    for title in ("One", "Two", "Three", "Four"):
        server.body = rss(title)
        loom.work(hours=1)
        assert (reader.titles()[0], reader.feed(feed_id)["status"]) == (title, "OK")


@pytest.mark.parametrize(
    "headers", [{"ETag": '"1"'}, {"Last-Modified": "Mon, 02 Mar 2026 10:00:00 GMT"}]
)
@pytest.mark.parametrize("noticed_by", ["a day", "three refreshes"])
def test_validator_that_never_changes(loom, reader, origin, headers, noticed_by):
    reader.add(origin.put("/feed", server := Server(304, headers)))
    loom.work()
    server.body = rss("Two")
    for _ in range(3):
        assert reader.titles() == ["One"]
        loom.work(hours=8) if noticed_by == "a day" else (reader.refresh(), loom.work())
    server.body = rss("Three")
    loom.work(hours=1)
    assert sorted(reader.titles()) == ["One", "Three", "Two"]
    server.headers = {"ETag": '"repaired"'}
    for _ in range(2):
        loom.work(hours=1)
    assert is_conditional(origin.seen[-1])


def test_last_modified_in_the_future_is_not_sent_back(loom, reader, origin):
    reader.add(origin.put("/feed", Server(304, {"Last-Modified": "Fri, 01 Jan 2044 00:00:00 GMT"})))
    for _ in range(2):
        loom.work(hours=1)
    assert [is_conditional(one) for one in origin.seen] == [False, False]


def test_304_to_a_request_without_validators(loom, reader, origin):
    def cache(handler):
        return (200, {}, rss("One")) if handler.headers["Cache-Control"] else (304, {}, b"")

    feed_id = reader.add(origin.put("/feed", cache))
    loom.work()
    origin.put("/feed", status=304)
    loom.work(hours=1)
    assert (reader.titles(), reader.feed(feed_id)["status"]) == (["One"], "OK")


@pytest.mark.parametrize(("name", "path"), [("à", "/%C3%A0"), ("Å", "/%C3%85"), ("Åa", "/%C3%85a")])
def test_raw_utf8_that_ends_in_what_latin1_calls_a_space(loom, reader, origin, name, path):
    origin.put(path, rss("One"))
    reader.add(origin.redirect("/old", 302, f"/{name}".encode().decode("latin-1")))
    loom.work()
    assert reader.titles() == ["One"]


MOVES = {
    "meta refresh": (b'<html><meta http-equiv="Refresh" content="0; URL=\'/new\'"></html>', {}),
    "bare meta refresh": (b'<meta http-equiv=refresh content="5;/new">', {}),
    "Refresh header": (b"", {"Refresh": "0;url=/new"}),
    "new-feed-url": (moved("/new", "One"), {}),
    "newLocation": (b"<redirect><newLocation>/new</newLocation></redirect>", {}),
}


@pytest.mark.parametrize(("body", "headers"), MOVES.values(), ids=MOVES)
def test_feed_that_says_it_has_moved(loom, reader, other, origin, body, headers):
    feed_id = reader.add(origin.put("/old", rss("One", "Old")))
    loom.work()
    origin.put("/old", body, headers=headers)
    new = origin.put("/new", rss("Two", "One"))
    loom.work(hours=1)
    assert (reader.feed(feed_id)["url"], sorted(reader.titles())) == (new, ["Old", "One", "Two"])
    other.add(new)
    loom.work()
    assert sorted(other.titles()) == ["One", "Two"]


def test_last_words_are_stored_and_a_new_home_that_is_down_is_tried_again(loom, reader, origin):
    feed_id = reader.add(origin.put("/old", rss()))
    origin.put("/old", rss("One"))
    loom.work()
    origin.put("/old", moved(new := origin.put("/new", status=503), "Goodbye", "One"))
    for _ in range(2):
        loom.work(hours=1)
    assert reader.feed(feed_id)["status"] == "OK"
    origin.put("/new", rss("Hello"))
    loom.work(hours=1)
    assert (reader.feed(feed_id)["url"], reader.titles()) == (new, ["Hello", "Goodbye", "One"])


@pytest.mark.parametrize(
    "new",
    [
        (404, {}, b""),
        (200, {}, b"<html>Sold</html>"),
        (301, {"Location": "/old"}, b""),
        (200, {}, moved("/old", "Loop")),
    ],
)
def test_a_move_to_nowhere_is_ignored(loom, reader, origin, new):
    origin.routes["/new"] = new
    feed_id = reader.add(old := origin.put("/old", moved("/new", "One")))
    loom.work()
    assert (reader.feed(feed_id)["url"], reader.titles()) == (old, ["One"])


def test_private_podcast_does_not_move_to_its_public_edition(loom, reader, origin):
    url = origin.put("/private", moved(origin.put("/public", rss("Free")), "Paid"))
    reader.add(url, headers=[{"name": "Cookie", "value": "member=1"}])
    loom.work()
    assert reader.titles() == ["Paid"]


def test_captive_portal_cannot_move_a_feed(loom, reader, origin):
    feed_id = reader.add(old := origin.put("/old", rss("One")))
    loom.work()
    origin.redirect("/old", 302, origin.put("/portal", MOVES["meta refresh"][0]))
    origin.put("/new", rss())
    loom.work(hours=1)
    assert reader.feed(feed_id)["url"] == old


def test_feed_that_broke_for_one_user_is_tried_for_the_next(loom, reader, other, origin):
    reader.add(origin.url + "/feed")
    loom.work()
    other.add(origin.put("/feed", rss("One")))
    loom.work()
    assert other.titles() == reader.titles() == ["One"]


def test_reset_says_why_nothing_happens(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", status=429, headers={"Retry-After": "3600"}))
    loom.work()
    reset = "mutation($id: ID!) { resetFeed(id: $id) { waitingBecause error { code } } }"
    assert reader(reset, id=feed_id) == {
        "waitingBecause": "The site has asked for no requests before 2026-03-10 13:00 UTC.",
        "error": {"code": "RATE_LIMITED"},
    }
    loom.clock.advance(hours=1)
    assert reader(reset, id=feed_id) == {"waitingBecause": None, "error": None}
    reader.update(feed_id, paused=True)
    assert "paused" in reader(reset, id=feed_id)["waitingBecause"]
