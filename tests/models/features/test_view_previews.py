"""A filter can show what a view would match, and what it would publish, before it is saved."""

import pytest

from tests.support.origin import rss

CREATE = """mutation($text: String!, $names: NamesFrom) {
    createView(input: {name: "New", query: $text}, namesFrom: $names) { id } }"""


@pytest.fixture
def namesakes(loom, reader, origin):
    """Two feeds are called Quay. Returns the first, and a view that was saved before the second."""
    first = reader.add(origin.put("/first", rss("Spring tide", "Fog", title="Quay")))
    loom.work()
    view_id = reader.view("feed:Quay")
    reader.add(origin.put("/second", rss("Neap tide", title="Quay")), isPrivate=True)
    loom.work()
    return {"feedId": first, "viewId": view_id}


@pytest.mark.parametrize("basis", ["feedId", "viewId"])
@pytest.mark.parametrize(
    ("query", "titles"), [("feed:Quay tide", ["Spring tide"]), ("-feed:Quay", ["Neap tide"])]
)
def test_names_keep_their_feeds_in_a_preview_and_in_the_new_view(
    reader, namesakes, basis, query, titles
):
    names_from = {basis: namesakes[basis]}
    assert reader.titles(query=query, namesFrom=names_from) == titles
    view = reader(CREATE, text=query, names=names_from)
    assert reader.titles(viewId=view["id"]) == titles


@pytest.mark.parametrize("basis", ["feedId", "viewId"])
def test_names_cannot_come_from_another_user(other, namesakes, basis):
    error = other.error(CREATE, text="feed:Quay", names={basis: namesakes[basis]})
    assert (error.code, error.field) == ("NOT_FOUND", basis)


def test_publishable_leaves_out_private_feeds(reader, namesakes):
    assert sorted(reader.titles(query="tide")) == ["Neap tide", "Spring tide"]
    assert reader.titles(query="tide", publishable=True) == ["Spring tide"]
