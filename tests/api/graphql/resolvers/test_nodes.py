import pytest

from tests.support.origin import rss

NODE = "query($id: ID!) { node(nodeId: $id) { __typename nodeId } }"
EVERYTHING = """mutation { query { me { ...N } views { ...N } tags { ...N } webhooks { ...N }
    folders { ...N } nested: folders(nested: true) { ...N }
    feeds { nodes { ...N } } articles { nodes { ...N } } } }
    fragment N on Node { __typename nodeId }"""


def test_each_node_is_found_by_its_owner_alone(loom, admin, reader, other, origin):
    reader.add(origin.put("/feed", rss("Tide")), folders=["Sea: 潮"])
    loom.work()
    reader.view("tide")
    reader.tag(reader.ids("Tide"), add=["Later"])
    reader("mutation($url: String!) { addWebhook(url: $url) { secret } }", url=origin.url)
    found = reader(EVERYTHING)
    me, feeds, articles = (found.pop(name) for name in ("me", "feeds", "articles"))
    nodes = [me, *feeds["nodes"], *articles["nodes"], *(one for [one] in found.values())]
    assert len({one["nodeId"] for one in nodes}) == 8
    assert [reader(NODE, id=one["nodeId"]) for one in nodes] == nodes
    assert [other(NODE, id=one["nodeId"]) for one in nodes] == [None] * 8
    assert [admin(NODE, id=one["nodeId"]) for one in nodes] == [me, *[None] * 7]
    assert [reader(NODE, id=id_) for id_ in ("1", "", "é", "_w", "RmVlZDp4")] == [None] * 5


@pytest.mark.parametrize(
    "field", ["articles(", "articles(order: OLDEST ", "feeds(", "sources(", "users(", "events("]
)
def test_paging_backward_gives_the_same_list(loom, admin, reader, other, origin, field):
    for n in range(3):
        admin.add(origin.put(f"/{n}", rss("A", "B", title="Same")))
    loom.work()

    def page(**given):
        query = f"""query($first: Int, $after: String, $last: Int, $before: String) {{
            {field}first: $first, after: $after, last: $last, before: $before) {{
            edges {{ cursor }} pageInfo {{ hasPreviousPage hasNextPage startCursor }} }} }}"""
        found = admin(query, **given)
        return [edge["cursor"] for edge in found["edges"]], *found["pageInfo"].values()

    every, *info = page()
    assert (len(every) >= 3, info) == (True, [False, False, every[0]])
    assert page(first=None, last=2) == (every[-2:], True, False, every[-2])
    assert page(last=2, before=every[2]) == (every[:2], False, True, every[0])
    assert page(after=every[0], before=every[2]) == (every[1:2], True, False, every[1])


def test_backward_paging_is_checked_and_priced(loom, reader, origin):
    reader.add(origin.put("/feed", rss(*"ABC")))
    loom.work()
    [feed] = reader("{ feeds { nodes { articles(last: 2) { nodes { title } } } } }")["nodes"]
    assert feed["articles"]["nodes"] == [{"title": "B"}, {"title": "C"}]
    for arguments, name in (
        ("last: 0", "last"),
        ('before: "x"', "before"),
    ):
        assert reader.error(f"{{ articles({arguments}) {{ totalCount }} }}").field == name
    wide = "{ feeds(last: 200) { nodes { articles(last: 200) { nodes { id title } } } } }"
    assert reader.error(wide).code == "TOO_COMPLEX"


def test_a_query_within_a_mutation_keeps_its_guards(reader):
    assert reader.error("mutation { query { users { totalCount } } }").code == "FORBIDDEN"
