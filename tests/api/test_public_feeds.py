import feedparser
import pytest

from models.sources.addresses import Address
from models.sources.redaction import Redactor
from tests.support.origin import item, rss

PUBLISH = "mutation($id: ID!, $on: Boolean!) { publishView(id: $id, published: $on) { publicUrl } }"
FILES = (
    '<enclosure url="https://cdn.test/cover.png" type="image/png"/>'
    '<enclosure url="https://cdn.test/1.mp3?a=1&amp;b=2" type="audio/mpeg" length="9"/>'
    "<category>Sea &amp; sky</category>"
)
TITLE = 'Tides <b> & "潮" ]]>'
SHOWN = "title link author categories html audioUrl"


def publish(client, query):
    view_id = client.view(query, name="Sea & <sky>")
    return view_id, client(PUBLISH, id=view_id, on=True)["publicUrl"]


@pytest.fixture
def get(loom):
    return lambda url, **headers: loom.app.test_client().get(url, headers=headers)


@pytest.mark.parametrize("ending", ["atom", "rss", "json"])
def test_other_readers_get_the_views_articles(loom, reader, other, origin, get, ending):
    text = "<p>High &amp; <em>low</em></p>"
    episode = item(TITLE.replace("<", "&lt;"), link="https://news.test/1", text=text, extra=FILES)
    for path in ("/one", "/copy"):
        reader.add(origin.put(path, rss(episode, "Cricket")))
    loom.work()
    reply = get(f"{publish(reader, 'tides')[1]}.{ending}")
    if ending != "json":
        parsed = feedparser.parse(reply.data, response_headers={"content-type": reply.content_type})
        assert (parsed.bozo, len(parsed.entries)) == (False, 1)
        assert "audio/mpeg" in [file.type for file in parsed.entries[0].enclosures]
    feed_id = other.add(
        origin.put("/public", reply.data, headers={"Content-Type": reply.content_type})
    )
    loom.work()
    [original] = reader.articles(SHOWN, query="tides", fold=True)
    assert other.articles(SHOWN) == [original | {"author": "Harbour Notes"}]
    assert other.feed(feed_id)["title"] == "Sea & <sky>"


def test_etag_follows_the_articles_and_no_mark(loom, reader, origin, get):
    reader.add(origin.put("/feed", rss(item("Tide", text="water " * 200))))
    loom.work()
    url = publish(reader, "tide")[1] + ".atom"
    known = {"If-None-Match": get(url, **{"Accept-Encoding": "gzip"}).headers["ETag"]}
    reader.mark(reader.ids("Tide"), read=True, starred=True)
    reader.tag(reader.ids("Tide"), add=["mine"])
    assert (get(url, **known).status_code, get(url, **known).data) == (304, b"")
    origin.put("/feed", rss("Neap tide"))
    loom.work(hours=1)
    assert get(url, **known).status_code == 200


def test_an_address_lives_only_while_it_is_published(reader, get):
    view_id, url = publish(reader, "nothing")
    assert reader(PUBLISH, id=view_id, on=True)["publicUrl"] == url
    assert [get(url + end).status_code for end in (".rss", "", ".xml", "x.rss")] == [
        200,
        *[404] * 3,
    ]
    assert reader(PUBLISH, id=view_id, on=False)["publicUrl"] is None
    again = reader(PUBLISH, id=view_id, on=True)["publicUrl"]
    assert [get(f"{one}.rss").status_code for one in (url, again)] == [404, 200]
    reader("mutation($id: ID!) { removeView(id: $id) }", id=view_id)
    assert get(f"{again}.rss").status_code == 404


@pytest.mark.parametrize("kind", ["sqlite"])
def test_each_has_its_own_rate_by_its_owners_plan(loom, clock, admin, reader, get):
    loom.configure(rate_limits=True)
    free, second, pro = (publish(one, "tide")[1] + ".json" for one in (reader, reader, admin))
    assert [get(free).status_code for _ in range(18)] == [200] * 17 + [429]
    assert [get(pro).status_code for _ in range(168)] == [200] * 167 + [429]
    assert (get(free).headers["Retry-After"], get(second).status_code) == ("60", 200)
    assert reader.titles() == []
    clock.advance(minutes=1)
    assert get(free).status_code == 200


def test_an_older_article_does_not_tell_its_feeds_present_address(loom, reader, origin, get):
    new = origin.put("/members?key=opensesame", rss())
    feed_id = reader.add(origin.put("/old", rss(item("Tide", text=f"We have moved to {new}"))))
    loom.work()
    reader.update(feed_id, url=new)
    loom.work(hours=1)
    shown = get(publish(reader, "tide")[1] + ".rss").text
    assert ("moved to" in shown, "opensesame" in shown) == (True, False)


def test_no_email_address_stands_as_an_author(loom, reader, origin, get):
    reader.add(origin.put("/feed", rss("Tide", title="Members' feed (ann@work.example)")))
    loom.work()
    [shown] = get(publish(reader, "tide")[1] + ".json").json["items"]
    assert shown["authors"] == [{"name": "Members' feed"}]


def test_nothing_private_is_given_away(loom, reader, origin, get):
    path = "/members/3f9a1c77b2e04d58aa/feed?auth=opensesame"
    text = (
        'For reader@example.com: <a href="#top">top</a> <img src="cover.png">'
        f' <a href="https://cdn.test/x?auth=opensesame">yours</a> {origin.url}{path} Kept words'
    )
    body = rss(item("Tide", guid=path, link="1", text=text), title="Feed of reader@example.com")
    origin.put(path, body)
    reader.add(origin.url.replace("//", "//me:hunter22@") + path, title="My own name for it")
    loom.work()
    url = publish(reader, "tide -tag:unspoken")[1]
    for ending in ("atom", "rss", "json"):
        shown = get(f"{url}.{ending}").text
        assert "Kept words" in shown
        secrets = ("3f9a1c", "opensesame", "hunter22", "reader@", "My own", "unspoken")
        assert [secret for secret in secrets if secret in shown] == []


def test_what_is_left_out_stays_out_when_its_name_or_feed_goes(loom, reader, origin, get):
    def shown():
        replies = [get(f"{url}.json") for url in urls]
        return [
            [item["title"] for item in one.json["items"]]
            if one.status_code == 200
            else one.status_code
            for one in replies
        ]

    reader.add(origin.put("/open", rss("Tide")))
    reader.add(origin.put("/bank", rss(title="Bank")), folders=["Private"])
    feed_id = reader.add(origin.put("/pay", rss("Wages", title="Payroll")), folders=["Private"])
    loom.work()
    reader.mark(reader.ids("Tide", "Wages"), starred=True)
    queries = ("is:starred -feed:payroll", "-(folder:Private OR is:read)", "-(-feed:payroll)")
    urls = [publish(reader, query)[1] for query in queries]
    assert shown() == [["Tide"], ["Tide"], ["Wages"]]
    origin.put("/pay", rss("Wages", title="Salaries"))
    loom.work(hours=1)
    assert shown() == [409, ["Tide"], []]
    reader("mutation($id: ID!) { removeFeed(id: $id) }", id=feed_id)
    assert shown() == [409, ["Tide"], []]
    reader('mutation { removeFolder(name: "Private") }')
    assert shown() == [409, 409, []]


@pytest.mark.parametrize("change", ["removed", "moved"])
def test_a_star_from_a_forgotten_address_shows_without_its_secrets(
    loom, reader, origin, get, change
):
    text = '<a href="https://cdn.test/x?a=1&amp;auth=opensesame">Kept</a> words'
    star = item("Spring tide", link="https://news.test/2026/tide?p=1", text=text)
    feed_id = reader.add(origin.put("/feed?auth=opensesame", rss(star)))
    loom.work()
    reader.mark(reader.ids("Spring tide"), starred=True)
    if change == "moved":
        reader.update(feed_id, url=origin.put("/new", rss("Neap")))
    else:
        reader("mutation($id: ID!) { removeFeed(id: $id) }", id=feed_id)
    loom.work()
    [shown] = get(publish(reader, "is:starred")[1] + ".json").json["items"]
    assert (shown["title"], shown["url"]) == ("Spring tide", "https://news.test/2026/tide?p=1")
    assert shown["content_html"] == '<a href="" rel="noopener noreferrer">Kept</a> words'


@pytest.mark.parametrize(
    ("url", "is_kept"),
    [
        ("https://a.test/2026/top-10-stories?page=2", True),
        ("https://a.test/members/3f9a1c77b2e04d58aa/1", False),
        ("https://me:hunter22@a.test/1", False),
        ("https://a.test/1?token=opensesame", False),
        ("https://[broken/1", False),
    ],
)
def test_which_addresses_may_tell_of_a_forgotten_one(url, is_kept):
    assert Redactor([Address("")]).url(url) == (url if is_kept else None)


@pytest.mark.parametrize(
    ("feed", "url", "is_kept"),
    [
        ("https://a.test/feed/", "http://a.test/feed#top", False),
        ("https://a.test/feed", "https://a.test/feedback", True),
        ("https://a.test/blog", "https://a.test/blog/post", True),
        ("https://a.test/?feed=rss", "https://a.test/?p=1", True),
        ("https://a.test/?feed=rss", "https://app.test/add?url=a.test%2F%3Ffeed%3Drss", False),
        ("https://a.test/f?u=0123456789abcdef", "https://cdn.test/0123456789abcdef/1.mp3", False),
        (
            "https://a.test/top-10-stories-of-the-year/feed",
            "https://a.test/top-10-stories-of-the-year/1",
            True,
        ),
    ],
)
def test_which_addresses_tell_of_a_feed(feed, url, is_kept):
    assert Redactor([Address(feed)]).url(url) == (url if is_kept else None)
