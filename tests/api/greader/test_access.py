from dataclasses import replace

import pytest
from alembic.operations import Operations
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import update

from api import greader
from api.greader import access
from models.accounts import tokens
from models.database import migration, tables
from tests.api.greader.protocol import EMAIL, App
from tests.support.loom import PASSWORD

one_database = pytest.mark.parametrize("kind", ["sqlite"])


def is_turned_away(reply):
    seen = reply.status_code, reply.mimetype, reply.headers.get("Google-Bad-Token")
    return seen == (401, "text/plain", "true")


@one_database
@pytest.mark.parametrize("prefix", ["", "/api/greader.php"])
def test_app_signs_in_under_either_address(loom, reader, prefix):
    app = App(loom, prefix)
    assert app.log_in(" Reader@Example.com").mimetype == "text/plain"
    assert app.json("user-info")["userEmail"] == EMAIL
    assert len(app.get("token").text) == 57
    by_query = {"Email": EMAIL, "Passwd": PASSWORD}
    assert app.token in app.send("GET", "/accounts/ClientLogin", query_string=by_query).text


def test_signing_in_again_makes_no_new_token(loom, reader, app):
    before = [token.id for token in tokens.of_user(loom.db, reader.id)]
    for _ in range(3):
        loom.clock.advance(days=1)
        second = App(loom)
        second.log_in()
        assert second.token == app.token
    assert [token.id for token in tokens.of_user(loom.db, reader.id)] == before
    assert app.get("user-info").status_code == 200


def test_revoked_token_does_not_come_back(loom, reader, app):
    [token] = [one for one in tokens.of_user(loom.db, reader.id) if one.name == "Reader apps"]
    reader("mutation($id: ID!) { revokeToken(id: $id) }", id=token.id)
    assert is_turned_away(app.get("user-info"))
    again = App(loom)
    again.log_in()
    assert again.get("user-info").status_code == 200
    assert is_turned_away(app.get("user-info"))


@pytest.mark.parametrize("is_from_before", [False, True])
def test_an_admins_app_token_reaches_neither_the_account_nor_the_server(
    loom, admin, is_from_before
):
    app = App(loom)
    app.log_in("admin@example.com")
    if is_from_before:
        scripts = ScriptDirectory.from_config(migration.alembic_config())
        [step] = (one for one in scripts.walk_revisions() if "app_tokens_write" in one.path)
        with loom.db.write() as tx:
            tx.run(update(tables.tokens).values(scope="ADMIN"))
            with Operations.context(MigrationContext.configure(tx.connection)):
                step.module.upgrade()
    assert admin("{ me { tokens { scope } } }")["tokens"] == [
        {"scope": "ADMIN"},
        {"scope": "WRITE"},
    ]
    for query in (
        'mutation { createUser(email: "a@b.test", password: "12345678", isAdmin: true) { id } }',
        'mutation { createToken(name: "More") { secret } }',
    ):
        assert loom.client(app.token).error(query).code == "FORBIDDEN"
    as_bearer, as_cookie = loom.app.test_client(), loom.app.test_client()
    as_bearer.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {app.token}"
    as_cookie.set_cookie("feedloom_session", app.token)
    for client in (as_bearer, as_cookie):
        replies = (client.get("/archive"), client.put("/import"), client.get("/metrics"))
        assert [reply.status_code for reply in replies] == [403] * 3
    again = App(loom)
    again.log_in("admin@example.com", password=app.token)
    assert again.token == app.token


def test_changing_the_password_signs_apps_out(reader, app):
    change = "mutation($old: String!, $new: String!) { changePassword(current: $old, new: $new) }"
    reader(change, old=PASSWORD, new="a & b = c + d%")
    assert is_turned_away(app.get("user-info"))
    assert is_turned_away(app.log_in())
    app.log_in(password="a & b = c + d%")
    assert app.get("user-info").status_code == 200


@one_database
def test_api_token_stands_in_for_its_owners_password(loom, reader, other):
    app = App(loom)
    assert is_turned_away(app.log_in(password=other.token))
    app.log_in(password=reader.token)
    assert app.json("user-info")["userId"] == str(reader.id)
    assert len(tokens.of_user(loom.db, reader.id)) == 1


def test_wrong_sign_ins_are_refused_and_then_throttled(loom, reader):
    loom.configure(rate_limits=True)
    app = App(loom)
    assert is_turned_away(app.log_in("nobody\0@example.com"))
    assert app.log_in(password="").text == "Passwd is missing."
    for _ in range(5):
        assert is_turned_away(app.log_in(password="wrong\0"))
    assert app.log_in().status_code == 429
    loom.clock.advance(minutes=6)
    assert app.log_in().status_code == 200


@one_database
def test_every_route_needs_the_header_and_ignores_the_cookie(loom, reader):
    browser = loom.app.test_client()
    browser.set_cookie("feedloom_session", reader.token)
    assert browser.post("/graphql", json={"query": "{ me { email } }"}).json["data"]["me"]
    for route in [*greader.READS, *greader.WRITES, *greader.STREAMS]:
        path = f"/reader/{route}"
        for header in ("", "GoogleLogin auth=", "GoogleLogin auth=fl_wrong", "Basic é"):
            assert is_turned_away(browser.post(path, headers={"Authorization": header})), route


@one_database
def test_apps_have_a_limit_of_their_own(loom, reader, app, monkeypatch):
    monkeypatch.setattr(access, "REQUESTS", replace(access.REQUESTS, hits=2))
    loom.configure(rate_limits=True)
    assert [app.get("token").status_code for _ in range(2)] == [200, 200]
    reply = app.get("token")
    assert (reply.status_code, reply.mimetype) == (429, "text/plain")
    assert reply.headers["Retry-After"] == "600"
    assert reader("{ me { email } }") == {"email": EMAIL}
    loom.clock.advance(minutes=10)
    assert app.get("token").status_code == 200


@one_database
def test_wrong_requests_are_answered_in_plain_text(app):
    replies = [
        (app.send("GET", ""), 200),
        (app.send("GET", "/"), 200),
        (app.get("friend/list"), 404),
        (app.get("edit-tag"), 405),
        (app.post("edit-tag", "i=" + "1" * 6 * 2**20), 413),
    ]
    for reply, status in replies:
        assert (reply.status_code, reply.mimetype) == (status, "text/plain")


@one_database
def test_multipart_form_is_told_which_limit_it_has_passed(app):
    def post(ids):
        form = {"data": {"i": ids}, "content_type": "multipart/form-data"}
        return app.send("POST", "/reader/api/0/stream/items/contents", **form)

    many, large = post(["1"] * 10_200), post(["1" * 6_000_000])
    assert (many.status_code, "given 10,000 times" in many.text) == (400, True)
    assert (large.status_code, "5,242,880 bytes" in large.text) == (413, True)
