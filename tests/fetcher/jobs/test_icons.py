import pytest

from models.features.icons.tables import icons
from models.workflows import pruning
from tests.api.greader.protocol import App
from tests.support.origin import rss

PNG, GIF, ICO = b"\x89PNG\r\n\x1a\n" + bytes(40), b"GIF89a" + bytes(40), b"\0\0\1\0" + bytes(40)
SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'
NAMED = "<link>/site</link><image><url>/named</url></image>"


@pytest.fixture(autouse=True)
def looks_for_icons(loom):
    loom.configure(og_images=True)


def icon_paths(user):
    return [feed["iconUrl"] for feed in user("{ feeds { nodes { iconUrl } } }")["nodes"]]


def served(loom, user):
    [path] = icon_paths(user)
    return path and loom.app.test_client().get(path)


@pytest.mark.parametrize(
    ("named", "linked", "usual", "wanted"),
    [
        (PNG, GIF, ICO, "image/png"),
        (SVG, GIF, ICO, "image/gif"),
        (PNG + bytes(2**20), b"<html>Not found</html>", ICO, "image/x-icon"),
        (b"", SVG, b"<script>", None),
    ],
    ids=["named", "linked", "usual", "none"],
)
def test_the_first_real_picture_is_taken(loom, reader, origin, named, linked, usual, wanted):
    for path, body in {"/named": named, "/linked": linked, "/favicon.ico": usual}.items():
        origin.put(path, body, headers={"Content-Type": "image/png"})
    origin.put("/site", b'<link rel="shortcut icon" href="linked">')
    feed_id = reader.add(origin.put("/feed", rss(extra=NAMED)))
    loom.work()
    reply = served(loom, reader)
    assert (reply and reply.mimetype, reader.feed(feed_id)["status"]) == (wanted, "OK")


def test_it_is_stored_once_and_served_to_anyone_as_a_picture_only(loom, reader, other, origin):
    origin.put("/favicon.ico", PNG)
    cursor = reader("{ changes { cursor } }")["cursor"]
    for user in (reader, other):
        user.add(origin.put(f"/{user.id}", rss()))
    loom.work()
    reply, [path] = served(loom, reader), icon_paths(other)
    assert (reply.data, reply.request.path) == (PNG, path)
    assert "immutable" in reply.headers["Cache-Control"]
    assert "sandbox" in reply.headers["Content-Security-Policy"]
    assert reply.headers["X-Content-Type-Options"] == "nosniff"
    assert loom.app.test_client().get("/icons/%00none").status_code == 404
    changed = reader("query($c: String) { changes(after: $c) { feeds { iconUrl } } }", c=cursor)
    assert changed["feeds"] == [{"iconUrl": path}]
    (app := App(loom)).log_in()
    assert app.json("subscription/list")["subscriptions"][0]["iconUrl"] == f"http://localhost{path}"


def test_it_is_refreshed_monthly_and_goes_when_nobody_has_it(loom, reader, origin):
    reader.add(origin.put("/feed", rss()))
    seen = []
    for days, picture in ((0, PNG), (29, GIF), (1, b""), (30, GIF)):
        origin.put("/favicon.ico", picture)
        loom.work(days=days)
        seen.append(served(loom, reader).data)
    assert (seen, origin.paths.count("/favicon.ico")) == ([PNG, PNG, PNG, GIF], 3)
    pruning.prune(loom.db)
    with loom.db.read() as tx:
        assert tx.count(icons) == 1


def test_turned_off(loom, reader, origin):
    loom.configure(og_images=False)
    reader.add(origin.put("/feed", rss(extra=NAMED)))
    loom.work()
    assert (origin.paths, icon_paths(reader)) == (["/feed"], [None])
