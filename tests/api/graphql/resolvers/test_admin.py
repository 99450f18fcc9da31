from tests.support.loom import PASSWORD
from tests.support.origin import rss

UPDATE = """mutation($id: ID!, $plan: Plan, $isAdmin: Boolean) {
    updateUser(id: $id, plan: $plan, isAdmin: $isAdmin) { plan isAdmin } }"""
DELETE = "mutation($id: ID!) { deleteUser(id: $id) }"
EVENTS = """query($type: String) {
    events(type: $type, first: 200) { totalCount nodes { type userId detail } } }"""


def test_admin_sees_users_and_their_counts_but_not_their_tokens(loom, admin, reader, origin):
    reader.add(origin.put("/feed", rss("One", "Two")))
    loom.work()
    assert admin("{ users { nodes { email plan unreadCount tokens { name } } } }")["nodes"] == [
        {
            "email": "admin@example.com",
            "plan": "PRO",
            "unreadCount": 0,
            "tokens": [{"name": "Tests"}],
        },
        {"email": "reader@example.com", "plan": "FREE", "unreadCount": 2, "tokens": []},
    ]


def test_user_is_changed_only_in_what_is_given_and_at_once(admin, reader):
    assert admin(UPDATE, id=reader.id, isAdmin=True) == {"plan": "FREE", "isAdmin": True}
    assert admin(UPDATE, id=reader.id, plan="PRO") == {"plan": "PRO", "isAdmin": True}
    assert reader(UPDATE, id=admin.id, isAdmin=False) == {"plan": "PRO", "isAdmin": False}
    assert admin.error("{ users { totalCount } }").code == "FORBIDDEN"
    assert reader(DELETE, id=admin.id) is True
    assert admin.error("{ me { id } }").code == "UNAUTHENTICATED"
    for query in (UPDATE, DELETE):
        assert reader.error(query, id=admin.id).code == "NOT_FOUND"


def test_last_admin_stays(admin, reader):
    leave = f'mutation {{ deleteAccount(password: "{PASSWORD}") }}'
    for error in (
        admin.error(UPDATE, id=admin.id, isAdmin=False),
        admin.error(DELETE, id=admin.id),
        admin.error(leave),
    ):
        assert (error.code, "last admin" in error.message) == ("CONFLICT", True)
    assert admin(UPDATE, id=admin.id, plan="FREE") == {"plan": "FREE", "isAdmin": True}
    admin(UPDATE, id=reader.id, isAdmin=True)
    assert admin(leave) is True


def test_events_tell_who_did_what_without_secrets(loom, admin, reader):
    url = "https://name:secret@example.com/secret?key=secret"
    reader(f'mutation {{ login(email: "reader@example.com", password: "{PASSWORD}") {{ token }} }}')
    reader.add(url)
    reader(f'mutation {{ changePassword(current: "{PASSWORD}", new: "a secret password") }}')
    [source] = admin("{ sources { nodes { id url } } }")["nodes"]
    assert source["url"] == "https://example.com/secret"
    admin("mutation($id: ID!) { resetSource(id: $id) { id } }", id=source["id"])
    admin.configure(pruneDays=7)
    admin('mutation { blockDomain(domain: "example.net") { domain } }')
    admin('mutation { unblockDomain(domain: "example.net") }')
    admin(UPDATE, id=reader.id, plan="PRO")
    admin(DELETE, id=reader.id)
    events = admin(EVENTS)["nodes"]
    assert [(event["type"], int(event["userId"])) for event in reversed(events)] == [
        ("user_registered", admin.id),
        ("user_registered", reader.id),
        ("user_login", reader.id),
        ("feed_added", reader.id),
        ("password_changed", reader.id),
        ("source_reset", admin.id),
        ("settings_updated", admin.id),
        ("domain_blocked", admin.id),
        ("domain_unblocked", admin.id),
        ("user_updated", admin.id),
        ("user_deleted", admin.id),
    ]
    assert "secret" not in repr(events)
    assert admin(EVENTS, type="feed_added") == {"totalCount": 1, "nodes": [events[-4]]}
    assert admin(EVENTS, type="\x00\ud800") == {"totalCount": 0, "nodes": []}


def test_global_settings_keep_to_their_bounds(admin):
    update = """mutation($i: GlobalSettingsInput!) { updateGlobalSettings(input: $i) {
        fetchIntervalMinutes pruneDays keepPerFeed brokenRetryHours allowRegistration } }"""
    for field, value in [
        ("fetchIntervalMinutes", 4),
        ("fetchIntervalMinutes", 1441),
        ("pruneDays", 366),
        ("keepPerFeed", -1),
        ("brokenRetryHours", -1),
    ]:
        error = admin.error(update, i={"allowRegistration": True, field: value})
        assert (error.code, error.field) == ("BAD_INPUT", field)
    assert admin(update, i={"pruneDays": 0, "keepPerFeed": None}) == {
        "fetchIntervalMinutes": 30,
        "pruneDays": 0,
        "keepPerFeed": 10,
        "brokenRetryHours": 24,
        "allowRegistration": False,
    }


def test_users_are_searched_by_address(admin, reader):
    query = "query($s: String) { users(search: $s) { totalCount nodes { email } } }"
    assert admin(query, s=" READ") == {"totalCount": 1, "nodes": [{"email": "reader@example.com"}]}
    assert admin(query, s="%") == {"totalCount": 0, "nodes": []}
