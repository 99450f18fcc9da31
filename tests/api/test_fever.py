"""The Fever API, asked as the sources of Fluent Reader, ReadYou and Readrops ask it."""

import hashlib
from base64 import b64decode
from datetime import timedelta

import pytest
from sqlalchemy import select

from models.accounts import tokens
from models.database import tables
from models.database.tables.accounts import TokenScope
from models.features.fever.tables import fever_items
from tests.api.greader.protocol import App
from tests.support.loom import PASSWORD, START
from tests.support.origin import item, rss

EMAIL = "reader@example.com"
GIF = b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


def key_of(secret, email=EMAIL):
    return hashlib.md5(f"{email}:{secret}".encode()).hexdigest()


@pytest.fixture
def post(loom, reader):
    def post(query="", key=None, path="/fever/", content_type=None, **form):
        form["api_key"] = key_of(reader.token) if key is None else key
        client = loom.app.test_client()
        return client.post(f"{path}?{query}", data=form, content_type=content_type)

    return post


@pytest.fixture
def shelf(loom, reader, origin):
    def feed(title, **days_old):
        items = [item(name, date=START - timedelta(days=n)) for name, n in days_old.items()]
        return origin.put(f"/{title}", rss(*items, title=title))

    sea = reader.add(feed("Sea", Tide=1, Gale=3), folders=["Nature", "Daily"])
    sky = reader.add(feed("Sky", Comet=2))
    loom.work()
    return int(sea), int(sky)


def numbers(post, query="api&items"):
    return {one["title"]: one["id"] for one in post(query).json["items"]}


def test_fluent_reader_pages_down_and_marks_in_the_form(loom, reader, origin, post):
    feed = reader.add(origin.put("/feed", rss(*(f"Note {n}" for n in range(120)))))
    loom.work()
    assert post("api").json == {
        "api_version": 3,
        "auth": 1,
        "last_refreshed_on_time": START.timestamp(),
    }
    lowest, pages = 2**53 - 1, []
    while not pages or len(pages[-1]) >= 50:
        reply = post(f"api&items&max_id={lowest}").json
        pages.append([one["id"] for one in reply["items"]])
        lowest = min(pages[-1])
    assert ([len(page) for page in pages], reply["total_items"]) == ([50, 50, 20], 120)
    unread = post("api&unread_item_ids").json["unread_item_ids"]
    assert unread == ",".join(str(id_) for page in pages[::-1] for id_ in page[::-1])
    assert {one["feed_id"] for one in reply["items"]} == {int(feed)}

    for state, wanted, count in [
        ("read", {"read": True}, 1),
        ("saved", {"starred": True}, 1),
        ("unread", {"read": True}, 0),
        ("unsaved", {"starred": True}, 0),
    ]:
        assert post("api", mark="item", id=lowest, **{"as": state}).json["auth"] == 1
        assert reader.titles(**wanted) == [reply["items"][-1]["title"]] * count
    assert post("api&saved_item_ids").json["saved_item_ids"] == ""
    post("api", mark="feed", id=feed, before=int(START.timestamp()) + 1, **{"as": "read"})
    assert reader.titles(read=False) == []


def test_readyou_finds_every_feed_in_a_group_and_marks_in_the_query(loom, reader, shelf, post):
    sea, sky = shelf
    groups = {one["title"]: one["id"] for one in post("api=&groups").json["groups"]}
    assert all(0 < id_ < 2**31 for id_ in groups.values())
    members = {one["group_id"]: one["feed_ids"] for one in post("api=&feeds").json["feeds_groups"]}
    assert {name: members[id_] for name, id_ in groups.items()} == {
        "Daily": str(sea),
        "Nature": str(sea),
        "Unfiled": str(sky),
    }
    listed = numbers(post, "api=&items&since_id=")
    assert sorted(listed) == ["Comet", "Gale", "Tide"]
    assert list(listed.values()) == sorted(listed.values())
    assert numbers(post, f"api=&items&since_id={max(listed.values())}") == {}
    assert list(numbers(post, f"api=&items&with_ids={listed['Gale']},7,")) == ["Gale"]

    never, earlier = (2**63 - 1) // 1000, int(START.timestamp()) - 1
    for group, before, unread in [
        (-1, never, 3),
        (groups["Nature"], earlier, 3),
        (groups["Unfiled"], never, 2),
        (0, never, 0),
    ]:
        assert post(f"api=&&mark=group&as=read&id={group}&before={before}").json["auth"] == 1
        assert len(reader.titles(read=False)) == unread


@on_sqlite
def test_readrops_sends_multipart_without_api_and_reads_keys_in_order(loom, reader, origin, post):
    def ask(query):
        return post(query, path="/api/fever.php/", content_type="multipart/form-data").json

    loom.configure(og_images=True)
    icon = f"<image><url>{origin.put('/icon.gif', GIF)}</url></image>"
    audio = f'<enclosure url="{origin.url}/a.mp3?a&amp;b" type="audio/mpeg"/>'
    reader.add(origin.put("/feed", rss(item("Tides", extra=audio), extra=icon)))
    reader.save(origin.put("/page", b"<title>A page</title>"))
    loom.work()
    feeds, [favicon] = ask("feeds")["feeds"], ask("favicons")["favicons"]
    assert [list(feed)[:2] for feed in feeds] == [["id", "favicon_id"]] * 2
    assert all(feed["title"] and feed["url"] for feed in feeds)
    assert [feed["favicon_id"] for feed in feeds].count(favicon["id"]) == 1
    assert b64decode(favicon["data"].removeprefix("image/gif;base64,")) == GIF
    assert {tuple(group) for group in ask("groups")["groups"]} == {("id", "title")}
    items = {one["title"]: one for one in ask("items&since_id=0")["items"]}
    assert f'href="{origin.url}/a.mp3?a&amp;b"' in items["Tides"]["html"]
    assert all(10**9 <= one["id"] < 2**31 for one in items.values())
    assert None not in items["Tides"].values()


def test_a_feed_with_older_articles_comes_after_what_the_app_has(loom, reader, other, origin, post):
    old = origin.put("/old", rss("Old"))
    other.add(old)
    loom.work()
    reader.add(origin.put("/new", rss("New")))
    loom.work(minutes=1)
    last = numbers(post)["New"]
    for _ in range(2):  # the app drops a removed feed's items, so it needs them anew
        feed = reader.add(old)
        loom.work(minutes=1)
        [(title, last)] = numbers(post, f"api&items&since_id={last}").items()
        assert title == "Old"
        reader.mark(reader.ids("Old"), starred=True)
        assert post("api&saved_item_ids").json["saved_item_ids"] == str(last)
        reader.remove(feed)
        assert list(numbers(post)) == ["New"]
        assert post("api&saved_item_ids").json["saved_item_ids"] == ""


def test_items_are_their_users_own_and_go_with_the_account(
    loom, reader, other, origin, shelf, post
):
    other.add(f"{origin.url}/Sea")
    loom.work()
    tide, theirs = numbers(post)["Tide"], key_of(other.token, "other@example.com")
    assert post(f"api&items&with_ids={tide}", theirs).json["items"] == []
    post(f"api&mark=item&as=read&id={tide}", theirs)
    post(f"api&mark=feed&as=read&id={shelf[0]}", theirs)
    assert reader.titles(read=True) == other.titles(read=True) == []
    reader(f'mutation {{ deleteAccount(password: "{PASSWORD}") }}')
    assert (post("api").json["auth"], loom.db.rows(select(fever_items))) == (0, [])


def test_only_a_named_token_in_force_gives_a_key(loom, reader, post):
    login = f'mutation {{ login(email: "{EMAIL}", password: "{PASSWORD}") {{ token }} }}'
    shared = App(loom).log_in().text.split("Auth=")[1].strip()
    brief = tokens.create(loom.db, reader.id, "Brief", expires_at=START + timedelta(hours=1))[0]
    revoked, token = tokens.create(loom.db, reader.id, "Revoked")
    assert post("api", key_of(brief).upper()).json["auth"] == 1
    tokens.revoke(loom.db, reader.id, token.id)
    loom.clock.advance(hours=1)
    stored = [value for row in loom.db.rows(select(tables.tokens)) for value in row]
    wrong = [
        *map(key_of, (PASSWORD, shared, reader(login)["token"], brief, revoked)),
        *(value.hex() for value in stored if isinstance(value, bytes)),
        *(reader.token, "", "\0"),
    ]
    for key in wrong:
        assert post("api&feeds", key).json == {"api_version": 3, "auth": 0}
    assert loom.client(key_of(reader.token)).error("{ me { id } }").code == "UNAUTHENTICATED"


@on_sqlite
def test_refusals_name_their_cause_and_change_nothing(loom, reader, shelf, post):
    limited = key_of(tokens.create(loom.db, reader.id, "Widget", TokenScope.READ)[0])
    tide = numbers(post)["Tide"]
    assert len(post("api&items", limited).json["items"]) == 3
    for query, key, status, cause in [
        (f"mark=item&as=read&id={tide}", limited, 403, "WRITE"),
        (f"mark=item&as=gone&id={tide}", None, 400, "as must"),
        (f"mark=feed&as=unread&id={shelf[0]}", None, 400, "as must be read"),
        ("mark=group&as=read", None, 400, "id is missing"),
        ("mark=all&as=read&id=0", None, 400, "mark must"),
        ("items&since_id=soon", None, 400, "since_id must"),
        ("items&with_ids=" + "1," * 1001, None, 400, "limit is 1,000"),
    ]:
        reply = post(query, key)
        assert (reply.status_code, cause in reply.text) == (status, True), query
    assert reader.titles(read=True) == []


@on_sqlite
def test_wrong_keys_are_throttled_but_the_right_one_is_not(loom, post):
    loom.configure(rate_limits=True)
    assert [post("api", "0" * 32).status_code for _ in range(61)] == [200] * 60 + [429]
    assert post("api").json["auth"] == 1
