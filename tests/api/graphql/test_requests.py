"""Queries over GET, and persisted ones."""

import hashlib
import json

import pytest

from api.credentials import COOKIE
from models.accounts import persisted_queries
from tests.api.replies import code_of, fault_of

ME = "{ me { email } }"
one_database = pytest.mark.parametrize("kind", ["sqlite"])


@pytest.fixture
def get(loom):
    def get(user, **given):
        texts = {name: v if isinstance(v, str) else json.dumps(v) for name, v in given.items()}
        headers = {"Authorization": f"Bearer {user.token}"}
        return loom.app.test_client().get("/graphql", query_string=texts, headers=headers)

    return get


def by_hash(query):
    sha256 = hashlib.sha256(query.encode()).hexdigest()
    return {"persistedQuery": {"version": 1, "sha256Hash": sha256}}


@one_database
def test_query_runs_over_get(get, reader):
    query = "query A { me { id } } query B($n: Int!) { feeds(first: $n) { totalCount } }"
    response = get(reader, query=query, variables={"n": 1}, operationName="B")
    assert response.json == {"data": {"feeds": {"totalCount": 0}}}
    assert response.headers["Cache-Control"] == "no-store"


@one_database
def test_cookie_counts_for_nothing_over_get(loom, reader):
    browser = loom.app.test_client()
    browser.set_cookie(COOKIE, reader.token)
    assert code_of(browser.post("/graphql", json={"query": ME})) is None
    assert code_of(browser.get("/graphql", query_string={"query": ME})) == "UNAUTHENTICATED"


@one_database
def test_malformed_parameter_is_named(get, reader):
    for field, value in [
        ("variables", "{"),
        ("variables", "[]"),
        ("extensions", "7"),
        ("extensions", {"persistedQuery": {"version": 2, "sha256Hash": "0" * 64}}),
        ("extensions", {"persistedQuery": {"version": 1, "sha256Hash": "\0"}}),
        ("extensions", by_hash("another query")),
    ]:
        assert fault_of(get(reader, query=ME, **{field: value})) == (400, "BAD_INPUT", field)


def test_query_is_persisted_for_its_user_and_for_every_process(loom, get, reader, other):
    unknown = get(reader, extensions=by_hash(ME))
    assert fault_of(unknown) == (200, "PERSISTED_QUERY_NOT_FOUND", None)
    assert unknown.json["errors"][0]["message"] == "PersistedQueryNotFound"
    answer = {"data": {"me": {"email": "reader@example.com"}}}
    assert get(reader, query=ME, extensions=by_hash(ME)).json == answer
    loom.configure()
    assert get(reader, extensions=by_hash(ME)).json == answer
    assert code_of(get(other, extensions=by_hash(ME))) == "PERSISTED_QUERY_NOT_FOUND"


def test_oldest_and_overlong_queries_are_not_kept(clock, get, reader, monkeypatch):
    monkeypatch.setattr(persisted_queries, "MOST_FOR_A_USER", 2)
    queries = [ME + " " * n for n in (0, 1, 2, persisted_queries.LONGEST)]
    for query in queries:
        clock.advance(seconds=1)
        assert code_of(get(reader, query=query, extensions=by_hash(query))) is None
    is_kept = [code_of(get(reader, extensions=by_hash(query))) is None for query in queries]
    assert is_kept == [False, True, True, False]
