import gzip
import html
import json
import re

import pytest
from graphql import parse, validate

from api.graphql.schema import schema
from tests.api.replies import code_of, fault_of
from tests.support.lasting import lasting_loom

GRAPHQL_JSON = "application/graphql-response+json"
SINCE = "query($t: DateTime) { articles(filter: {since: $t}) { totalCount } }"
FIRST = "query($n: Int!) { feeds(first: $n) { totalCount } }"


@pytest.fixture(scope="module")
def loom(templates, tmp_path_factory):
    with lasting_loom("sqlite", templates, tmp_path_factory) as (loom, _):
        yield loom


@pytest.fixture(scope="module")
def reader(loom):
    return loom.user("reader@example.com")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"", "body"),
        (b'{"query": ', "body"),
        (b'{"query": "\xff"}', "body"),
        (b"null", "body"),
        (b"7", "body"),
        pytest.param(b"7" * 5000, "body", id="long number"),
        pytest.param(b"[" * 100_000, "body", id="deep list"),
        (b'[{"query": "{ __typename }"}]', "body"),
        (b"{}", "query"),
        (b'{"query": ""}', "query"),
        (b'{"query": 7}', "query"),
        (b'{"query": "{ __typename }", "variables": []}', "variables"),
        (b'{"query": "{ __typename }", "operationName": 7}', "operationName"),
    ],
)
def test_malformed_request_is_a_400_that_names_the_field(loom, body, field):
    response = loom.app.test_client().post("/graphql", data=body, content_type="application/json")
    assert fault_of(response) == (400, "BAD_INPUT", field)
    assert response.json["errors"][0]["message"].startswith(field)


def test_refusals_keep_to_http(loom):
    client = loom.app.test_client()
    malformed = client.post("/graphql", json=[], headers={"Accept": GRAPHQL_JSON})
    assert (malformed.status_code, malformed.mimetype) == (400, GRAPHQL_JSON)
    assert client.get("/metrics").headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("query", "variables", "field", "words"),
    [
        ("{ me {", None, "query", "Syntax Error"),
        (" ", None, "query", "Syntax Error"),
        ('{ feed(id: "\ud800") { id } }', None, "query", "Syntax Error"),
        ("{ me { emial } }", None, "query", "Did you mean 'email'"),
        ("query A { __typename } query B { __typename }", None, "operationName", "must name"),
        ("fragment F on Query { __typename }", None, "operationName", "must name"),
        ("subscription { __typename }", None, "query", "a query or a mutation"),
        ("{ ...Missing }", None, "query", "Missing"),
        ("{ ...A } fragment A on Query { ...A }", None, "query", "within itself"),
        ('{ articles(filter: {since: "soon"}) { totalCount } }', None, "query", "DateTime"),
        ("{ articles(filter: {since: 7}) { totalCount } }", None, "query", "DateTime"),
        ("{ feeds(first: 99999999999) { totalCount } }", None, "query", "Int"),
        pytest.param(
            f"{{ feeds(first: {'9' * 5000}) {{ totalCount }} }}", None, "query", "", id="9"
        ),
        (FIRST, None, "n", "$n"),
        (FIRST, {"n": "ten"}, "n", "$n"),
        (FIRST, {"n": float("inf")}, "n", "$n"),
        (FIRST, {"n": 10**400}, "n", "$n"),
        (SINCE, {"t": "soon"}, "t", "DateTime"),
        (SINCE, {"t": 7}, "t", "DateTime"),
        (SINCE, {"t": {}}, "t", "DateTime"),
        (SINCE, {"t": "\ud800"}, "t", "DateTime"),
    ],
)
def test_document_that_cannot_run_is_bad_input(send, reader, query, variables, field, words):
    plain = send(query, variables, token=reader.token)
    assert fault_of(plain) == (200, "BAD_INPUT", field)
    assert words in plain.json["errors"][0]["message"]
    assert "data" not in plain.json
    strict = send(query, variables, token=reader.token, headers={"Accept": GRAPHQL_JSON})
    assert (strict.status_code, strict.mimetype) == (400, GRAPHQL_JSON)


@pytest.mark.parametrize(
    "query",
    [
        "query($n: Int = 5) { summaries(first: $n) { id } }",
        "query($n: Boolean = true) { me @include(if: $n) { id } }",
        "query($n: Boolean = true) { me { id @include(if: $n) } }",
    ],
)
def test_null_for_a_variable_with_a_default_is_bad_input(send, reader, query):
    assert code_of(send(query, {"n": None}, token=reader.token)) == "BAD_INPUT"


def test_error_in_a_field_keeps_status_200_and_gives_its_path(send):
    response = send("{ __typename one: feed(id: 1) { id } }", headers={"Accept": GRAPHQL_JSON})
    assert fault_of(response) == (200, "UNAUTHENTICATED", None)
    assert response.json["data"] == {"__typename": "Query", "one": None}
    assert response.json["errors"][0]["path"] == ["one"]


def test_operation_name_picks_the_operation(loom):
    body = {"query": "query A { a: __typename } query B { b: __typename }", "operationName": "B"}
    assert loom.app.test_client().post("/graphql", json=body).json == {"data": {"b": "Query"}}


@pytest.mark.parametrize(
    "content_type", ["text/plain", "application/x-www-form-urlencoded", "multipart/form-data", None]
)
def test_what_a_form_can_send_is_refused(loom, content_type):
    body = json.dumps({"query": "{ __typename }"})
    response = loom.app.test_client().post("/graphql", data=body, content_type=content_type)
    assert fault_of(response) == (415, "BAD_INPUT", "request")


@pytest.mark.parametrize(("accept", "status"), [("*/*", 405), ("text/html", 200)])
def test_no_mutation_runs_over_get(loom, reader, accept, status):
    response = loom.app.test_client().get(
        "/graphql",
        query_string={"query": "mutation { logout }"},
        headers={"Accept": accept, "Authorization": f"Bearer {reader.token}"},
        buffered=True,
    )
    assert response.status_code == status
    assert reader("{ me { email } }") == {"email": "reader@example.com"}


def test_graphiql_opens_with_a_valid_example(loom):
    page = loom.app.test_client().get("/graphql", headers={"Accept": "text/html"}, buffered=True)
    example = parse(html.unescape(re.search(r'id="example">(.*?)</script>', page.text, re.S)[1]))
    assert validate(schema._schema, example) == []
    assert [one.name.value for one in example.definitions] == ["SignIn", "Follow", "Read", "Watch"]


def test_graphiql_needs_only_this_server(loom):
    client = loom.app.test_client()
    page = client.get("/graphql", buffered=True).text
    paths = re.findall(r'(?:src|stylesheet" href)="(.*?)"', page)
    assert [client.get(path, buffered=True).status_code for path in paths] == [200] * 6
    packed = client.get(paths[1], headers={"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == client.get(paths[1]).data
    assert client.get("/graphiql/update").status_code == 404
