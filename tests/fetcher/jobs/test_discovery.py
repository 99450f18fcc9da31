from datetime import timedelta

import pytest

from models.features.discoveries.tables import discoveries
from models.workflows import pruning
from tests.support.loom import START, until
from tests.support.origin import item, rss
from tests.support.workers import running

FIELDS = "{ id status error { code message } candidates { url title latestTitles feed { id } } }"
DISCOVER = (
    f"mutation($url: String!, $h: [HeaderInput!]) {{ discover(url: $url, headers: $h) {FIELDS} }}"
)
LOOK = f"query($id: ID!) {{ discovery(id: $id) {FIELDS} }}"


def link(href, title=""):
    return f'<link rel="alternate" type="application/rss+xml" href="{href}" title="{title}">'


def page(*parts):
    return f"<!doctype html><html>{''.join(parts)}</html>".encode()


@pytest.fixture
def discover(loom, reader):
    def discover(url, **more):
        pending = reader(DISCOVER, url=url, **more)
        assert (pending["status"], pending["candidates"]) == ("PENDING", [])
        loom.work()
        return reader(LOOK, id=pending["id"])

    return discover


@pytest.fixture
def site(origin):
    days = [item(f"Day {n}", date=START + timedelta(n)) for n in range(5)]
    origin.put("/posts", rss(*days, title="Posts"))
    origin.put("/notes", rss(item(text="<p>First <b>words</b></p>"), title="Notes"))
    origin.put("/talk", rss(title="Talk"))
    origin.redirect("/again", 301, "/posts")
    links = (link("/talk", "Comments"), *map(link, ["/posts", "/dead", "/again", "/notes"]))
    return origin.put("/", page(*links))


def test_each_feed_is_listed_once_and_nothing_is_subscribed(discover, reader, other, origin, site):
    mine = reader.add(origin.url + "/notes")
    other.add(origin.url + "/posts")
    found = discover(site)
    assert [tuple(one.values()) for one in found["candidates"]] == [
        (origin.url + "/posts", "Posts", ["Day 4", "Day 3", "Day 2"], None),
        (origin.url + "/notes", "Notes", ["First words"], {"id": mine}),
        (origin.url + "/talk", "Talk", [], None),
    ]
    assert (found["status"], len(reader.feeds()), other(LOOK, id=found["id"])) == ("READY", 1, None)


PAGES = {
    "the feed itself": ("/blog/feed", b"", {}),
    "Link header": (
        "/",
        page(),
        {"Link": '</x>; rel=next, </blog/feed>; rel="alternate"; type="application/atom+xml"'},
    ),
    "plain link": ("/", page('<a href="blog/feed">Subscribe</a>'), {}),
    "usual path under the page": ("/blog", page(), {}),
    "usual path after a dead link": ("/blog/index.html", page(link("/dead")), {}),
    "refresh": ("/", page('<meta http-equiv="refresh" content="0; url=/blog/">'), {}),
}


@pytest.mark.parametrize(("path", "body", "headers"), PAGES.values(), ids=PAGES)
@pytest.mark.parametrize("kind", ["sqlite"])
def test_ways_to_a_feed(discover, loom, reader, origin, path, body, headers):
    url = origin.put(path, body, headers=headers)
    origin.put("/blog/", page())
    origin.put("/feed", rss("Of the whole site"))
    wanted = origin.put("/blog/feed", rss("One"))
    assert [one["url"] for one in discover(url)["candidates"]] == [wanted]
    feed_id = reader.add(url)
    loom.work()
    assert reader.feed(feed_id)["url"] == wanted


def test_add_feed_waits_for_the_main_feed_rather_than_take_the_comments(loom, reader, origin, site):
    posts, origin.routes["/posts"] = origin.routes["/posts"], (503, {}, b"")
    feed_id = reader.add(site)
    loom.work()
    origin.routes["/posts"] = posts
    loom.work(hours=1)
    assert reader.feed(feed_id)["title"] == "Posts"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_known_site_is_asked_for_its_feeds_directly(discover, loom, requests_mock):
    for name in ("commits", "releases"):
        requests_mock.get(f"https://github.com/a/b/{name}.atom", content=rss(title=name))
    requests_mock.get("https://github.com/a/b/tags.atom", status_code=404)
    assert [one["title"] for one in discover("github.com/a/b")["candidates"]] == [
        "commits",
        "releases",
    ]


def test_failures_name_their_cause(discover, loom, admin, reader, origin, make_origin):
    blocked, private = make_origin("127.0.0.2"), make_origin("127.0.0.9")
    loom.configure(allowed_networks="127.0.0.0/30")
    admin('mutation { blockDomain(domain: "127.0.0.2") { domain } }')
    causes = {
        origin.url + "/typo": "NOT_FOUND",
        origin.put("/empty", page()): "NOT_A_FEED",
        origin.put("/down", status=500): "HTTP_ERROR",
        origin.redirect("/out", 302, blocked.url): "BLOCKED_DOMAIN",
        origin.put("/in", page(link(private.put("/", rss())))): "PRIVATE_ADDRESS",
    }
    found = [discover(url) for url in causes]
    assert [(one["status"], one["error"]["code"]) for one in found] == [
        ("FAILED", code) for code in causes.values()
    ]
    assert "try again" not in found[2]["error"]["message"]
    assert blocked.seen == private.seen == []
    for url in (blocked.url, "ftp://a.test", " "):
        assert reader.error(DISCOVER, url=url).field == "url"


def test_private_feed_is_found_with_its_headers(discover, origin):
    url = origin.put("/feed", lambda h: (200 if h.headers["X-Key"] == "k" else 401, {}, rss()))
    assert discover(url)["error"]["code"] == "UNAUTHORIZED"
    assert discover(url, h=[{"name": "X-Key", "value": "k"}])["status"] == "READY"


def test_each_user_has_a_rate_and_searches_expire(loom, reader, other, origin):
    loom.configure(rate_limits=True)
    for _ in range(20):
        reader(DISCOVER, url=origin.url)
    assert reader.error(DISCOVER, url=origin.url).code == "RATE_LIMITED"
    loom.clock.advance(days=1, seconds=1)
    other(DISCOVER, url=origin.url)
    pruning.prune(loom.db)
    with loom.db.read() as tx:
        assert tx.count(discoveries) == 1


def test_it_goes_before_the_hosts_feeds_and_is_spaced_briefly(
    loom, clock, reader, other, origin, site
):
    loom.configure(host_spacing_seconds=300)
    for n in range(3):
        other.add(origin.put(f"/waiting{n}", rss()))
    loom.work()
    pending = reader(DISCOVER, url=site)
    clock.advance(seconds=300)

    def look():
        clock.advance(seconds=0.1)
        return reader(LOOK, id=pending["id"])["candidates"]

    with running(loom.db):
        assert len(until(look)) == 3
    assert origin.paths[:4] == ["/waiting0", "/", "/posts", "/dead"]


def test_a_resting_site_is_explained_at_once(loom, reader, other, origin):
    other.add(origin.put("/feed", status=429, headers={"Retry-After": "3600"}))
    loom.work()
    found = reader(DISCOVER, url=origin.url)
    assert (found["status"], found["error"]["code"]) == ("FAILED", "RATE_LIMITED")
    assert reader(LOOK, id=found["id"]) == found
