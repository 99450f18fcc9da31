import pytest

from tests.api.greader.protocol import ALL, LABEL, READ, STARRED, STATE, long_id
from tests.support.loom import START
from tests.support.origin import rss

KEPT = STATE + "kept-unread"


def test_tags_become_marks(app, reader, shelf):
    [comet] = reader.ids("Comet")
    steps = [
        ({"i": comet, "a": READ}, True, False),
        ({"i": long_id(comet), "a": STARRED}, True, True),
        ({"i": f"{int(comet):016x}", "r": [READ, STARRED]}, False, False),
        ({"i": comet, "r": KEPT}, False, False),
        ({"i": comet, "a": READ, "r": KEPT}, True, False),
        ({"i": comet, "a": [STATE + "like", LABEL + "read"]}, True, False),
        ({"i": ["999999", comet], "a": [KEPT, STARRED]}, False, True),
    ]
    for form, read, starred in steps:
        app.do("edit-tag", **form)
        assert reader.articles("read starred", ids=[comet]) == [{"read": read, "starred": starred}]
        assert reader.feed(shelf.sky)["unreadCount"] == (not read)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_long_form_is_read_to_its_end(app, reader, shelf):
    [comet] = reader.ids("Comet")
    unknown = [long_id(n) for n in range(1000, 10_999)]
    app.do("edit-tag", i=[*unknown, comet], a=READ)
    parts = {"i": [*unknown[:1500], comet], "a": STARRED}
    app.send("POST", "/reader/api/0/edit-tag", data=parts, content_type="multipart/form-data")
    assert reader.articles("read starred", ids=[comet]) == [{"read": True, "starred": True}]
    assert len(app.items([*unknown[:1500], comet, comet])) == 1
    reply = app.post("edit-tag", i=["1"] * 10_001, a=READ)
    assert (reply.status_code, reply.text) == (400, "i is given 10,001 times; the limit is 10,000.")


def test_whole_stream_is_marked_read(app, reader, shelf):
    cases = [
        (ALL, []),
        (STARRED, ["Tide", "Comet"]),
        (f"feed/{shelf.sky}", ["Tide", "Gale"]),
        (LABEL + "Daily", ["Comet", "Orbit"]),
        (LABEL, ["Tide", "Comet", "Gale", "Orbit"]),
        (STATE + "like", ["Tide", "Comet", "Gale", "Orbit"]),
    ]
    for stream, left in cases:
        reader.mark([one["id"] for one in reader.articles()], read=False)
        app.do("mark-all-as-read", s=stream)
        assert reader.titles(read=False) == left, stream
    assert app.post("mark-all-as-read").text == "s is missing."


def test_what_arrived_after_the_app_looked_stays_unread(loom, app, reader, other, origin):
    shared = origin.put("/shared", rss("Backlog"))
    other.add(shared)
    reader.add(origin.put("/feed", rss("Seen")))
    loom.work(microseconds=123_456)
    counts = {row["id"]: row for row in app.json("unread-count")["unreadcounts"]}
    looked_at = counts[ALL]["newestItemTimestampUsec"]
    assert looked_at == f"{int(START.timestamp())}123456"
    origin.put("/feed", rss("Seen", "Later"))
    loom.work(days=1)
    reader.add(shared)
    app.do("mark-all-as-read", s=ALL, ts=looked_at)
    assert reader.titles(read=False) == ["Later", "Backlog"]
