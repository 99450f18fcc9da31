"""What particular sites need: YouTube's 404s and hub, Mastodon's handles, podcasts' links."""

import json
from datetime import timedelta
from urllib.parse import parse_qs

import pytest

from fetcher.parsing.webfinger import PROFILE_PAGE, profile_page
from tests.fetcher.jobs.test_discovery import DISCOVER, LOOK, link, page
from tests.support.origin import rss
from tests.support.workers import minutes_to_next

FINGER = "/.well-known/webfinger"


def account_at(url):
    return json.dumps({"links": [{"rel": "self"}, {"rel": PROFILE_PAGE, "href": url}]}).encode()


def discover(loom, reader, url):
    pending = reader(DISCOVER, url=url)
    loom.work()
    return reader(LOOK, id=pending["id"])


@pytest.mark.parametrize("kind", ["sqlite"])
def test_404s_break_a_long_working_feed_only_after_days(loom, clock, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    loom.work(days=365)
    since = clock.now
    origin.put("/feed", status=404)
    while (feed := reader.feed(feed_id))["status"] != "BROKEN":
        assert clock.now - since < timedelta(days=4)
        loom.work(minutes=minutes_to_next(feed, clock) + 1)
    assert clock.now - since >= timedelta(days=3)
    for status in (404, 500, 200):
        origin.put("/feed", rss("Two"), status)
        assert reader.refresh(feed_id) == 1
        loom.work()
    assert reader.feed(feed_id)["status"] == "OK"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_refreshing_does_not_break_a_missing_feed_sooner(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    loom.work(days=2)
    for status in [404] * 17 + [500, 403]:
        origin.put("/feed", status=status)
        reader.refresh(feed_id)
        loom.work(minutes=1)
    assert (reader.feed(feed_id)["status"], len(origin.seen)) == ("FAILING", 21)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_youtube_channel_subscribes_at_its_hub(loom, reader, requests_mock):
    loom.configure(base_url="https://loom.example/")
    channel = "UC7xQz9Kp2vJw4Rt8LmN3bYg"
    requests_mock.get("https://www.youtube.com/feeds/videos.xml", content=rss("Video"))
    hub = requests_mock.post("https://pubsubhubbub.appspot.com/", status_code=202)
    reader.add(f"youtube.com/channel/{channel}")
    reader.add("youtube.com/playlist?list=PLx")
    loom.work()
    loom.work()
    assert [parse_qs(sent.text)["hub.topic"] for sent in hub.request_history] == [
        [f"https://www.youtube.com/xml/feeds/videos.xml?channel_id={channel}"]
    ]


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("feed_path", ["/@miller.rss", "/users/miller/feed.atom"])
def test_webfinger_finds_a_handles_server(loom, reader, requests_mock, feed_path):
    requests_mock.get("https://mill.example/@me.rss", content=page(link("/blog.xml")))
    requests_mock.get(
        f"https://mill.example{FINGER}?resource=acct:me@mill.example",
        content=account_at("https://social.example/@miller"),
    )
    requests_mock.get("https://social.example/@miller.rss", status_code=404)
    requests_mock.get("https://social.example/@miller", content=page(link(feed_path)))
    requests_mock.get(wanted := f"https://social.example{feed_path}", content=rss("Toot"))
    assert discover(loom, reader, "@me@mill.example")["candidates"][0]["url"] == wanted
    feed_id = reader.add("@me@mill.example")
    loom.work()
    assert (reader.feed(feed_id)["url"], reader.titles()) == (wanted, ["Toot"])


@pytest.mark.parametrize("kind", ["sqlite"])
def test_webfinger_meets_the_address_guard(loom, reader, origin, make_origin):
    private = make_origin("127.0.0.9")
    loom.configure(allowed_networks="127.0.0.0/30")
    assert discover(loom, reader, f"{origin.url}/@me.rss")["error"]["code"] == "NOT_FOUND"
    origin.put(FINGER, account_at(f"{private.url}/@me"))
    found = discover(loom, reader, f"{origin.url}/@me.rss")
    assert (found["error"]["code"], private.seen) == ("PRIVATE_ADDRESS", [])


@pytest.mark.parametrize(
    "body", [b"<html>", b"[]", b"{}", b'{"links": 1}', account_at(7), account_at("file:///a")]
)
def test_useless_webfinger_reply_names_no_page(body):
    assert profile_page(body) is None


@pytest.mark.parametrize("kind", ["sqlite"])
def test_podcasts_plain_link_is_listed_beside_the_declared_feed(loom, reader, origin):
    for path in ("/posts", "/talk", "/feed/podcast/"):
        origin.put(path, rss(title=path))
    others = [f'<a href="/friend{n}/rss.xml">Friend</a>' for n in range(12)]
    plain = '<a href="/feed/podcast/">Listen</a>'
    url = origin.put("/", page(link("/talk", "Comments"), link("/posts"), *others, plain))
    found = discover(loom, reader, url)["candidates"]
    assert [each["title"] for each in found] == ["/posts", "/feed/podcast/", "/talk"]
