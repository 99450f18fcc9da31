import pytest
from graphql import get_introspection_query, get_named_type, parse

from api.graphql import cost
from api.graphql.schema import schema
from tests.api.replies import code_of
from tests.support.lasting import lasting_loom
from tests.support.loom import PASSWORD

ARTICLE = "id title link author description imageUrl publishedAt read starred"
SCREENS = {
    "introspection": get_introspection_query(),
    "200 feeds with counts": """{ folders { name unreadCount } feeds(first: 200) { totalCount
        nodes { id title siteUrl folders status unreadCount error { code message }
                articles { totalCount } } } }""",
    "50 feeds with 5 articles each": f"""{{ feeds(first: 50) {{ nodes {{ id title
        articles(first: 5) {{ nodes {{ {ARTICLE} html }} }} }} }} }}""",
    "200 whole articles": f"""{{ articles(first: 200) {{ pageInfo {{ hasNextPage endCursor }}
        nodes {{ {ARTICLE} html content feed {{ id title }} }} }} }}""",
}
NESTED = "feeds(first: %s) { nodes { articles(first: %s) { nodes { id title } } } }"
LOGIN = f'login(email: "reader@example.com", password: "{PASSWORD}") {{ token }}'


def aliased(field, times):
    return " ".join(f"a{n}: {field}" for n in range(times))


def doubling(levels, on="Query", leaf="__typename"):
    chain = [f"fragment F{n} on {on} {{ ...F{n + 1} ...F{n + 1} }}" for n in range(levels)]
    return " ".join([*chain, f"fragment F{levels} on {on} {{ {leaf} }}"])


def circling(laps):
    lap = "articles(first: 1) { nodes { feed { "
    return "{ " + lap * laps + "id" + " } } }" * laps + " }"


TOO_MUCH = {
    "multiplied pages": "{ " + NESTED % (200, 200) + " }",
    "pages in variables": "query($n: Int!) { " + NESTED % ("$n", "$n") + " }",
    "pages in defaults": "query($m: Int! = 200) { " + NESTED % ("$m", "$m") + " }",
    "default pages": "{ feeds { nodes { articles { nodes { feed { articles { nodes { html"
    + " }" * 8,
    "pages in a fragment": "{ ...F } fragment F on Query { " + NESTED % (200, 200) + " }",
    "pages in an inline fragment": "{ ... on Query { " + NESTED % (200, 200) + " } }",
    "aliases": "{ " + aliased("me { id }", 250) + " }",
    "aliased counts": "{ articles { " + aliased("totalCount", 120) + " } }",
    "aliased exports": "{ " + aliased("opml", 6) + " }",
    "depth": circling(4),
    "doubling fragments": "{ ...F0 } " + doubling(40),
    "unused doubling fragments": "{ __typename } " + doubling(40),
    "tokens": "{ " + "__typename " * 6000 + " }",
    "aliased logins": "mutation { " + aliased(LOGIN, 2) + " }",
    "logins in fragments": f"mutation {{ {LOGIN} ...F }} fragment F on Mutation {{ b: {LOGIN} }}",
    "login beside a password change": f"""mutation {{ {LOGIN}
        ... {{ changePassword(current: "a", new: "b") }} }}""",
}


@pytest.fixture(scope="module")
def loom(templates, tmp_path_factory):
    with lasting_loom("sqlite", templates, tmp_path_factory) as (loom, _):
        yield loom


@pytest.fixture(scope="module")
def reader(loom):
    return loom.user("reader@example.com")


@pytest.mark.parametrize("name", SCREENS)
def test_ordinary_screen_fits_in_half_the_budget(send, reader, monkeypatch, name):
    monkeypatch.setattr(cost, "BUDGET", cost.BUDGET // 2)
    assert code_of(send(SCREENS[name], token=reader.token)) is None


@pytest.mark.parametrize("name", TOO_MUCH)
def test_costly_document_is_refused_before_anything_runs(send, recording_sql, name):
    with recording_sql() as statements:
        response = send(TOO_MUCH[name], {"n": 200})
    assert code_of(response) == "TOO_COMPLEX"
    assert "data" not in response.json
    assert statements == []


def test_repeated_document_is_priced_by_its_new_variables(send, reader):
    query = TOO_MUCH["pages in variables"]
    codes = [code_of(send(query, {"n": n}, token=reader.token)) for n in (5, 200, 200.0, 5)]
    assert codes == [None, "TOO_COMPLEX", "TOO_COMPLEX", None]


def test_invalid_document_stays_invalid_when_repeated(send):
    assert [code_of(send("{ __typename typo }")) for _ in range(2)] == ["BAD_INPUT"] * 2


def test_depth_up_to_the_limit_is_allowed(send, reader):
    assert code_of(send(circling(3), token=reader.token)) is None


def test_introspection_cannot_circle(send):
    query = "{ __schema { types { " + "fields { type { " * 4 + "name" + " } }" * 4 + " } } }"
    response = send(query)
    assert "data" not in response.json
    assert "introspection depth" in response.text


def test_every_paged_field_multiplies_its_cost():
    def price(name, first):
        [operation] = parse(f"{{ {name}(first: {first}) {{ a b c }} }}").definitions
        return cost._Meter({}, {}).selections(operation.selection_set, cost.Place.ROOT).each

    paged = {
        name
        for kind in schema._schema.type_map.values()
        for name, field in getattr(kind, "fields", {}).items()
        if "first" in getattr(field, "args", ()) and hasattr(get_named_type(field.type), "fields")
    }
    assert {"feeds", "articles", "syncLogs"} < paged
    assert [name for name in paged if price(name, 200) < 50 * price(name, 2)] == []


def test_every_field_that_takes_a_password_is_counted():
    fields = schema._schema.mutation_type.fields
    taking = {name for name in fields if fields[name].args.keys() & {"password", "current"}}
    assert taking == cost.TAKES_PASSWORD


def test_only_a_user_may_send_a_very_long_document(send, reader):
    query = "{ __typename }".ljust(100_001)
    assert code_of(send(query)) == "UNAUTHENTICATED"
    assert code_of(send(query, token=reader.token)) is None


@pytest.mark.parametrize(
    "query", ["{ a " * 1500 + "}" * 1500, "{ me {" + " id" * 4000 + " } }"], ids=["deep", "wide"]
)
def test_document_that_is_too_much_to_validate_is_refused(send, query):
    assert code_of(send(query)) in ("TOO_COMPLEX", "BAD_INPUT")
