from datetime import timedelta

import pytest

from fetcher.http.messages import Reply
from fetcher.jobs import page_images
from models.database.tables import hosts
from tests.support.loom import until
from tests.support.origin import item, rss
from tests.support.workers import claim_jobs, running

OG = '<meta property="og:image" content="/og.png">'
TWITTER = '<meta name="twitter:image" content="/twitter.png">'


def page(head):
    return f"<!doctype html><html><head>{head}</head></html>".encode()


@pytest.fixture(autouse=True)
def looks_at_pages_alone(loom, monkeypatch):
    loom.configure(og_images=True)
    monkeypatch.setattr("models.features.icons.icons.is_due", lambda *_: False)


def images(reader):
    return {one["title"]: one["imageUrl"] for one in reader.articles("title imageUrl")}


def test_open_graph_then_twitter_within_the_first_512_kb(loom, reader, origin):
    pages = {
        "both": page(TWITTER + OG),
        "twitter": page(TWITTER),
        "long": page(OG + " " * 2**20),
        "late": page(" " * 512 * 1024 + OG),
        "script": page('<meta property="og:image" content="javascript:alert(1)">'),
    }
    items = [item(name, link=origin.put(f"/{name}", body)) for name, body in pages.items()]
    own = item("own", link="/own", extra='<enclosure url="/own.png" type="image/png"/>')
    reader.add(origin.put("/feed", rss(*items, own, "no link")))
    loom.work()
    assert images(reader) == {
        "both": f"{origin.url}/og.png",
        "twitter": f"{origin.url}/twitter.png",
        "long": f"{origin.url}/og.png",
        "own": f"{origin.url}/own.png",
        **dict.fromkeys(["late", "script", "no link"]),
    }
    assert sorted(origin.paths) == sorted(f"/{name}" for name in ["feed", *pages])


def test_only_the_newest_twenty_new_articles_are_looked_up(loom, clock, reader, origin):
    def document(text):
        dates = {n: clock.now - timedelta(hours=n) for n in range(23, 0, -1)}
        return rss(*(item(str(n), link=f"/{n}", date=at, text=text) for n, at in dates.items()))

    origin.put("/1", page(OG))
    reader.add(origin.put("/feed", document("First")))
    loom.work()
    origin.put("/feed", document("Edited"))
    loom.work(hours=2)
    assert sorted(origin.paths) == sorted(["/feed"] * 2 + [f"/{n}" for n in range(1, 21)])
    assert images(reader)["1"] == f"{origin.url}/og.png"


def test_failing_page_fails_no_feed_and_is_tried_twice_at_most(loom, reader, origin):
    links = [origin.put(f"/{status}", status=status) for status in (404, 500, 502)]
    links.append(origin.put("/hangs-up", lambda _: None))
    feed_id = reader.add(origin.put("/feed", rss(*(item(one, link=one) for one in links))))
    loom.work()
    origin.put("/502", page(OG))
    for _ in range(3):
        loom.work(hours=2)
    assert [origin.paths.count(path) for path in ("/404", "/500", "/502")] == [1, 2, 2]
    assert images(reader) == dict.fromkeys(links) | {links[2]: f"{origin.url}/og.png"}
    assert {log["status"] for log in reader.feed(feed_id)["syncLogs"]} == {"SUCCESS", "SKIPPED"}


def test_pages_meet_the_guards_and_get_no_credentials(loom, admin, reader, origin, make_origin):
    blocked, private = make_origin("127.0.0.2"), make_origin("127.0.0.9")
    loom.configure(allowed_networks="127.0.0.0/30")
    admin('mutation { blockDomain(domain: "127.0.0.2") { domain } }')
    links = [blocked.put("/", page(OG)), private.put("/", page(OG)), "/page"]
    url = origin.put("/feed", rss(*(item(link, link=link) for link in links)))
    reader.add(url.replace("//", "//me:pw@"))
    loom.work()
    assert blocked.seen == private.seen == []
    assert [(one.path, "Authorization" in one.headers) for one in origin.seen] == [
        ("/feed", True),
        ("/page", False),
    ]


def test_feeds_go_before_pages_at_a_host(loom, reader, origin):
    loom.configure(host_spacing_seconds=3)
    for name in "ab":
        reader.add(origin.put(f"/{name}", rss(item(name, link=f"/{name}/page"))))
    for _ in range(8):  # the site's icon takes turns too
        loom.work(seconds=3)
    assert origin.paths == ["/a", "/b", "/a/page", "/b/page"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_turned_off(loom, reader, origin):
    loom.configure(og_images=False)
    reader.add(origin.put("/feed", rss(item("One", link="/page"))))
    loom.work()
    assert origin.paths == ["/feed"]


@pytest.fixture
def job(loom, reader, origin):
    reader.add(origin.put("/feed", rss(item("One", link=origin.put("/page", status=500)))))
    loom.work()
    loom.clock.advance(hours=1)
    return claim_jobs(loom.db)[0]


def test_page_and_its_redirects_have_five_seconds(loom, job):
    flow = page_images.run(loom.db, job)
    assert next(flow).timeout == 5
    assert flow.send(Reply(302, {"Location": "/b"}, seconds=2)).timeout == 3


def test_link_that_was_edited_into_nonsense_is_given_up(loom, origin, job):
    origin.put("/feed", rss(item("One", link="https://a..test/")))
    loom.work()
    assert list(page_images.run(loom.db, job)) == []


def test_page_that_redirects_waits_for_its_host_again(loom, reader, origin):
    loom.configure(host_spacing_seconds=3)
    link = origin.redirect("/page", 302, origin.put("/moved", page(OG)))
    reader.add(origin.put("/feed", rss(item("One", link=link))))
    seen = []
    with running(loom.db):
        while len(seen) < 3:
            until(lambda: len(origin.seen) > len(seen) and is_free(loom, seconds=3))
            seen.append(len(origin.seen))
            loom.clock.advance(seconds=3)
        until(lambda: images(reader)["One"])
    assert seen == [1, 2, 3]


def is_free(loom, seconds):
    with loom.db.read() as tx:
        return tx.count(hosts, hosts.c.free_at <= tx.now + timedelta(seconds=seconds))
