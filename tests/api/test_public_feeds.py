import feedparser
import pytest

from models.features.views.redaction import Redactor
from models.sources.addresses import Address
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
    reader.fold_copies()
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
    reader.update(feed_id, url=new, isPrivate=False)
    loom.work(hours=1)
    shown = get(publish(reader, "tide")[1] + ".rss").text
    assert ("moved to" in shown, "opensesame" in shown) == (True, False)


def test_no_email_address_stands_as_an_author(loom, reader, origin, get):
    reader.add(origin.put("/feed", rss("Tide", title="Members' feed (ann@work.example)")))
    loom.work()
    [shown] = get(publish(reader, "tide")[1] + ".json").json["items"]
    assert shown["authors"] == [{"name": "Members' feed"}]


def test_a_feed_that_is_declared_public_gives_no_secret_away(loom, reader, origin, get):
    path = "/members/3f9a1c77b2e04d58aa/feed?auth=opensesame"
    text = (
        'For reader@example.com: <a href="#top">top</a> <img src="cover.png">'
        f' <a href="https://cdn.test/x?auth=opensesame">yours</a> {origin.url}{path} Kept words'
    )
    body = rss(item("Tide", guid=path, link="1", text=text), title="Feed of reader@example.com")
    origin.put(path, body)
    reader.add(
        origin.url.replace("//", "//me:hunter22@") + path,
        title="My own name for it",
        isPrivate=False,
    )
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
    origin.put("/bank", rss(title="Payroll Blog"))
    loom.work(hours=1)
    assert shown() == [["Tide"], ["Tide"], ["Wages"]]
    reader("mutation($id: ID!) { removeFeed(id: $id) }", id=feed_id)
    assert shown() == [409, ["Tide"], []]
    reader('mutation { removeFolder(name: "Private") }')
    assert shown() == [409, 409, []]
    problems = [view["publishingProblem"] for view in reader("{ views { publishingProblem } }")]
    assert ["feed “Salaries”" in problems[0], "folder “Private”" in problems[1]] == [True, True]
    assert (problems[2], "Salaries" in get(f"{urls[0]}.json").text) == (None, False)
    reader.add(origin.url + "/pay")
    loom.work()
    assert shown() == [["Tide"], 409, ["Wages"]]


def test_copies_are_folded_only_if_the_owner_folds_them(loom, reader, origin, get):
    for path in ("/one", "/copy"):
        reader.add(origin.put(path, rss(item("Tide", link="https://news.test/1"))))
    loom.work()
    url = publish(reader, "tide")[1] + ".json"
    assert len(get(url).json["items"]) == 2
    reader.fold_copies()
    assert len(get(url).json["items"]) == 1


class TestPrivateFeeds:
    COOKIE = ({"name": "Cookie", "value": "member=7"},)

    @pytest.fixture
    def shown(self, loom, reader, origin, get):
        """Gives the titles in a public feed of everything, in which one article always stands."""
        reader.add(origin.put("/open", rss("Open")))
        origin.put("/feed", rss("Members"))
        url = publish(reader, "-nothing")[1] + ".json"

        def shown():
            loom.work(hours=1)
            assert "Members" in reader.titles()
            return sorted(entry["title"] for entry in get(url).json["items"])

        return shown

    @pytest.mark.parametrize("secret", ["password", "token", "header"])
    def test_a_secret_makes_one_until_its_owner_says_otherwise(self, reader, origin, shown, secret):
        url = origin.url.replace("//", "//me:pw@" if secret == "password" else "//") + "/feed"
        url += "?token=k7Qm2xV9pL4n" * (secret == "token")
        feed_id = reader.add(url, headers=self.COOKIE if secret == "header" else None)
        assert (shown(), reader.feed(feed_id)["isPrivate"]) == (["Open"], True)
        reader.update(feed_id, isPrivate=False)
        reader.update(feed_id, title="Mine")
        assert shown() == ["Members", "Open"]
        assert reader.update(feed_id, url=origin.url + "/feed?key=new")["isPrivate"]

    def test_its_owner_can_make_any_feed_one(self, reader, other, origin, shown):
        feed_id, others = (user.add(origin.url + "/feed") for user in (reader, other))
        assert shown() == ["Members", "Open"]
        reader.update(feed_id, isPrivate=True)
        assert (shown(), other.feed(others)["isPrivate"]) == (["Open"], False)

    @pytest.mark.parametrize("change", ["edit", "redirect", "merge"])
    def test_it_stays_one_when_its_secret_goes(self, reader, origin, shown, change):
        feed_id = reader.add(origin.put("/k7Qm2xV9pL4nR8sT/feed", rss("Members")))
        shown()
        if change == "edit":
            reader.update(feed_id, url=origin.url + "/feed")
        else:
            origin.redirect("/k7Qm2xV9pL4nR8sT/feed", 301, origin.url + "/feed")
        if change == "merge":
            reader.add(origin.url + "/feed")
        assert shown() == ["Open"]
        assert [feed["isPrivate"] for feed in reader.feeds(search="/feed")] == [True]

    def test_a_redirect_to_a_secret_makes_one(self, reader, origin, shown):
        reader.add(origin.redirect("/plain", 301, origin.url + "/feed?token=k7Qm2xV9pL4n"))
        assert shown() == ["Open"]

    def test_its_star_stays_out_when_the_feed_is_removed_or_followed_without_its_secret(
        self, reader, origin, shown
    ):
        feed_id = reader.add(origin.url + "/feed", headers=self.COOKIE)
        shown()
        reader.mark(ids := reader.ids("Members"), starred=True)
        reader.remove(feed_id)
        assert shown() == ["Open"]
        for starred in (False, True):
            reader.mark(ids, starred=starred)
        assert shown() == ["Open"]
        reader.add(origin.put("/feed", rss()))
        assert shown() == ["Open"]

    def test_a_plain_feeds_star_is_shown_when_the_feed_is_removed(self, reader, origin, shown):
        feed_id = reader.add(origin.url + "/feed")
        shown()
        reader.mark(reader.ids("Members"), starred=True)
        reader.remove(feed_id)
        assert shown() == ["Members", "Open"]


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
    assert Redactor(Address(feed), "me@a.test").url(url) == (url if is_kept else None)


def test_a_feed_that_is_sent_on_to_a_token_is_private_for_all_who_follow(
    loom, reader, other, origin
):
    url = origin.redirect("/short", 302, origin.put("/feed?token=abc", rss("Paid")))
    first = reader.add(url)
    loom.work()
    assert [reader.feed(first)["isPrivate"], other.feed(other.add(url))["isPrivate"]] == [True] * 2
    reader.update(first, isPrivate=False)
    loom.work(days=1)
    assert not reader.feed(first)["isPrivate"]


def test_a_published_view_leaves_out_a_later_feed_of_the_name(loom, reader, origin):
    reader.add(origin.put("/bikes", rss("Tyres", title="Bike Clinic Blog")))
    loom.work()
    view = reader.view("-feed:Clinic")
    reader("mutation($id: ID!) { publishView(id: $id, published: true) { id } }", id=view)
    for title in ("Clinic", "News"):
        reader.add(origin.put(f"/{title}", rss(f"From {title}", title=title)))
    loom.work()
    assert reader.titles(viewId=view) == ["From News"]
