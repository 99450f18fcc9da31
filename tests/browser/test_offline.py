"""The installed app under a sub-path, with a network that is really cut."""

import json
import shutil

import pytest
from playwright.sync_api import expect
from werkzeug import Response

from api import dashboard
from api.credentials import COOKIE
from tests.browser.visit import search, shows
from tests.support.origin import item
from tests.support.relay import Relay
from tests.support.streams import serving
from tests.support.workers import running

PICTURE = b'<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30"><rect width="9"/></svg>'
# What matters more takes the room of what matters less, at the limit and then on a full disk.
FILL_THE_ROOM = """async ({ roomIn, isDeviceFull }) => {
    const held = new Set();
    let space = Infinity;
    const cache = {
        keys: async () => [],
        delete: async (name) => held.delete(name),
        async put(name) {
            if (held.size >= space) throw new DOMException("", "QuotaExceededError");
            held.add(name);
        },
    };
    const room = await roomIn(cache, {});
    const put = async (...names) => {
        for (const name of names) await room.put(name, { size: 60e6 });
        return [[...held].sort().join(""), isDeviceFull()];
    };
    await room.rank([..."abcde"]);
    const steps = [await put("c", "d", "e"), await put("b"), await room.mayFit("e")];
    space = 3;
    await room.rank([..."Aabcd"]);
    await room.put("A", { size: 1 });
    return [...steps, await put()];
}"""
TRACES = """async ([picture, places]) => [
    await fetch(picture, { cache: "only-if-cached", mode: "same-origin" }).then(Boolean, () => 0),
    JSON.stringify(localStorage).includes("Coast"),
    JSON.stringify(sessionStorage).includes(places),
]"""
OF_VERSION = "document.querySelector('script').src.split('/').at(-2)"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """The dashboard's files, which a test may upgrade."""
    monkeypatch.setattr(dashboard, "STATIC", shutil.copytree(dashboard.STATIC, tmp_path / "files"))
    return dashboard.STATIC


@pytest.fixture
def network(loom, files):
    with serving(loom) as url:
        relay = Relay(url)
        loom.configure(base_url=f"{relay.url}/feeds/")
        yield relay
        relay.cut()


@pytest.fixture
def site(network):
    return network.url


@pytest.fixture
def user(visit):
    """Has the browser's cache, which Playwright's routes turn off."""
    visit.page.context.unroute_all()
    return visit(address="about:blank")


def sign_in(user, network, client):
    user.page.context.clear_cookies()
    cookie = {"name": COOKIE, "value": client.token, "url": f"{network.url}/feeds/"}
    user.page.context.add_cookies([cookie])


def cut(user, network):
    """Leave the browser only what the service worker has kept."""
    network.cut()
    user.page.context.new_cdp_session(user.page).send("Network.clearBrowserCache")


def with_module(user, name, function):
    address = f"new URL('offline/{name}', document.querySelector('script').src)"
    return user.page.evaluate(f"import({address}).then({function}).catch(String)")


def stored(user):
    return user.page.evaluate("JSON.stringify(localStorage)")


def kept(user):
    return sorted(name.split(".")[1] for name in user.page.evaluate("caches.keys()"))


def notes_of(reader):
    return sorted(note["text"] for note in reader("{ notes { nodes { text } } }")["nodes"])


def write(user, text):
    user.press("Write a note")
    user.submit("Save", {"Note": text})
    expect(user.article.locator(".remark").last).to_have_text(text)


def test_a_trip_through_a_tunnel(user, network, loom, reader, publish, elsewhere):
    chart = f'<p>A chart.</p><img src="{elsewhere.put("/chart", PICTURE)}">'
    publish(45, item("Charted", text=chart, date=loom.clock.now.replace(year=2020)))
    reader.mark(reader.ids("Note 44"), read=True, starred=True)
    shared = reader.note(*reader.ids("Note 0"), text="From the desk")
    with running(loom.db):
        sign_in(user, network, reader)
        user.page.add_init_script("navigator.standalone = true")  # as in an installed app
        user.page.goto("/feeds/")
        is_ready = "({ progress }) => progress?.isUnfinished === false"
        user.until(lambda: with_module(user, "keeping.js", is_ready) is True)
    strip = user.page.locator("#connection")

    cut(user, network)
    user.page.goto("/feeds/?from=home#/read?show=starred")
    expect(user.titles).to_have_text(["Note 44"])
    expect(strip).to_contain_text("Offline")
    user.follow("Today")
    user.sees("45 articles in")
    # As when the network goes between a page's start and its first look at the feeds.
    forget = "({ library }) => void Object.assign(library, { isLoaded: false, feeds: new Map() })"
    with_module(user, "../state/library.js", forget)
    user.follow("Unread")
    user.row("Note 39").scroll_into_view_if_needed()
    user.row("Charted").click()
    expect(user.article.locator(".prose img")).to_have_js_property("naturalWidth", 40)
    user.row("Note 0").click()
    shows(user, 0)
    user.keys("s")
    [first] = reader.ids("Note 0")
    with_module(user, "../state/positions.js", f"(it) => it.queuePosition('{first}', 42, 0)")
    user.press("Edit note")
    user.submit("Save", {"Note": "From the train"})
    write(user, "Landed unanswered")
    write(user, "Thought better of")
    user.article.get_by_role("button", name="Remove note").last.click()
    user.press("Remove")
    expect(user.dialog).to_be_hidden()
    search(user, "tide")
    user.sees("You are offline, and this needs the network.")

    # A restart on a network that hangs. Meanwhile the server has had news of both notes.
    reader.note(first, text="Landed unanswered")
    reader('mutation($id: ID!) { updateNote(id: $id, text: "Desk, 2") { id } }', id=shared["id"])
    network.mend(hangs=True)
    user.page.goto("/feeds/#/read?show=starred")
    expect(user.titles).to_have_text(["Note 0", "Note 44"])
    user.row("Note 0").click()
    expect(user.article.locator(".remark")).to_have_text(["From the train", "Landed unanswered"])

    def is_back():
        return not strip.inner_text() and ".note." not in stored(user)

    network.mend()
    user.until(lambda: user.page.evaluate("dispatchEvent(new Event('online'))") and is_back())
    assert notes_of(reader) == ["Desk, 2", "From the train", "Landed unanswered"]
    assert reader.titles(starred=True, read=True) == ["Note 0", "Note 44"]
    assert reader.articles("playedSeconds", ids=[first]) == [{"playedSeconds": 42}]

    network.cut()
    write(user, "Private")
    user.press("Sign out")
    user.press("Sign out and discard")
    user.sees("You are signed out on this device.")
    assert kept(user) == ["files"]
    assert "Private" not in stored(user)
    network.mend()
    user.page.reload()
    expect(user.field("E-mail")).to_be_visible()
    assert reader.error("{ me { id } }").code == "UNAUTHENTICATED"


def test_an_upgrade_a_portal_and_the_next_user(user, network, files, loom, reader, other, publish):
    publish(2)
    sign_in(user, network, reader)
    user.page.goto("/feeds/#/account")
    choice = user.field("Keep articles on this device")
    expect(choice).not_to_be_checked()
    assert kept(user) == []
    choice.check()
    user.sees("2 articles in 1 MB")
    old = user.page.evaluate(OF_VERSION)
    user.follow("Unread")
    user.row("Note 0").click()
    user.press("Write a note")
    user.field("Note").fill("Half a thought")
    user.keys("Escape")

    # While a portal answers for one of the new files, the old version stays the one for offline.
    app, guarded = loom.app, ["/recent.js"]
    portal = Response("<title>Portal</title>Who are you?", mimetype="text/html")
    to_portal = Response(status=302, headers={"Location": "/portal"})

    def behind_portal(environ, start):
        path = environ["PATH_INFO"]
        if path.endswith(("/portal", *guarded)):
            return (portal if path.endswith(("/portal", ".js")) else to_portal)(environ, start)
        return app(environ, start)

    behind_portal.test_client = app.test_client
    recent = files / "screens/recent.js"
    recent.write_text(recent.read_text().replace("Recently read", "Lately read"))
    loom.app = behind_portal
    failure = with_module(user, "installing.js", "(it) => it.keepFiles()")
    assert ("could not be kept" in failure, kept(user)) == (True, ["copy", "files"])
    guarded.clear()

    # An unsaved note holds the reload back, and a module that is loaded late is the old one.
    with_module(user, "installing.js", "(it) => it.keepFiles()")
    assert kept(user) == ["copy", "files", "files"]
    user.follow("Recently read")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Recently read")
    user.page.go_back()
    user.press("Write a note")
    user.press("Save")
    expect(user.article.locator(".remark")).to_have_text("Half a thought")
    assert user.page.evaluate(OF_VERSION) == old
    user.follow("Recently read")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Lately read")

    guarded += ["/feeds/", "/graphql"]
    user.follow("Unread")
    expect(user.titles).to_have_text(["Note 1"])
    user.press("Sign in again")
    user.sees("Who are you?")
    cut(user, network)
    user.page.goto("/feeds/")
    expect(user.titles).to_have_text(["Note 1"])
    assert user.page.evaluate(OF_VERSION) != old

    # The portal now names someone else.
    sign_in(user, network, other)
    guarded.clear()
    network.mend()
    user.page.reload()
    user.sees("Welcome to Feedloom")
    assert "copy" not in kept(user)
    user.follow("Account")
    choice.check()
    user.sees("Ready: 0 articles")
    other("mutation { logout }")
    user.go("#/read")  # not by its link, which goes if the stream tells of the sign-out first
    user.sees("Your sign-in has ended.")
    assert "copy" not in kept(user)

    steps = with_module(user, "room.js", FILL_THE_ROOM)
    assert steps == [["cde", False], ["bcd", False], False, ["Abc", True]]


def test_an_ordinary_tab_through_an_upgrade_and_a_change_of_user(
    user, network, files, loom, reader, other, publish, elsewhere
):
    chart = f'<p>A chart.</p><img src="{elsewhere.put("/chart", PICTURE)}">'
    publish(1, item("Charted", text=chart))
    source = (recent := files / "screens/recent.js").read_text()
    [first], me = reader.ids("Note 0"), reader("{ me { id } }")["id"]
    sign_in(user, network, reader)

    # Release 1.1.0 left the first mark here. The second is of a Feedloom at the origin's root.
    star = {"id": "a", "at": 1, "articleId": first, "feed": None, "name": "starred", "value": True}
    left = {
        f"feedloom.mark.{me}.a": json.dumps(star),
        f"feedloom.outbox.{me}.b": json.dumps(star | {"id": "b", "at": 2, "value": False}),
    }
    user.page.goto("/feeds/healthz")
    user.page.evaluate("left => { Object.assign(localStorage, left) }", left)
    user.page.goto("/feeds/")
    user.until(lambda: "feedloom.mark." not in stored(user))
    assert (reader.titles(starred=True), "feedloom.outbox." in stored(user)) == (["Note 0"], True)

    def upgrade(heading):
        recent.write_text(source.replace("Recently read", heading))
        loom.app.test_client().get("/feeds/")  # which makes the server read its files again

    def marks_are_sent(have_arrived):
        user.until(lambda: have_arrived() and "feedloom/feeds.outbox." not in stored(user))

    # The upgrade comes while a note is unsaved, and no reply has told of it yet.
    user.row("Note 0").click()
    user.press("Write a note")
    user.field("Note").fill("Half a thought")
    user.keys("Escape")
    upgrade("Lately read")
    user.follow("Recently read")
    user.sees("Feedloom has been upgraded.")
    user.press("Try again")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Lately read")
    upgrade("Just read")
    user.follow("Manage feeds")
    expect(user.page.get_by_role("heading", level=1)).to_have_text("Feeds")

    user.follow("Unread")
    user.press("Feeds in Coast")
    user.row("Charted").click()
    marks_are_sent(lambda: "Charted" in reader.titles(read=True))
    with running(loom.db):
        picture = user.article.locator(".prose img")
        expect(picture).to_have_js_property("naturalWidth", 40)
    address = picture.evaluate("picture => picture.src")

    def traces():
        return user.page.evaluate(TRACES, [address, f"places.{me}"])

    # A mark's receipt is a cookie, which must not cost the browser its cached pictures.
    user.press("Star")
    user.follow("Starred")
    marks_are_sent(lambda: "Charted" in reader.titles(starred=True))
    assert traces() == [True, True, True]
    # The cookie comes back at the end, since the cache gives a picture only to the same cookie.
    sign_in(user, network, other)
    user.page.reload()
    user.sees("Welcome to Feedloom")
    sign_in(user, network, reader)
    user.until(lambda: traces() == [0, False, False])
