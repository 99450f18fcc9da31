import json

import pytest

from fetcher.polling import drafts
from tests.support.origin import item, rss
from tests.support.workers import minutes_to_next

ATOM = b"""<feed xmlns="http://www.w3.org/2005/Atom"><title>Tides</title>
    <entry><id>a</id><title>Spring tide</title></entry></feed>"""
RDF = b"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns="http://purl.org/rss/1.0/"><channel><title>Tides</title></channel>
    <item rdf:about="a"><title>Spring tide</title></item></rdf:RDF>"""
JSON = json.dumps(
    {
        "version": "https://jsonfeed.org/version/1.1",
        "title": "Tides",
        "items": [{"id": "a", "title": "Spring tide"}],
    }
).encode()


def page(*links):
    tags = "".join(f'<link rel="alternate" type="application/rss+xml" href="{u}">' for u in links)
    return f"<!doctype html><html><head>{tags}</head><body>Welcome</body></html>".encode()


def logs(feed):
    return [
        (log["status"], log["articlesAdded"], log["articlesSkipped"]) for log in feed["syncLogs"]
    ]


@pytest.mark.parametrize("body", [rss("Spring tide", title="Tides"), ATOM, RDF, JSON])
def test_each_format_comes_back_through_the_api(loom, reader, origin, body):
    feed_id = reader.add(origin.put("/feed", body))
    pending = reader.feed(feed_id)
    assert (pending["status"], pending["activity"], pending["title"]) == (
        "PENDING",
        "QUEUED",
        "127.0.0.1",
    )
    loom.work()
    feed = reader.feed(feed_id)
    assert (feed["status"], feed["activity"], feed["title"]) == ("OK", "IDLE", "Tides")
    assert reader.titles() == ["Spring tide"]


def test_every_field_of_an_article_is_stored(loom, reader, origin):
    extra = """<author>Harbour Office</author><comments>/talk</comments>
        <enclosure url="/a.mp3" type="audio/mpeg"/><enclosure url="/a.png" type="image/png"/>
        <encoded xmlns="http://purl.org/rss/1.0/modules/content/">&lt;p>All of it</encoded>"""
    one = item("Tide", link="/tide", text="Short", date="2 Mar 2026 10:00 +0100", extra=extra)
    reader.add(origin.put("/feed", rss(one)))
    loom.work()
    expected = {
        "guid": "Tide",
        "link": f"{origin.url}/tide",
        "author": "Harbour Office",
        "description": "Short",
        "content": "All of it",
        "html": "<p>All of it</p>",
        "imageUrl": f"{origin.url}/a.png",
        "audioUrl": f"{origin.url}/a.mp3",
        "commentLink": f"{origin.url}/talk",
        "publishedAt": "2026-03-02T09:00:00+00:00",
        "createdAt": "2026-03-10T12:00:00+00:00",
    }
    assert reader.articles(" ".join(expected)) == [expected]


def test_requests_say_who_we_are_and_what_we_want(loom, reader, origin):
    reader.add(origin.put("/feed", rss()))
    loom.work()
    [request] = origin.seen
    assert request.headers["User-Agent"].startswith("Feedloom/")
    assert request.headers["Accept"].startswith("application/atom+xml")


def test_validators_are_sent_back_and_a_304_is_skipped(loom, reader, origin):
    validators = {"ETag": 'W/"1"', "Last-Modified": "Mon, 02 Mar 2026 10:00:00 GMT"}
    feed_id = reader.add(origin.put("/feed", rss("One"), headers=validators))
    loom.work()
    origin.put("/feed", status=304)
    loom.work(hours=1)
    loom.work(hours=1)
    for request in origin.seen[1:]:
        assert request.headers["If-None-Match"] == 'W/"1"'
        assert request.headers["If-Modified-Since"] == validators["Last-Modified"]
    assert logs(reader.feed(feed_id)) == [("SKIPPED", 0, 0), ("SKIPPED", 0, 0), ("SUCCESS", 1, 0)]


def test_same_bytes_are_skipped_and_known_items_are_counted(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    loom.work(hours=1)
    origin.put("/feed", rss("Two", "One"))
    loom.work(hours=1)
    assert logs(reader.feed(feed_id)) == [("SUCCESS", 1, 1), ("SKIPPED", 0, 0), ("SUCCESS", 1, 0)]
    assert reader.titles() == ["Two", "One"]


def test_validators_of_an_unreadable_reply_are_not_kept(loom, reader, origin):
    reader.add(origin.put("/feed", rss("One"), headers={"ETag": '"good"'}))
    loom.work()
    origin.put("/feed", b"maintenance", headers={"ETag": '"bad"'})
    loom.work(hours=1)
    loom.work(hours=1)
    assert origin.seen[2].headers["If-None-Match"] == '"good"'


def test_two_users_of_one_url_cause_one_request(loom, reader, other, origin):
    url = origin.put("/feed", rss("One"))
    reader.add(url)
    loom.work()
    other.add(f" {url.replace('http', 'HTTP')}#top ")
    loom.work()
    assert origin.paths == ["/feed"]
    assert reader.titles() == other.titles() == ["One"]


def test_a_bug_on_one_feed_is_that_feeds_alone(loom, reader, origin, monkeypatch):
    real = drafts.contents_of

    def buggy(document, *rest):
        assert document.title != "Bad", "private detail"
        return real(document, *rest)

    monkeypatch.setattr(drafts, "contents_of", buggy)
    bad = reader.add(origin.put("/bad", rss("Lost", title="Bad")))
    reader.add(origin.put("/good", rss("Kept")))
    loom.work()
    assert reader.titles() == ["Kept"]
    assert reader.feed(bad)["error"]["code"] == "INTERNAL"
    assert "private detail" not in reader.feed(bad)["error"]["message"]


FAILURES = [
    (400, {}, b"", "HTTP_ERROR", "BROKEN", "400"),
    (304, {}, b"", "HTTP_ERROR", "FAILING", "304"),
    (401, {}, b"", "UNAUTHORIZED", "BROKEN", "password"),
    (403, {}, b"no", "UNAUTHORIZED", "BROKEN", "public"),
    (403, {"CF-Mitigated": "challenge"}, b"", "UNAUTHORIZED", "BROKEN", "bot wall"),
    (403, {}, b"<title>Just a moment...</title>", "UNAUTHORIZED", "BROKEN", "bot wall"),
    (404, {}, b"", "NOT_FOUND", "BROKEN", "Check the address"),
    (410, {}, b"", "GONE", "BROKEN", "for good"),
    (429, {}, b"", "RATE_LIMITED", "FAILING", "interval"),
    (500, {}, b"", "HTTP_ERROR", "FAILING", "try again"),
    (503, {}, b"", "HTTP_ERROR", "FAILING", "try again"),
    (503, {"Retry-After": "9"}, b"", "RATE_LIMITED", "FAILING", "waits"),
    (200, {}, page(), "NOT_A_FEED", "BROKEN", "page"),
    (302, {"Location": "/feed"}, b"", "TOO_MANY_REDIRECTS", "BROKEN", "loop"),
    (302, {"Location": "file:///etc/passwd"}, b"", "HTTP_ERROR", "BROKEN", "http://"),
    (302, {"Location": "http://[oops"}, b"", "HTTP_ERROR", "BROKEN", "malformed"),
    (302, {}, b"", "HTTP_ERROR", "BROKEN", "does not give"),
]


def test_first_replies_that_fail(loom, reader, make_origin):
    for n, (status, headers, body, *_) in enumerate(FAILURES, 1):
        own_host = make_origin(f"127.0.0.{n}")  # since a 429 rests all of it
        reader.add(own_host.put("/feed", body, status, headers), title=f"{n:02}")
    loom.work()
    for feed, (status, _, _, code, ends_as, words) in zip(reader.feeds(), FAILURES, strict=True):
        error = feed["error"]
        assert (error["httpStatus"], error["code"], feed["status"]) == (status, code, ends_as)
        assert words in error["message"]
        assert (feed["attempts"], logs(feed)) == (1, [("FAILED", 0, 0)])


@pytest.mark.parametrize(
    ("statuses", "end", "moves"),
    [
        ([301], rss("One"), True),
        ([308, 301], rss("One"), True),
        ([301, 302], rss("One"), False),
        ([307, 301], rss("One"), False),
        ([303] * 5, rss("One"), False),
        ([301], b"parked domain", False),
    ],
)
def test_url_moves_only_by_permanent_hops_to_a_feed(loom, reader, origin, statuses, end, moves):
    for n, status in enumerate(statuses):
        origin.redirect(f"/{n}", status, f"/{n + 1}")
    last = origin.put(f"/{len(statuses)}", end)
    feed_id = reader.add(f"{origin.url}/0")
    loom.work()
    assert reader.feed(feed_id)["url"] == (last if moves else f"{origin.url}/0")
    assert origin.paths[-1] == f"/{len(statuses)}"


@pytest.mark.parametrize(("end", "moves"), [(rss("One"), True), (b"<html>Welcome</html>", False)])
def test_a_304_behind_a_redirect_is_no_proof_of_a_feed(loom, reader, origin, end, moves):
    old = origin.put("/old", rss("One"), headers={"Last-Modified": "Mon, 09 Mar 2026 12:00:00 GMT"})
    feed_id = reader.add(old)
    loom.work()
    new = origin.put(
        "/new",
        lambda asked: (304, {}, b"") if asked.headers["If-Modified-Since"] else (200, {}, end),
    )
    origin.redirect("/old", 301, new)
    loom.work(hours=1)
    feed = reader.feed(feed_id)
    assert (feed["url"], feed["status"]) == ((new, "OK") if moves else (old, "FAILING"))


def test_sixth_hop_is_not_taken(loom, reader, origin):
    for n in range(6):
        origin.redirect(f"/{n}", 302, f"/{n + 1}")
    feed_id = reader.add(f"{origin.url}/0")
    loom.work()
    assert reader.feed(feed_id)["error"]["code"] == "TOO_MANY_REDIRECTS"
    assert "/6" not in origin.paths


def test_redirect_to_a_utf8_address(loom, reader, origin):
    origin.put("/k%C3%B8", rss("One"))
    reader.add(origin.redirect("/old", 302, "/kø".encode().decode("latin-1")))
    loom.work()
    assert reader.titles() == ["One"]


def test_feed_is_discovered_from_a_site(loom, reader, origin):
    feed_url = origin.put("/feed.xml", rss("One"))
    feed_id = reader.add(origin.put("/", page("/dead.xml", "feed.xml")))
    loom.work()
    assert reader.feed(feed_id)["url"] == feed_url
    assert logs(reader.feed(feed_id)) == [("SUCCESS", 1, 0)]


def test_a_feed_that_worked_is_not_replaced_by_discovery(loom, reader, origin):
    feed_id = reader.add(origin.put("/feed", rss("One")))
    loom.work()
    origin.put("/feed", page(origin.put("/spam", rss("Spam"))))
    loom.work(hours=1)
    assert reader.feed(feed_id)["error"]["code"] == "NOT_A_FEED"
    assert "/spam" not in origin.paths


def test_new_source_joins_the_one_it_leads_to(loom, admin, reader, other, origin):
    url = origin.put("/feed", rss("One"))
    kept = reader.add(url, folders=["A"])
    loom.work()
    reader.add(origin.redirect("/old", 301, url), folders=["B"])
    moved = other.add(f"{origin.url}/old")
    loom.work()
    assert [(feed["id"], feed["folders"]) for feed in reader.feeds()] == [(kept, ["A", "B"])]
    assert (other.feed(moved)["url"], other.feed(moved)["unreadCount"]) == (url, 1)
    assert other.ids("One") == reader.ids("One")
    assert admin("{ sources { nodes { subscriberCount } } }")["nodes"] == [{"subscriberCount": 2}]


def test_redirecting_cannot_plant_articles_in_another_feed(loom, reader, other, origin):
    reader.add(origin.put("/spam", rss("Planted")))
    loom.work()
    honest = origin.put("/honest", rss("Real"))
    origin.redirect("/spam", 301, honest)
    loom.work(hours=1)
    other.add(honest)
    loom.work()
    assert other.titles() == ["Real"]


def test_credentials_stay_on_their_server(loom, reader, origin, elsewhere, caplog):
    caplog.set_level("INFO", "feedloom")
    origin.redirect("/private", 302, f"{origin.url}/next")
    origin.redirect("/next", 302, elsewhere.put("/feed", rss(item("One", link="/one"))))
    reader.add(f"http://me:p%40ss@{origin.host}:{origin.port}/private?key=hush")
    loom.work()
    assert [one.headers["Authorization"] for one in origin.seen] == ["Basic bWU6cEBzcw=="] * 2
    assert "Authorization" not in elsewhere.seen[0].headers
    [line] = caplog.messages
    assert line.startswith(f"event=attempt source=1 origin={origin.url} status=SUCCESS")
    assert not any(secret in line for secret in ("me:", "p%40ss", "private", "hush"))


def test_cookies_last_for_one_chain_of_redirects(loom, reader, origin):
    loom.configure(threads=1)
    origin.put("/feed", rss("One"), headers={"Set-Cookie": "late=1"})
    reader.add(origin.redirect("/gate", 302, "/feed", {"Set-Cookie": "pass=1"}))
    loom.work()
    reader.add(origin.put("/other", rss("Two")))
    loom.work()
    assert [one.headers["Cookie"] for one in origin.seen] == [None, "pass=1", None]


TIMINGS = [
    ({}, "", None, 30),
    ({"Cache-Control": "public, max-age=60"}, "", None, 30),
    ({"Cache-Control": "max-age=7200"}, "", None, 120),
    ({"Cache-Control": "max-age=99999999999999999999999"}, "", None, 360),
    ({"Expires": "Tue, 10 Mar 2026 15:00:00 GMT"}, "", None, 180),
    ({}, "<ttl>90</ttl>", None, 90),
    ({"Cache-Control": "max-age=7200"}, "", 5, 5),
    ({}, "", 10_080, 10_080),
]


def test_next_fetch(loom, clock, reader, origin):
    for n, (headers, extra, chosen, _) in enumerate(TIMINGS):
        url = origin.put(f"/{n}", rss(title=str(n), extra=extra), headers=headers)
        reader.add(url, intervalMinutes=chosen)
    loom.work()
    for feed, (*case, minutes) in zip(reader.feeds(), TIMINGS, strict=True):
        assert minutes <= minutes_to_next(feed, clock) <= 1.1 * minutes, case
