import pytest
from graphql import (
    get_introspection_query,
    get_named_type,
    get_nullable_type,
    is_leaf_type,
    is_list_type,
    is_object_type,
    parse,
)

from api.graphql import cost
from api.graphql.schema import schema
from tests.api.replies import code_of
from tests.support.lasting import lasting_loom
from tests.support.loom import PASSWORD

SCHEMA = schema._schema
FIELDS = {
    f"{kind.name}.{name}": field
    for kind in SCHEMA.type_map.values()
    if is_object_type(kind) and not kind.name.startswith("__")
    for name, field in kind.fields.items()
}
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
    "doubling fragments on no type": "{ ...F0 } " + doubling(40, on="Typo", leaf="typo"),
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


def total(query):
    [operation] = parse(query).definitions
    root = SCHEMA.get_root_type(operation.operation)
    found = cost._Meter(SCHEMA, {}, {}).selections(operation.selection_set, root)
    return found.each + found.flat


@pytest.mark.parametrize(
    ("query", "price"),
    [
        ("{ articles { nodes { id html } } }", 250 + 1 + 20 * 12),
        ("{ feeds(first: 3) { totalCount } }", 250 + 500 + 1 + 3),
        ("{ feed(id: 1) { syncLogs(first: 7) { status } } }", 2 * 250 + 2 + 7),
        ("{ changes { articles { id } } }", 2 * 250 + 1 + 250 * 2),
        ("{ changes(first: 999) { ... on Changes { cursor } } }", 250 + 1 + 500),
        ("{ folders { name } }", 250 + 1 + 100),
        ("{ __schema { types { name } } }", 250 + 1 + 50 * 2),
        ("mutation { markArticles(ids: [1, 2, 3]) { id } }", 250 + 1 + 3),
        ("mutation { markArticles(ids: 900) { id } }", 250 + 1 + 1),
    ],
)
def test_price(query, price):
    assert total(query) == price


def test_every_list_of_objects_has_a_stated_length_or_a_first():
    lists = {
        name: ("first" in field.args, cost.price_of(field).length, cost.price_of(field).length_of)
        for name, field in FIELDS.items()
        if is_list_type(get_nullable_type(field.type))
        and not is_leaf_type(get_named_type(field.type))  # which has no fields to multiply
    }
    assert {"Feed.syncLogs", "ArticleConnection.nodes", "Query.folders"} < lists.keys()
    assert [name for name, bounds in lists.items() if not any(bounds)] == []


def test_every_page_has_a_first_with_a_default():
    for name, field in FIELDS.items():
        if "first" in field.args or get_named_type(field.type).name.endswith("Connection"):
            assert 1 <= field.args["first"].default_value <= cost.price_of(field).longest, name


ASK_A_PROVIDER = {f"Mutation.{name}Oidc" for name in ("start", "loginWith", "link")}


def test_every_field_that_takes_a_password_or_asks_a_provider_is_counted():
    for name, field in FIELDS.items():
        takes_one = bool(field.args.keys() & {"password", "current"}) or name in ASK_A_PROVIDER
        assert cost.price_of(field).takes_password == takes_one, name


@pytest.mark.parametrize(
    "query",
    [
        "{ typo(first: 200) { nodes { html } } }",
        "{ me { id { deeper } } }",
        "{ ... on Typo { id } ... on ArticleFilter { ids } ... on Plan { a } }",
        "{ ...F ...Missing } fragment F on Typo { id ...F }",
        '{ feeds(first: "many") { totalCount } }',
    ],
)
def test_what_the_schema_lacks_reaches_validation(send, query):
    assert code_of(send(query)) == "BAD_INPUT"


def test_only_a_user_may_send_a_very_long_document(send, reader):
    query = "{ __typename }".ljust(100_001)
    assert code_of(send(query)) == "UNAUTHENTICATED"
    assert code_of(send(query, token=reader.token)) is None


@pytest.mark.parametrize(
    "query", ["{ a " * 1500 + "}" * 1500, "{ me {" + " id" * 4000 + " } }"], ids=["deep", "wide"]
)
def test_document_that_is_too_much_to_validate_is_refused(send, query):
    assert code_of(send(query)) in ("TOO_COMPLEX", "BAD_INPUT")
