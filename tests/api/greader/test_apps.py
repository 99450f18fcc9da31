"""The requests that each app's source makes, in its order and with its spelling."""

from urllib.parse import quote

import pytest

from api.greader import access
from models.base.settings import Settings
from tests.api.greader.protocol import ALL, LABEL, READ, STARRED, App, chunks, long_id, short_id
from tests.support.databases import KINDS
from tests.support.origin import rss

DAY = 86_400


class NetNewsWire(App):
    """It writes its forms by hand, and escapes only names and URLs."""

    def __init__(self, loom):
        super().__init__(loom, agent="NetNewsWire (RSS Reader)")
        self.log_in()
        self.articles, self.since = {}, self.now() - 90 * DAY

    def now(self):
        return int(self.loom.clock().timestamp())

    def write(self, route, rest):
        return self.post(route, f"T={self.get('token').text}&{rest}")

    def sync(self):
        tags = {tag["id"] for tag in self.json("tag/list")["tags"]}
        self.feeds = {one["id"]: one for one in self.json("subscription/list")["subscriptions"]}
        assert {one["id"] for feed in self.feeds.values() for one in feed["categories"]} <= tags
        self.fresh, self.since = self.ids(ALL, n=1000, ot=self.since), self.now() + 1
        self.unread = set(self.ids(ALL, n=1000, xt=READ))
        self.starred = set(self.ids(STARRED, n=1000))
        for some in chunks({*self.fresh, *self.unread, *self.starred} - set(self.articles), 150):
            reply = self.write("stream/items/contents", f"output=json&{self.listed(some)}").json
            assert (type(reply["id"]), type(reply["updated"])) == (str, int)
            self.articles |= {short_id(one): one for one in reply["items"]}

    def listed(self, ids):
        return "&".join(f"i={long_id(id_)}" for id_ in ids)

    def mark(self, ids, change):
        for some in chunks(ids, 1000):
            assert self.write("edit-tag", f"{self.listed(some)}&{change}").status_code == 200


class ReadYou(App):
    def __init__(self, loom):
        super().__init__(loom, agent="ReadYou/0.16.1(45)")
        self.log_in(output="json", client="ReadYou", accountType="HOSTED_OR_GOOGLE")
        self.edit_token = self.get("token").text
        assert self.json("user-info")["userName"]
        self.articles = {}

    def write(self, route, **form):
        self.do(f"{route}?output=json", **form, T=self.edit_token)

    def sync(self):
        month_ago = int(self.loom.clock().timestamp()) - 30 * DAY
        self.unread = set(self.ids(ALL, xt=READ, n=1000))
        self.starred = set(self.ids(STARRED, n=1000))
        self.read = set(self.ids(ALL, it=READ, ot=month_ago, n=1000))
        self.feeds = {one["id"]: one for one in self.json("subscription/list")["subscriptions"]}
        for some in chunks((self.unread | self.starred | self.read) - set(self.articles), 100):
            for one in self.items(some, T=self.edit_token):
                assert one["origin"]["streamId"] in self.feeds
                self.articles[short_id(one)] = one


def titles(app, ids):
    return {app.articles[id_]["title"] for id_ in ids}


def test_netnewswire_keeps_in_step(loom, reader, shelf, origin):
    app = NetNewsWire(loom)
    app.sync()
    assert titles(app, app.articles) == {"Tide", "Comet", "Gale", "Orbit"}
    assert titles(app, app.unread) == {"Comet", "Gale"}
    assert titles(app, app.starred) == {"Gale", "Orbit"}

    app.mark(reader.ids("Comet"), f"a={READ}")
    app.mark(reader.ids("Orbit"), f"r={STARRED}")
    reader.mark(reader.ids("Tide"), read=False)
    origin.put("/Sea", rss("Swell", title="Sea"))
    loom.work(days=1)
    app.sync()
    assert titles(app, app.fresh) == {"Swell"}
    assert titles(app, app.unread) == {*reader.titles(read=False)} == {"Swell", "Tide", "Gale"}
    assert titles(app, app.starred) == {*reader.titles(starred=True)} == {"Gale"}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_netnewswire_manages_feeds(loom, reader, origin):
    app, url = NetNewsWire(loom), origin.put("/feed", rss("First")) + "?a=1&b=2"
    stream = app.write("subscription/quickadd", f"quickadd={quote(url, '')}").json["streamId"]
    loom.work()
    app.sync()
    assert app.feeds[stream]["url"] == url
    assert app.titles(stream, n=1000, ot=app.now() - 90 * DAY) == ["First"]
    edit = f"s={stream}&ac=edit"
    steps = [
        ("subscription/edit", f"{edit}&a={LABEL}R%26D&t=a=b;%20c", {"a=b; c": ["R&D"]}),
        ("subscription/edit", f"{edit}&a={LABEL}C%2B%2B", {"a=b; c": ["C++"]}),
        ("subscription/edit", f"{edit}&r={LABEL}C%2B%2B&a={LABEL}Lab", {"a=b; c": ["Lab"]}),
        ("rename-tag", f"s={LABEL}Lab&dest={LABEL}Café", {"a=b; c": ["Café"]}),
        ("subscription/edit", f"{edit}&r={LABEL}Caf%C3%A9", {"a=b; c": []}),
        ("disable-tag", f"s={LABEL}Café", {"a=b; c": []}),
        ("subscription/edit", f"s={stream}&ac=unsubscribe", {}),
    ]
    for route, form, expected in steps:
        assert app.write(route, form).status_code == 200
        assert app.folders() == expected


def test_readyou_keeps_in_step(loom, reader, shelf):
    app = ReadYou(loom)
    app.sync()
    assert titles(app, app.unread) == {"Comet", "Gale"}
    assert titles(app, app.read) == {"Tide", "Orbit"}

    app.write("edit-tag", i=reader.ids("Comet", "Gale"), a=READ)
    app.write("edit-tag", i=reader.ids("Gale"), r=STARRED)
    reader.mark(reader.ids("Tide"), read=False)
    app.sync()
    assert titles(app, app.unread) == {*reader.titles(read=False)} == {"Tide"}
    assert titles(app, app.starred) == {*reader.titles(starred=True)} == {"Orbit"}

    reader.remove(shelf.sky)
    second_phone = ReadYou(loom)
    second_phone.sync()
    assert titles(second_phone, second_phone.articles) == {"Tide", "Gale"}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_readyou_manages_feeds(loom, reader, origin):
    app, url = ReadYou(loom), origin.url + "/feed?a=1&b=2"
    added = app.post(f"subscription/quickadd?output=json&quickadd={url}", quickadd=url).json
    assert added["query"] == url
    edit, nowhere = {"ac": "edit", "s": added["streamId"]}, LABEL + "read_you_app_default_group"
    steps = [
        ("subscription/edit", {**edit, "a": nowhere, "t": "News"}, {"News": []}),
        ("subscription/edit", {"ac": "edit", "a": LABEL + "New"}, {"News": []}),
        ("subscription/edit", {**edit, "a": LABEL + LABEL + "New"}, {"News": ["New"]}),
        ("subscription/edit", {**edit, "a": nowhere, "r": LABEL + "New"}, {"News": []}),
        ("subscription/edit", {**edit, "ac": "unsubscribe"}, {}),
        ("disable-tag", {"s": LABEL + "New"}, {}),
    ]
    for route, form, expected in steps:
        app.write(route, **form)
        assert app.folders() == expected


def test_newsboat_keeps_in_step_in_freshrss_mode(loom, reader, shelf):
    app = App(loom)
    app.log_in(source="newsboat/2.36")

    def reload():
        feeds = app.json("subscription/list")["subscriptions"]
        pages = [app.json(f"stream/contents/{quote(feed['id'], '')}", n=20) for feed in feeds]
        items = [one for page in pages for one in page["items"]]
        return {one["title"]: one["id"] for one in items if READ not in one["categories"]}

    unread, token = reload(), app.get("token").text
    assert set(unread) == {"Comet", "Gale"}
    kept = "user/-/state/com.google/kept-unread"
    app.do("edit-tag", f"i={unread['Comet']}&a={READ}&r={kept}&ac=edit&T={token}")
    app.do("mark-all-as-read", f"s=feed/{shelf.sea}&T={token}")
    assert reload() == {}
    app.do("edit-tag", f"i={unread['Gale']}&r={READ}&a={kept}&ac=edit&T={token}")
    assert list(reload()) == reader.titles(read=False) == ["Gale"]


@pytest.mark.parametrize(("kind", "client"), [(KINDS[0], NetNewsWire), (KINDS[-1], ReadYou)])
def test_first_sync_of_10000_articles_stays_under_the_rate_limit(loom, reader, origin, client):
    """The clock stands still, so every request falls in one window."""
    for feed in range(10):
        reader.add(origin.put(f"/{feed}", rss(*(f"{feed}-{n}" for n in range(1000)))))
    loom.work()
    loom.configure(rate_limits=True)
    app = client(loom)
    app.sync()
    assert len(app.unread) == len(titles(app, app.unread)) == 10_000
    app.do("edit-tag", i=list(app.unread), a=STARRED)
    assert set(app.ids(STARRED, n=1000)) == app.unread
    assert len(app.json("stream/items/ids", s=ALL, n=10**9)["itemRefs"]) == 10_000
    for stream in app.feeds:  # as newsboat fetches
        assert app.send("GET", f"/reader/atom/{quote(stream, '')}?n=20").text.count("<entry>") == 20


def test_limit_lets_newsboat_ask_for_each_feed_of_a_full_account():
    assert access.REQUESTS.hits > Settings().max_feeds
