import pytest

from models.base import urls
from models.sources.blocklist import Blocklist
from tests.support import names
from tests.support.origin import rss

BLOCK = "mutation($d: String!, $r: String) { blockDomain(domain: $d, reason: $r) { domain } }"
UNBLOCK = "mutation($d: String!) { unblockDomain(domain: $d) }"
ADD = "mutation($u: String!) { addFeed(input: {url: $u}) { id } }"
LISTED = "{ blockedDomains { domain reason createdBy } }"


@pytest.fixture
def site(origin, monkeypatch):
    """Gives the origin's feed an address on any host name."""
    names.point(monkeypatch, lambda _: [origin.host])
    origin.put("/feed", rss("One"))
    return lambda host, path="/feed": f"http://{host}:{origin.port}{path}"


@pytest.mark.parametrize(
    ("host", "is_covered"),
    [
        ("example.com", True),
        ("a.b.example.com", True),
        ("WWW.Example.COM.", True),
        ("me@example.com:8443", True),
        ("example。com", True),
        ("blog.BÜCHER.test", True),
        ("notexample.com", False),
        ("example.com.test", False),
        ("example.com@other.test", False),
        ("com", False),
    ],
)
def test_what_a_domain_covers(host, is_covered):
    blocked = Blocklist(frozenset(["example.com", "xn--bcher-kva.test"]))
    assert bool(blocked.covering(urls.host_of(urls.normalise(host)))) is is_covered


def test_every_spelling_names_one_domain(admin):
    for typed in ("*.example.com", " WWW.Example.com. ", ".example.com", "https://example.com/a"):
        assert admin(BLOCK, d=typed, r=typed.strip()) == {"domain": "example.com"}
    assert admin(BLOCK, d="Bücher.test") == {"domain": "xn--bcher-kva.test"}
    assert admin(UNBLOCK, d="*.bücher.test.")
    assert admin(LISTED) == [
        {"domain": "example.com", "reason": typed, "createdBy": "admin@example.com"}
    ]


def test_bad_requests_are_refused(admin, reader):
    ranges = ("10.0.0.0/8", "10/8", "192.168.0.0/255.255.0.0", "[fc00::]/7")
    for typed in (
        *ranges,
        "",
        "*",
        "*.",
        "a*b.test",
        "two words.test",
        "a\0.test",
        "a" * 64 + ".test",
    ):
        error = admin.error(BLOCK, d=typed)
        assert (error.code, error.field) == ("BAD_INPUT", "domain")
    assert admin.error(UNBLOCK, d="example.com").code == "NOT_FOUND"
    for query in (BLOCK, UNBLOCK, LISTED):
        assert reader.error(query, d="example.com").code == "FORBIDDEN"
    assert admin(LISTED) == []


def test_each_listed_name_unblocks_itself(admin):
    listed = [admin(BLOCK, d=typed)["domain"] for typed in ("www.www.x.test", "www.x.test")]
    assert listed == ["www.www.x.test", "x.test"]
    admin(UNBLOCK, d="www.www.x.test")
    assert [one["domain"] for one in admin(LISTED)] == ["x.test"]


@pytest.mark.parametrize("typed", ["www.x.test", "www.www.x.test", "*.WWW.www.www.x.test"])
def test_blocking_the_previewed_name_blocks_no_more_than_it_showed(admin, typed):
    shown = admin("query($d: String!) { blockPreview(domain: $d) { domain } }", d=typed)["domain"]
    assert admin(BLOCK, d=shown)["domain"] == shown


def test_preview_counts_what_a_block_would_hit(admin, reader):
    for url in ("a.co.uk/1", "a.co.uk/2", "disco.uk"):
        reader.add(url)
    admin.add("a.co.uk/1")
    hit = admin('{ blockPreview(domain: "www.co.uk") { domain feedCount userCount } }')
    assert (hit, admin(LISTED)) == ({"domain": "co.uk", "feedCount": 3, "userCount": 2}, [])


def test_adding_a_blocked_feed_is_refused(admin, reader):
    admin(BLOCK, d="example.com")
    error = reader.error(ADD, u="https://News.Example.com./feed")
    assert (error.code, error.field) == ("BAD_INPUT", "url")
    assert "blocked" in error.message
    assert reader.add("https://notexample.com/feed")


def test_blocking_stops_feeds_and_unblocking_resumes_them(loom, admin, reader, origin, site):
    blocked, spared = reader.add(site("news.harbour.test")), reader.add(site("notharbour.test"))
    loom.work()
    admin(BLOCK, d="harbour.test")
    admin(BLOCK, d="news.harbour.test")
    loom.work()
    feed = reader.feed(blocked)
    assert (feed["status"], feed["error"]["code"]) == ("BLOCKED", "BLOCKED_DOMAIN")
    assert (feed["syncLogs"][0]["status"], feed["nextFetchAt"]) == ("SKIPPED", None)
    assert (reader.refresh(blocked), reader.reset(blocked)["status"]) == (0, "BLOCKED")
    assert (reader.feed(spared)["status"], len(origin.seen)) == ("OK", 2)

    admin(UNBLOCK, d="harbour.test")
    assert reader.feed(blocked)["status"] == "BLOCKED"
    admin(UNBLOCK, d="news.harbour.test")
    loom.work()
    feed = reader.feed(blocked)
    assert (feed["status"], feed["error"], len(origin.seen)) == ("OK", None, 3)


def test_redirects_and_discovered_links_are_checked(loom, admin, reader, origin, site):
    admin(BLOCK, d="bad.test")
    origin.redirect("/hop", 302, site("BAD.test."))
    link = f'<link rel="alternate" type="application/rss+xml" href="{site("www.bad.test")}">'
    origin.put("/page", f"<!doctype html><html><head>{link}</head></html>".encode())
    for path in ("/hop", "/page"):
        reader.add(site("good.test", path))
    loom.work()
    assert [feed["status"] for feed in reader.feeds()] == ["BLOCKED"] * 2
    assert "/feed" not in origin.paths
    admin(UNBLOCK, d="bad.test")
    loom.work()
    assert [feed["status"] for feed in reader.feeds()] == ["OK"] * 2
