"""Every field of Query and Mutation, found in the schema itself, called by the wrong people.

A new field fails here until it is put in one of the groups below.
"""

import json
from types import SimpleNamespace

import pytest
from graphql import (
    get_named_type,
    get_nullable_type,
    is_input_object_type,
    is_leaf_type,
    is_list_type,
    is_required_argument,
)

from api.graphql.cost import price_of
from api.graphql.schema import schema
from models.accounts import tokens
from models.database.tables.accounts import TokenScope
from tests.api.replies import code_of
from tests.support import databases
from tests.support.lasting import lasting_loom
from tests.support.origin import item, rss

PUBLIC = {"server", "login", "register", "startOidc", "loginWithOidc"}
ADMINS = {
    *("globalSettings", "blockedDomains", "fetcherStats", "sources", "users", "events"),
    *("updateGlobalSettings", "blockPreview", "blockDomain", "unblockDomain"),
    *("resetSource", "updateUser", "deleteUser", "createUser", "setUserPassword"),
}
# They take an ADMIN token, of any user.
ACCOUNT = {
    "changePassword",
    "createToken",
    "revokeToken",
    "deleteAccount",
    "linkOidc",
    "unlinkOidc",
}
# For each, what its arguments of type ID refer to.
USERS = {
    **dict.fromkeys(["feed", "updateFeed", "removeFeed", "resetFeed"], "feed"),
    **dict.fromkeys(["article", "articles", "markArticles", "markAllRead"], "article"),
    **dict.fromkeys(["updateFeeds", "removeFeeds"], "feed"),
    "markAllReadWithIds": "article",
    **dict.fromkeys(["me", "feeds", "folders", "opml", "latestSummary", "changes", "webhooks"]),
    **dict.fromkeys(["addFeed", "importOpml", "renameFolder", "removeFolder", "refresh"]),
    **dict.fromkeys(["logout", "changePassword", "createToken", "deleteAccount"]),
    **dict.fromkeys(["generateSummary", "summaries", "addWebhook"]),
    **dict.fromkeys(["fetchFullText", "fetchPictures", "setPlayed", "removeSavedPage"], "article"),
    **dict.fromkeys(["tags", "renameTag", "removeTag"]),
    **dict.fromkeys(["tagArticles", "addNote"], "article"),
    **dict.fromkeys(["notes", "recentlyRead"]),
    **dict.fromkeys(["updateNote", "removeNote"], "note"),
    **dict.fromkeys(["views", "createView", "updateAccount", "node", "query"]),
    **dict.fromkeys(["view", "updateView", "removeView", "applyView", "publishView"], "view"),
    **dict.fromkeys(["linkOidc", "unlinkOidc"]),
    "discover": None,
    "savePage": None,
    "addMailFeed": None,
    **dict.fromkeys(
        ["summaryOfView", "summarySchedules", "addSummarySchedule", "topicPreferences"]
    ),
    "summary": "summary",
    "removeSummarySchedule": "schedule",
    "addTopicPreference": "article",
    "removeTopicPreference": "preference",
    "discovery": "discovery",
    "revokeToken": "token",
    **dict.fromkeys(["updateWebhook", "testWebhook", "removeWebhook", "sendArticle"], "webhook"),
}
ROOTS = {"query": schema._schema.query_type, "mutation": schema._schema.mutation_type}
FIELDS = {name: (kind, field) for kind in ROOTS for name, field in ROOTS[kind].fields.items()}
PRIVATE = "private"  # is in all of the owner's texts
OWNERS_VIEW = """{ me { email plan isAdmin tokens { id } } webhooks { id } latestSummary { id }
    views { name query publicUrl } summarySchedules { id } topicPreferences { id }
    feeds { nodes { url title folders paused intervalMinutes status activity } }
    articles { nodes { id read starred tags notes { text } } } }"""


def selection(kind, depth=3):
    """Every field, as far down as the cost limit leaves room."""
    if get_named_type(kind) is ROOTS["query"]:  # its fields are each called by themselves
        return " { me { email } }"
    fields = getattr(get_named_type(kind), "fields", {})
    parts = [
        name + '(query: "text")' * (name == "matches") + selection(field.type, depth - 1)
        for name, field in fields.items()
        if name != "edges" and (depth > 1 or is_leaf_type(get_named_type(field.type)))
    ]
    if "nodeId" in fields and len(fields) == 1:
        parts.append("... on Article { title }")
    return f" {{ {' '.join(parts)} }}" if parts else ""


def call(root, known):
    """The document and variables for a field. `known` has values by argument name."""

    def value(name, kind):
        kind = get_nullable_type(kind)
        if is_list_type(kind):
            return [value(name, kind.of_type)]
        if is_input_object_type(kind):
            return values(kind.fields)
        return known.get(name, {"Int": 1, "Boolean": True, "ID": "1"}.get(kind.name, "example.org"))

    def values(arguments):
        return {
            name: value(name, argument.type)
            for name, argument in arguments.items()
            if name in known or is_required_argument(argument)
        }

    operation, field = FIELDS[root]
    variables = values(field.args)
    declared = " ".join(f"${name}: {field.args[name].type}" for name in variables)
    passed = " ".join(f"{name}: ${name}" for name in variables)
    head = f"{operation}({declared}) {{ {root}({passed})" if variables else f"{operation} {{ {root}"
    return f"{head}{selection(field.type)} }}", variables


@pytest.fixture(scope="module", params=databases.KINDS)
def world(request, templates, tmp_path_factory):
    with lasting_loom(request.param, templates, tmp_path_factory) as (loom, origin):
        # The worker never runs again, so nothing is sent to the model or the webhook.
        loom.configure(llm_url=origin.url)
        owner = loom.user(f"{PRIVATE}@example.com")
        cursor = owner("{ changes { cursor } }")["cursor"]
        body = rss(
            item(f"{PRIVATE} title", text=f"{PRIVATE} text"), f"{PRIVATE} seen", title=PRIVATE
        )
        ids = {"feed": owner.add(origin.put(f"/{PRIVATE}", body), folders=[PRIVATE])}
        search = f'mutation {{ discover(url: "{origin.url}/{PRIVATE}") {{ id }} }}'
        ids["discovery"] = owner(search)["id"]
        loom.work()
        ids["summary"] = owner("mutation { generateSummary(withModel: false) { id } }")["id"]
        loom.work()
        [ids["article"]] = owner.ids(f"{PRIVATE} title")
        ids["schedule"] = owner.schedule(instructions=PRIVATE)
        ids["preference"] = owner.prefer([ids["article"]])
        owner.tag([ids["article"]], add=[PRIVATE])
        owner.mark(owner.ids(f"{PRIVATE} seen"), read=True)
        ids["note"] = owner.note(ids["article"], text=PRIVATE)["id"]
        ids["view"] = owner.view(PRIVATE, name=PRIVATE, markRead=True)
        ids["token"] = owner("{ me { tokens { id } } }")["tokens"][0]["id"]
        hook = f'mutation {{ addWebhook(url: "{origin.url}/{PRIVATE}") {{ webhook {{ id }} }} }}'
        ids["webhook"] = owner(hook)["webhook"]["id"]
        loom.configure(mail_url=f"imaps://a:b@{origin.url[7:]}", mail_address="n@example.com")
        yield SimpleNamespace(
            loom=loom, owner=owner, ids=ids, cursor=cursor, url=f"{origin.url}/own"
        )


@pytest.fixture
def loom(world):
    return world.loom


def aimed(world, name):
    """A call that names as much of the owner's as it can."""
    target = world.ids.get(USERS.get(name), world.owner.id)
    known = {
        "nodeId": world.owner("{ articles { nodes { nodeId } } }")["nodes"][0]["nodeId"],
        "id": target,
        "articleId": target,
        "ids": target,
        "articleIds": target,
        "time": "07:00",
        "timeZone": "UTC",
        "feedIds": world.ids["feed"],
        "url": world.url,
        "text": "A remark",
    }
    known |= {"read": name == "markArticles", "paused": True, "filter": None, "first": 5}
    if name == "feeds":
        known["ids"] = world.ids["feed"]
    if name == "changes":
        known["after"] = world.cursor
    if name.endswith("Folder"):
        known["name"] = PRIVATE
    return call(name, known)


def test_every_field_is_in_one_group():
    assert sorted([*PUBLIC, *ADMINS, *USERS]) == sorted(FIELDS)
    assert {name for name in FIELDS if "Admins only" in FIELDS[name][1].description} == ADMINS


def test_stranger_is_refused(world, send):
    codes = {name: code_of(send(*aimed(world, name))) for name in FIELDS.keys() - PUBLIC}
    assert codes == dict.fromkeys(codes, "UNAUTHENTICATED")


def test_user_is_refused_what_is_for_admins(world, send):
    codes = {name: code_of(send(*aimed(world, name), token=world.owner.token)) for name in ADMINS}
    assert codes == dict.fromkeys(ADMINS, "FORBIDDEN")


@pytest.mark.parametrize("scope", [TokenScope.READ, TokenScope.WRITE])
def test_token_is_refused_all_beyond_its_scope_and_nothing_else(world, send, scope):
    holder = world.loom.user(f"{scope}@example.com", is_admin=True)
    secret = tokens.create(world.loom.db, holder.id, "Scoped", scope)[0]
    refused = set()
    for name in sorted(FIELDS, key=lambda name: name == "logout"):
        for error in send(*aimed(world, name), token=secret).json.get("errors", []):
            if error["message"].endswith(f"yours is {scope}.") and error["path"] == [name]:
                refused.add(name)
    mutations = ROOTS["mutation"].fields.keys() - PUBLIC - {"logout"}
    assert refused == ADMINS | ACCOUNT | (mutations if scope is TokenScope.READ else set())
    with_password = {name for name in FIELDS if price_of(FIELDS[name][1]).takes_password}
    assert with_password - PUBLIC <= refused


def test_aimed_queries_show_the_owner_their_own(world, send):
    """Or the next test would prove nothing."""
    for name in ROOTS["query"].fields.keys() & USERS.keys():
        response = send(*aimed(world, name), token=world.owner.token)
        assert (code_of(response), PRIVATE in response.text) == (None, True), name


def test_nobody_else_sees_or_changes_what_is_the_owners(world, send):
    before = send(OWNERS_VIEW, token=world.owner.token).json
    assert "errors" not in before
    # Being an admin gives no more sight of others' reading, so this covers any other user.
    intruder = world.loom.user("intruder@example.com", is_admin=True)
    assert intruder("{ latestSummary { id } }") is None
    for name in sorted(FIELDS.keys() - ADMINS, key=lambda name: (name == "logout", name)):
        response = send(*aimed(world, name), token=intruder.token)
        assert PRIVATE not in json.dumps(response.json), name
        assert all("path" in error for error in response.json.get("errors", [])), response.text
        assert code_of(response) != "INTERNAL", name
        assert code_of(response) != "UNAUTHENTICATED" or name == "login", name
        assert send(OWNERS_VIEW, token=world.owner.token).json == before, name
        if USERS.get(name) and "AllRead" not in name and name != "articles":
            assert code_of(response) == "NOT_FOUND" or not response.json["data"][name], name
