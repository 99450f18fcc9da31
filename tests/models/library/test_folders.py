import pytest

from tests.support.origin import rss

NESTED = "{ folders(nested: true) { name parent feedCount unreadCount } }"
RENAME = """mutation($name: String!, $to: String!, $nested: Boolean! = true) {
    renameFolder(name: $name, to: $to, nested: $nested) { name feedCount } }"""
REMOVE = """mutation($name: String!, $nested: Boolean! = true) {
    removeFolder(name: $name, nested: $nested) }"""
NAMES = ["Tech", "Tech/Old", "Tech / Python", "Technology", "Tech/", "/Tech", "Tech//C"]


def file_each(client, names):
    for n, name in enumerate(names):
        client.add(f"https://example.com/{n}", title=f"Feed {n}", folders=[name])


def filed(client):
    return [",".join(feed["folders"]) for feed in client.feeds()]


def test_parent_counts_each_feed_under_it_once(loom, reader, other, origin):
    reader.add(origin.put("/a", rss("A1", "A2")), folders=["Tech/Python/Web", "Tech/Rust"])
    reader.add(origin.put("/b", rss("B1")), folders=["Tech / Rust", "Tech news"])
    other.add(f"{origin.url}/b", folders=["Tech/Go"])
    loom.work()

    assert [tuple(one.values()) for one in reader(NESTED)] == [
        ("Tech", None, 2, 3),
        ("Tech/Python", "Tech", 1, 2),
        ("Tech/Python/Web", "Tech/Python", 1, 2),
        ("Tech / Rust", "Tech", 2, 3),
        ("Tech news", None, 1, 1),
    ]
    for one in reader(NESTED):
        assert len(reader.titles(underFolder=one["name"])) == one["unreadCount"]
    spellings = [one["spellings"] for one in reader("{ folders(nested: true) { spellings } }")]
    assert (spellings[0], spellings[3]) == ([], ["Tech / Rust", "Tech/Rust"])
    flat = reader("{ folders { name parent feedCount } }")
    assert [(one["parent"], one["feedCount"]) for one in flat] == [(None, 1)] * 4


def test_name_with_an_empty_part_stands_alone(reader):
    file_each(reader, ["/", "/A", "A/", "A//B"])
    assert [(one["name"], one["parent"]) for one in reader(NESTED)] == [
        (name, None) for name in ("/", "/A", "A/", "A//B")
    ]


@pytest.mark.parametrize(
    ("to", "nested", "moved", "feed_count"),
    [
        ("Work", True, ["Work", "Work/Old", "Work/Python"], 3),
        ("Tech/Old", True, ["Tech/Old", "Tech/Old/Old", "Tech/Old/Python"], 3),
        ("Technology", True, ["Technology", "Technology/Old", "Technology/Python"], 4),
        ("Work", False, ["Work", "Tech/Old", "Tech / Python"], 1),
    ],
)
def test_renaming_carries_children_only_if_asked(reader, other, to, nested, moved, feed_count):
    file_each(reader, NAMES)
    file_each(other, ["Tech/Old"])
    renamed = reader(RENAME, name="Tech", to=to, nested=nested)
    assert renamed == {"name": to, "feedCount": feed_count}
    assert (filed(reader), filed(other)) == (moved + NAMES[3:], ["Tech/Old"])


def test_removing_carries_children_only_if_asked(reader):
    file_each(reader, NAMES)
    reader(REMOVE, name="Tech", nested=False)
    assert filed(reader) == ["", *NAMES[1:]]
    assert reader.error(REMOVE, name="Tech", nested=False).code == "NOT_FOUND"
    reader(REMOVE, name="Tech")
    assert filed(reader) == ["", "", "", *NAMES[3:]]
    assert reader.error(REMOVE, name="Tech").code == "NOT_FOUND"


def test_rename_that_a_child_cannot_follow_changes_nothing(reader):
    file_each(reader, NAMES)
    for to, cause in [("x" * 249, "“Tech / Python” 256 characters"), ("Work/", "empty part")]:
        error = reader.error(RENAME, name="Tech", to=to)
        assert (error.code, error.field) == ("BAD_INPUT", "to")
        assert cause in error.message
    assert filed(reader) == NAMES
