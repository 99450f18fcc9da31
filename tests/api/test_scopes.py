"""Scopes and expiry. `graphql/test_guards.py` tries the scopes on every root field."""

from datetime import timedelta

import pytest

from api import greader
from models.accounts import tokens
from tests.api.greader.protocol import READ, App
from tests.support.origin import item, rss

CREATE = """mutation($scope: TokenScope, $until: DateTime) {
    createToken(name: "Script", scope: $scope, expiresAt: $until) {
    secret token { scope expiresAt } } }"""
one_database = pytest.mark.parametrize("kind", ["sqlite"])


def status_of(loom, path, secret):
    headers = {"Authorization": f"Bearer {secret}"}
    return loom.app.test_client().get(path, headers=headers).status_code


@one_database
def test_token_has_full_rights_for_good_by_default(loom, clock, admin):
    made = admin(CREATE)
    assert made["token"] == {"scope": "ADMIN", "expiresAt": None}
    clock.advance(days=5000)
    assert loom.client(made["secret"])("{ users { totalCount } }") == {"totalCount": 1}


@one_database
@pytest.mark.parametrize("scope", ["READ", "WRITE"])
def test_narrow_token_sees_neither_tokens_nor_metrics(loom, admin, scope):
    secret = admin(CREATE, scope=scope)["secret"]
    error = loom.client(secret).error("{ me { tokens { name } } }")
    assert error.message == f"This needs a token of the scope ADMIN; yours is {scope}."
    assert status_of(loom, "/metrics", secret) == 403
    assert status_of(loom, "/pictures/1/unknown", secret) == 404


@pytest.mark.parametrize("scope", ["READ", "WRITE"])
@one_database
def test_opml_with_secrets_takes_the_rights_of_the_archive(loom, reader, scope):
    reader.add("https://ada:hunter2@example.com/feed")
    script = loom.client(reader(CREATE, scope=scope)["secret"])
    assert script.error("{ opml(withSecrets: true) }").code == "FORBIDDEN"
    assert "hunter2" not in script("{ opml }")
    assert "hunter2" in reader("{ opml(withSecrets: true) }")


def test_read_token_learns_no_feeds_password(loom, reader, origin):
    body = rss(item("Tide", link="/tide", text='<img src="/tide.png">'))
    url = origin.put("/feed", body).replace("://", "://ada:hunter2@")
    feed_id = reader.add(url)
    search = reader("mutation($url: String!) { discover(url: $url) { id } }", url=url)["id"]
    loom.work()
    secret = reader(CREATE, scope="READ")["secret"]
    script, app = loom.client(secret), App(loom)
    app.log_in(password=secret)
    feed = "url siteUrl articles { nodes { guid link html } }"

    seen = [
        script(f"{{ feed(id: {feed_id}) {{ {feed} }} }}"),
        script(f"{{ discovery(id: {search}) {{ candidates {{ url }} }} }}"),
        app.get("subscription/list").json,
    ]

    for reply in map(str, seen):
        assert (url.replace("hunter2", "***") in reply, "hunter2" in reply) == (True, False)
    assert [len(script.feeds(search=text)) for text in ("ada:h", "127.0")] == [0, 1]
    assert [feed["url"] for feed in reader.feeds(search="ada:h")] == [url]


@one_database
def test_admin_scope_makes_nobody_an_admin(loom, reader):
    script = loom.client(reader(CREATE, scope="ADMIN")["secret"])
    assert script.error("{ users { totalCount } }").message == "Only admins can do this."


@one_database
def test_scope_holds_in_an_app_that_signs_in_with_the_token(loom, reader, origin):
    reader.add(origin.put("/feed", rss("Tide")))
    loom.work()
    app = App(loom)
    app.log_in(password=reader(CREATE, scope="READ")["secret"])
    assert app.titles() == ["Tide"]
    for route in greader.WRITES:
        refused = app.post(route.removeprefix("api/0/"), i=app.ids(), a=READ)
        assert (refused.status_code, "yours is READ" in refused.text) == (403, True), route
    assert reader.titles(read=False) == ["Tide"]

    app.log_in(password=reader(CREATE, scope="WRITE")["secret"])
    app.do("edit-tag", i=app.ids(), a=READ)
    assert reader.titles(read=False) == []


def test_token_ends_everywhere_when_it_expires(loom, clock, admin):
    until = (clock.now + timedelta(hours=1)).isoformat()
    made = admin(CREATE, until=until)
    assert made["token"]["expiresAt"] == until
    paths = ["/metrics", "/reader/api/0/user-info", "/pictures/1/unknown"]
    clock.advance(minutes=59)
    assert [status_of(loom, path, made["secret"]) for path in paths] == [200, 200, 404]
    clock.advance(minutes=1)
    assert [status_of(loom, path, made["secret"]) for path in paths] == [401, 401, 401]
    assert loom.client(made["secret"]).error("{ me { id } }").code == "UNAUTHENTICATED"
    assert admin("{ me { tokens { name } } }")["tokens"] == [{"name": "Tests"}]
    assert admin.error(CREATE, until=until).message == "expiresAt must be in the future."


@one_database
def test_expired_token_leaves_room_for_another(clock, reader, monkeypatch):
    monkeypatch.setattr(tokens, "MAX_OF_A_KIND", 2)
    reader(CREATE, until=(clock.now + timedelta(hours=1)).isoformat())
    assert reader.error(CREATE).code == "CONFLICT"
    clock.advance(hours=1)
    assert reader(CREATE)["secret"]
