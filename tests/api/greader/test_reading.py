import base64
import json
from datetime import timedelta
from urllib.parse import quote, quote_plus

import pytest
from lxml import etree

from api.greader.items import inert
from tests.api.greader.protocol import ALL, LABEL, READ, STARRED, STATE, App, long_id
from tests.support.loom import START
from tests.support.origin import item, rss

ATOM = {"a": "http://www.w3.org/2005/Atom"}
NOON = int(START.timestamp())


def titles_at(app, route, **query):
    return [one["title"] for page in app.pages(route, **query) for one in page["items"]]


def test_streams_and_states_choose_the_articles(app, shelf, origin):
    cases = [
        (ALL, {}, "Tide Comet Gale Orbit"),
        (ALL, {"r": "o"}, "Orbit Gale Comet Tide"),
        (ALL, {"xt": READ}, "Comet Gale"),
        (ALL, {"xt": [READ, STARRED]}, "Comet"),
        (ALL, {"it": READ, "xt": ""}, "Tide Orbit"),
        (ALL, {"it": STATE + "unread"}, "Comet Gale"),
        (ALL, {"xt": STATE + "like"}, "Tide Comet Gale Orbit"),
        (READ, {}, "Tide Orbit"),
        (READ, {"xt": READ}, ""),
        (STARRED, {}, "Gale Orbit"),
        (STARRED, {"xt": READ}, "Gale"),
        ("user/7/state/com.google/starred", {}, "Gale Orbit"),
        (STATE + "broadcast", {}, ""),
        (f"feed/{shelf.sea}", {}, "Tide Gale"),
        (f"feed/{shelf.sea}", {"it": STARRED}, "Gale"),
        (f"feed/{origin.url}/Sky", {"xt": READ}, "Comet"),
        (f"feed/{origin.url}/Land", {}, ""),
        ("feed/" + "9" * 30, {}, ""),
        (LABEL + "Daily", {}, "Tide Gale"),
        (LABEL + "Nature", {"xt": READ}, "Comet Gale"),
        (LABEL + "None\0", {}, ""),
    ]
    for stream, query, expected in cases:
        assert app.titles(stream, n=1, **query) == expected.split(), (stream, query)
        assert titles_at(app, "stream/contents", s=stream, n=3, **query) == expected.split()
    assert titles_at(app, "stream/contents/") == ["Tide", "Comet", "Gale", "Orbit"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_stream_in_the_path_may_hold_any_character(loom, app, reader, origin):
    folders = ["A/B", "a b", "a+b", "100%", "%41", "A", "Café ?#&=;", "x//y/", "two words"]
    for n, folder in enumerate(folders):
        reader.add(origin.put(f"/a%20b/{n}", rss(f"In {n}")) + "?q=1+2&r=%2F", folders=[folder])
    loom.work()
    for n, folder in enumerate(folders):
        url = f"{origin.url}/a%20b/{n}?q=1+2&r=%2F"
        for stream in (LABEL + folder, f"feed/{url}"):
            for safe in ("", "/:+"):
                assert titles_at(app, f"stream/contents/{quote(stream, safe)}") == [f"In {n}"]
    assert titles_at(app, f"stream/contents/{quote_plus(LABEL + 'two words')}") == ["In 8"]


def test_continuation_skips_nothing_while_articles_are_read(loom, app, reader, origin):
    reader.add(origin.put("/feed", rss(*(f"Same second {n}" for n in range(25)))))
    loom.work()
    assert len(app.json("stream/items/ids", s=ALL)["itemRefs"]) == 20
    everything, seen = {one["id"] for one in reader.articles()}, []
    for page in app.pages("stream/items/ids", s=ALL, xt=READ, n=5):
        assert len(page["itemRefs"]) == 5
        seen += [ref["id"] for ref in page["itemRefs"]]
        reader.mark(seen, read=True)
    assert sorted(seen) == sorted(everything)


def test_times_mean_arrival_and_not_publication(loom, app, reader, origin):
    items = []
    reader.add(origin.url + "/feed")
    for day in range(4):  # the later that one arrives, the older it says it is
        items.append(item(f"Day{day}", date=START - timedelta(days=100 + day)))
        origin.put("/feed", rss(*items))
        loom.work(days=min(day, 1))
    for day in range(5):
        time = NOON + day * 86_400
        days = [f"Day{n}" for n in range(4)]
        assert app.titles(ot=time, r="o") == days[day:]
        assert app.titles(ot=time + 1, r="o") == days[day + 1 :]
        assert app.titles(nt=time, r="o") == days[: day + 1]
        assert app.titles(nt=time - 1, r="o") == days[:day]
    days.reverse()
    assert app.titles(ot=NOON + 2 * 86_400, n=1) == ["Day3", "Day2"]
    for unit in (1, 1000, 10**6, 10**9):
        assert app.titles(ot=(NOON + 1) * unit, nt=(NOON + 86_400) * unit) == ["Day1"]
    assert app.titles(ot=0, nt=0) == app.titles(ot=-1, nt="9" * 20) == app.titles(ot="1.5") == days


def test_backlog_of_a_shared_source_arrives_on_subscribing(loom, app, reader, other, origin):
    url = origin.put("/feed", rss("Old"))
    other.add(url)
    loom.work()
    loom.clock.advance(days=5)
    reader.add(url)
    [found] = app.items(app.ids(ot=NOON + 86_400))
    assert found["timestampUsec"] == str((NOON + 5 * 86_400) * 10**6)
    assert app.ids(nt=NOON + 86_400) == []


def test_item_holds_what_apps_read(loom, app, reader, origin):
    extra = (
        "<author>Q&amp;A desk</author>"
        '<enclosure url="https://example.com/talk.mp3?x=1" type="audio/mpeg"/>'
    )
    entry = item(
        "Tides & times",
        link="https://example.com/a?b=1&c=2",
        text="<p>High <b>water</b></p><script>alert(1)</script>",
        date=START - timedelta(days=1),
        extra=extra,
    )
    url = origin.put("/feed", rss(entry, extra="<link>https://example.com/</link>"))
    feed = reader.add(url, folders=["One", "Two"])
    loom.work()
    [id_] = reader.ids("Tides & times")
    reader.mark([id_], read=True, starred=True)
    assert app.items([id_]) == [
        {
            "id": long_id(id_),
            "crawlTimeMsec": f"{NOON}000",
            "timestampUsec": f"{NOON}000000",
            "published": NOON - 86_400,
            "title": "Tides & times",
            "author": "Q&A desk",
            "canonical": [{"href": "https://example.com/a?b=1&c=2"}],
            "alternate": [{"href": "https://example.com/a?b=1&c=2", "type": "text/html"}],
            "categories": [ALL, READ, STARRED, LABEL + "One", LABEL + "Two"],
            "origin": {
                "streamId": f"feed/{feed}",
                "title": "Harbour Notes",
                "htmlUrl": "https://example.com/",
            },
            "summary": {"content": "<p>High <b>water</b></p>"},
            "enclosure": [{"href": "https://example.com/talk.mp3?x=1", "type": "audio/mpeg"}],
        }
    ]


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        ("AT&T, Q&A & more", "AT&T, Q&A & more"),
        ("1 < 2 > 0 <", "1 < 2 > 0 <"),
        ("The <b> tag", "The ＜b＞ tag"),
        ("<<img src=x onerror=y", "＜＜img src=x onerror=y"),
        ("I <3 it", "I ＜3 it"),
        ("&amp; &#60; &copy=1", "＆amp; ＆#60; ＆copy=1"),
        ("&#" + "9" * 5000, "＆#" + "9" * 5000),
    ],
    ids=lambda text: text[:20],
)
def test_only_what_would_be_markup_is_changed_in_a_name(text, sent):
    assert inert(text) == sent


@pytest.mark.parametrize("kind", ["sqlite"])
def test_title_stays_text_in_json_and_in_atom(loom, app, reader, origin):
    title = 'Why "<blink>" ]]> died'
    entry = {"id": "1", "title": title, "content_html": "<p>a &amp; b</p>"}
    body = json.dumps({"version": "https://jsonfeed.org/version/1.1", "items": [entry]})
    feed = reader.add(origin.put("/feed", body.encode()), title="<i>News</i>")
    loom.work()
    assert reader.titles() == [title]
    assert app.titles() == ['Why "＜blink＞" ]]> died']
    assert list(app.folders()) == ["＜i＞News＜/i＞"]
    atom = etree.fromstring(app.send("GET", f"/reader/atom/feed%2F{feed}").data)
    assert atom.xpath("//a:title/text()", namespaces=ATOM) == ["<i>News</i>", title]
    assert atom.xpath("//a:content/text()", namespaces=ATOM) == ["<p>a &amp; b</p>"]
    odd = app.send("GET", "/reader/atom/" + quote(LABEL + "<\x01&"))
    assert etree.fromstring(odd.data).findtext("a:title", namespaces=ATOM) == "<&"


@pytest.mark.parametrize("kind", ["sqlite"])
def test_atom_carries_states_and_continues(app, shelf):
    seen, query = {}, {"n": 3}
    while query.get("c", True):
        atom = etree.fromstring(app.send("GET", f"/reader/atom/{ALL}", query_string=query).data)
        for entry in atom.findall("a:entry", ATOM):
            labels = entry.xpath("a:category/@label", namespaces=ATOM)
            seen[entry.findtext("a:title", namespaces=ATOM)] = set(labels) - {"reading-list"}
        query["c"] = atom.findtext("{*}continuation")
    assert seen == {
        "Tide": {"read"},
        "Comet": {"fresh"},
        "Gale": {"fresh", "starred"},
        "Orbit": {"read", "starred"},
    }


def test_star_outlives_its_feed(loom, app, reader, shelf):
    reader.remove(shelf.sea)
    assert app.titles(STARRED, ot=NOON, nt=NOON) == ["Gale", "Orbit"]
    assert app.titles(xt=READ) == ["Comet"]
    assert app.items(app.ids(STARRED))[0]["origin"]["streamId"] == "feed/0"
    read_you = App(loom, agent="ReadYou/0.16.1(45)")
    read_you.log_in()
    assert read_you.ids(STARRED) == app.ids(STARRED)
    assert read_you.titles(STARRED) == ["Orbit"]


def test_other_users_see_and_change_nothing(loom, reader, other, shelf):
    before = reader.articles(), reader.feeds()
    ids, sea = [one["id"] for one in reader.articles()], f"feed/{shelf.sea}"
    app = App(loom)
    app.log_in("other@example.com")
    assert app.ids() == app.ids(sea) == app.ids(LABEL + "Nature") == app.items(ids) == []
    assert "Sea" not in app.send("GET", f"/reader/atom/{sea}").text
    assert app.json("unread-count")["max"] == 0
    app.do("edit-tag", i=ids, a=[READ, STARRED])
    app.do("mark-all-as-read", s=sea)
    app.do("disable-tag", s=LABEL + "Nature")
    for action in ("subscribe", "edit", "unsubscribe"):
        reply = app.post("subscription/edit", ac=action, s=sea, t="Mine", a=LABEL + "Mine")
        assert (reply.status_code, reply.text) == (400, "You have no feed with this id.")
    assert (reader.articles(), reader.feeds()) == before


@pytest.mark.parametrize("kind", ["sqlite"])
def test_bad_parameter_is_named(app):
    cases = {"s": "pop/topic", "n": "many", "ot": "1e9", "nt": "9" * 21, "c": "12", "xt": "feed/1"}
    for name, value in cases.items():
        reply = app.get("stream/items/ids", **{name: value})
        assert (reply.status_code, reply.text.split()[0]) == (400, name)


def test_continuation_of_the_first_release_goes_on_by_date(app, reader, shelf):
    [comet] = reader.ids("Comet")
    key = ["stream", (NOON - 2 * 86_400) * 10**6, int(comet)]
    cursor = base64.urlsafe_b64encode(json.dumps(key).encode()).decode().rstrip("=")
    assert app.titles(c=cursor, n=1) == ["Gale", "Orbit"]
