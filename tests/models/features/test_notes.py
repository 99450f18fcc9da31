"""Notes, and the times at which articles were read and starred."""

import pytest

from models.features.notes import notes
from models.library.lists import unread_counts
from tests.support.loom import START
from tests.support.origin import item, rss

UPDATE = "mutation($id: ID!, $text: String!) { updateNote(id: $id, text: $text) { quote text } }"
REMOVE = "mutation($id: ID!) { removeNote(id: $id) }"
ADD = "mutation($id: ID!, $text: String) { addNote(articleId: $id, text: $text) { id } }"
CHANGES = "query($c: String) { changes(after: $c) { cursor articles { title notes { text } } } }"


@pytest.fixture
def feed(loom, reader, other, origin):
    url = origin.put("/feed", rss(item("Tide", text="High water"), item("Moon", text="Full")))
    other.add(url)
    feed_id = reader.add(url)
    loom.work()
    return feed_id


def test_a_note_is_written_changed_and_removed_and_clients_hear_of_each(reader, feed):
    def changed():
        nonlocal cursor
        found = reader(CHANGES, c=cursor)
        cursor = found["cursor"]
        return [(row["title"], [n["text"] for n in row["notes"]]) for row in found["articles"]]

    cursor = reader(CHANGES)["cursor"]
    note = reader.note(*reader.ids("Tide"), quote=" High water ", text="<b>One\r\nTwo\0")
    assert (note["quote"], changed()) == ("High water", [("Tide", ["<b>One\nTwo"])])
    again = reader.note(*reader.ids("Tide"), quote="High water", text="<b>One\nTwo ")
    assert (again, changed()) == (note, [])
    assert reader(UPDATE, id=note["id"], text="") == {"quote": "High water", "text": ""}
    assert changed() == [("Tide", [""])]
    assert reader(REMOVE, id=note["id"])
    assert changed() == [("Tide", [])]
    assert reader.error(REMOVE, id=note["id"]).code == "NOT_FOUND"


@pytest.mark.parametrize(
    ("query", "titles"),
    [
        ("has:note", ["Tide"]),
        ("-has:note", ["Moon"]),
        ("CAFE", ["Tide"]),
        ('"near the café" water', ["Tide"]),
        ("caf* OR full", ["Moon", "Tide"]),
        ("-cafe", ["Moon"]),
        ("water -cafe", []),
        ('"cafe near"', []),
        ("title:cafe", []),
    ],
)
def test_a_note_is_found_by_its_writer_alone(reader, other, feed, monkeypatch, query, titles):
    without = sorted(other.titles(query=query))
    reader.note(*reader.ids("Tide"), text="Seen near the Café")
    assert sorted(reader.titles(query=query)) == titles
    assert sorted(other.titles(query=query)) == without
    assert other.articles("notes { id }") == [{"notes": []}] * 2
    monkeypatch.setattr(unread_counts, "LARGE_BACKLOG", 0)
    reader.view(query)
    assert reader("{ views { unreadCount } }") == [{"unreadCount": len(titles)}]


@pytest.mark.parametrize(
    ("query", "titles"), [("cafe", []), ("has:note", ["Tide"]), ("-cafe", ["Moon"])]
)
def test_a_public_view_tells_no_word_of_a_note(loom, reader, feed, query, titles):
    reader.note(*reader.ids("Tide"), text="cafe")
    publish = "mutation($id: ID!) { publishView(id: $id, published: true) { publicUrl } }"
    reply = loom.app.test_client().get(
        reader(publish, id=reader.view(query))["publicUrl"] + ".json"
    )
    assert [entry["title"] for entry in reply.json["items"]] == titles
    assert "cafe" not in reply.text


def test_a_note_keeps_its_article_as_a_star_does(loom, admin, reader, feed):
    [tide] = reader.ids("Tide")
    note = reader.note(tide, text="Keep")
    admin.configure(keepPerFeed=0, keepUnreadDays=0)
    loom.prune(days=400)
    assert reader.titles() == ["Tide"]
    reader.remove(feed)
    assert reader.titles() == ["Tide"]
    reader(REMOVE, id=note["id"])
    assert reader.titles() == []
    reader.note(tide, text="A slip")
    assert reader.titles(query="slip") == ["Tide"]


def test_notes_follow_their_article_when_two_feeds_become_one(loom, reader, origin, feed):
    reader.add(origin.put("/twin", rss(item("Tide", text="High water"))))
    loom.work()
    for article in reader.articles("id", query="tide"):
        reader.note(article["id"], text="Twice")
    origin.put("/twin", status=301, headers={"Location": "/feed"})
    loom.work(hours=1)
    assert reader.articles("notes { text }", query="tide") == [{"notes": [{"text": "Twice"}] * 2}]


def test_bad_notes_are_refused_by_name(reader, feed, monkeypatch):
    [tide] = reader.ids("Tide")
    assert "must not be blank" in str(reader.error(ADD, id=tide, text=" "))
    assert "the limit is 10,000" in str(reader.error(ADD, id=tide, text="x" * 10_001))
    reader.note(tide, text="One")
    for limit, whose in (("MOST_OF_A_USER", "An account"), ("MOST_OF_AN_ARTICLE", "An article")):
        monkeypatch.setattr(notes, limit, 1)
        assert whose in str(reader.error(ADD, id=tide, text="Two"))
    nested = "{ articles { nodes { notes { article { notes { id } } } } } }"
    assert reader.error(nested).code == "TOO_COMPLEX"


def test_notes_are_listed_newest_first(clock, reader, feed):
    for title in ("Tide", "Moon", "Tide"):
        clock.advance(minutes=1)
        reader.note(*reader.ids(title), text=str(clock.now.minute))
    listing = """query($after: String) { notes(first: 2, after: $after) {
        totalCount nodes { text article { title } } pageInfo { endCursor } } }"""
    first = reader(listing)
    rest = reader(listing, after=first["pageInfo"]["endCursor"])
    listed = [(note["text"], note["article"]["title"]) for note in first["nodes"] + rest["nodes"]]
    assert (listed, first["totalCount"]) == ([("3", "Tide"), ("2", "Moon"), ("1", "Tide")], 3)


def test_what_a_person_has_read_is_listed_by_when(clock, reader, feed):
    def recent():
        return [row["title"] for row in reader("{ recentlyRead { nodes { title } } }")["nodes"]]

    reader("mutation($id: ID!) { applyView(id: $id) }", id=reader.view("tide", markRead=True))
    reader.mark(reader.ids("Moon"), read=True, starred=True)
    assert recent() == ["Moon"]
    clock.advance(hours=1)
    reader.mark(reader.ids("Tide", "Moon"), read=True)
    assert recent() == ["Tide", "Moon"]
    times = {"readAt": START.isoformat(), "starredAt": START.isoformat()}
    assert reader.articles("readAt starredAt", query="moon") == [times]
    reader.mark(reader.ids("Moon"), read=False, starred=False)
    assert reader.articles("readAt starredAt", query="moon") == [dict.fromkeys(times)]
    assert recent() == ["Tide"]
