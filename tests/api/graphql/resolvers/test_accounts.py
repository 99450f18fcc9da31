import pytest
from sqlalchemy import select

from models.database.tables import metadata
from models.workflows import pruning
from tests.api.replies import code_of
from tests.support.loom import PASSWORD, START
from tests.support.origin import rss

LOGIN = """mutation($email: String!, $password: String!) {
    login(email: $email, password: $password) { token user { email isAdmin plan } } }"""
REGISTER = LOGIN.replace("login", "register")
CHANGE = "mutation($old: String!, $new: String!) { changePassword(current: $old, new: $new) }"
CREATE = "mutation($name: String!) { createToken(name: $name) { secret token { id name } } }"
REVOKE = "mutation($id: ID!) { revokeToken(id: $id) }"
DELETE = "mutation($password: String!) { deleteAccount(password: $password) }"
ME = "{ me { email } }"
READER = "reader@example.com"


def signed_in(loom, email=READER, password=PASSWORD):
    return loom.client(loom.client()(LOGIN, email=email, password=password)["token"])


def test_registration_is_open_only_while_an_admin_allows_it(loom, admin):
    stranger = loom.client()
    assert stranger.error(REGISTER, email=READER, password=PASSWORD).code == "FORBIDDEN"
    admin.configure(allowRegistration=True)
    joined = stranger(REGISTER, email=" Reader@Example.COM ", password=PASSWORD)
    assert joined["user"] == {"email": READER, "isAdmin": False, "plan": "FREE"}
    assert loom.client(joined["token"])(ME) == {"email": READER}
    assert signed_in(loom, "READER@example.com")(ME) == {"email": READER}


def test_bad_registration_names_the_field(loom, admin):
    admin.configure(allowRegistration=True)
    for email, password, code, field in [
        ("ADMIN@example.com", PASSWORD, "CONFLICT", "email"),
        ("admin@example.com\x00", PASSWORD, "CONFLICT", "email"),
        ("", PASSWORD, "BAD_INPUT", "email"),
        ("reader", PASSWORD, "BAD_INPUT", "email"),
        ("a reader@example.com", PASSWORD, "BAD_INPUT", "email"),
        ("r" * 250 + "@example.com", PASSWORD, "BAD_INPUT", "email"),
        (READER, "7 chars", "BAD_INPUT", "password"),
        (READER, "p" * 1025, "BAD_INPUT", "password"),
    ]:
        error = loom.client().error(REGISTER, email=email, password=password)
        assert (error.code, error.field) == (code, field)
        assert error.message.startswith(field)
    assert admin("{ users { totalCount } }") == {"totalCount": 1}


def test_login_does_not_tell_which_addresses_exist(loom, send, reader):
    loom.configure(rate_limits=True)

    def replies(email):
        sent = [send(LOGIN, {"email": email, "password": "wrong \ud800\x00"}) for _ in range(6)]
        return [(one.status_code, code_of(one), one.text, list(one.headers)) for one in sent]

    known = replies(READER)
    assert [reply[:2] for reply in known] == [(200, "UNAUTHENTICATED")] * 5 + [
        (429, "RATE_LIMITED")
    ]
    assert replies("nobody@example.com") == known
    assert replies("\ud800\x00" + "x" * 5000) == known


def test_logout_ends_only_its_own_token(loom, reader):
    leaving, staying = signed_in(loom), signed_in(loom)
    assert leaving("mutation { logout }") is True
    assert leaving.error(ME).code == "UNAUTHENTICATED"
    assert staying(ME) == {"email": READER}


def test_changing_the_password_ends_other_sign_ins_but_no_named_token(loom, reader, other):
    here, there, bystander = signed_in(loom), signed_in(loom), signed_in(loom, "other@example.com")
    assert here.error(CHANGE, old="wrong", new="a new password").field == "current"
    assert here.error(CHANGE, old=PASSWORD, new="short").field == "new"
    assert there(ME)
    assert here(CHANGE, old=PASSWORD, new="a new password") is True
    assert there.error(ME).code == "UNAUTHENTICATED"
    assert here(ME) == reader(ME) == signed_in(loom, password="a new password")(ME)
    assert bystander(ME)
    assert loom.client().error(LOGIN, email=READER, password=PASSWORD).code == "UNAUTHENTICATED"


def test_named_token_works_until_it_is_revoked(loom, reader):
    def last_use():
        return reader("{ me { tokens { name lastUsedAt } } }")["tokens"][1]

    made = reader(CREATE, name="  Backup\n script ")
    assert last_use() == {"name": "Backup script", "lastUsedAt": None}
    script = loom.client(made["secret"])
    assert script(ME) == {"email": READER}
    assert last_use()["lastUsedAt"] == START.isoformat()
    loom.clock.advance(days=1000)
    script(ME)
    assert last_use()["lastUsedAt"] == loom.clock.now.isoformat()
    assert reader(REVOKE, id=made["token"]["id"]) is True
    assert script.error(ME).code == "UNAUTHENTICATED"
    assert reader.error(REVOKE, id=made["token"]["id"]).code == "NOT_FOUND"
    assert [reader.error(CREATE, name=name).field for name in (" ", "n" * 256)] == ["name"] * 2


def test_no_password_or_token_is_stored(loom, reader):
    secrets = [
        PASSWORD,
        reader.token.removeprefix("fl_"),
        signed_in(loom).token.removeprefix("fl_"),
    ]
    with loom.db.read() as tx:
        stored = repr([tx.rows(select(table)) for table in metadata.tables.values()])
    assert "$argon2id$" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_deleted_account_leaves_nothing_and_spares_others(loom, admin, reader, other, origin):
    shared, own = origin.put("/shared", rss("Tides")), origin.put("/own", rss("Diary"))
    other.add(shared)
    reader.add(shared, folders=["Sea"])
    reader.add(own)
    loom.work()
    reader.mark(reader.ids("Tides", "Diary"), starred=True)
    assert reader.error(DELETE, password="wrong").field == "password"
    assert reader(DELETE, password=PASSWORD) is True
    assert reader.error(ME).code == "UNAUTHENTICATED"
    assert other.titles() == ["Tides"]
    assert admin("{ sources { nodes { url } } }")["nodes"] == [{"url": shared}]
    with loom.db.read() as tx:
        assert tx.column(select(metadata.tables["articles"].c.title)) == ["Tides"]
    pruning.prune(loom.db)  # which takes the change log, since no foreign key leads to it
    with loom.db.read() as tx:
        for name, table in metadata.tables.items():
            if "user_id" in table.c and name != "events":
                assert tx.count(table, table.c.user_id == reader.id) == 0, name
    assert loom.user(READER).articles() == []


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize(
    ("query", "variables"),
    [(CHANGE, {"old": "wrong", "new": PASSWORD}), (DELETE, {"password": "wrong"})],
)
def test_token_gives_no_free_guesses_at_the_password(loom, reader, query, variables):
    loom.configure(rate_limits=True)
    codes = [reader.error(query, **variables).code for _ in range(6)]
    assert codes == ["BAD_INPUT"] * 5 + ["RATE_LIMITED"]


def test_wrong_passwords_hold_up_one_client_for_five_minutes(loom, send, reader):
    loom.configure(rate_limits=True)
    right = {"email": READER, "password": PASSWORD}
    assert [code_of(send(LOGIN, right)) for _ in range(7)] == [None] * 7
    for email in (READER, READER.upper(), f" {READER}", READER.title(), f"{READER}\x00"):
        assert code_of(send(LOGIN, {"email": email, "password": "wrong"})) == "UNAUTHENTICATED"
    loom.clock.advance(seconds=100)
    refused = send(LOGIN, right)
    assert (refused.status_code, refused.headers["Retry-After"]) == (429, "200")
    assert refused.json["errors"][0]["extensions"] == {"code": "RATE_LIMITED", "retryAfter": 200}
    assert code_of(send(LOGIN, right, address="192.0.2.7")) is None
    loom.clock.advance(seconds=200)
    assert code_of(send(LOGIN, right)) is None


@pytest.mark.parametrize("kind", ["sqlite"])
def test_requests_a_minute_follow_the_plan(loom, send, admin, reader, other):
    loom.configure(rate_limits=True)

    def allowed(token):
        sent = (send("{ __typename }", token=token) for _ in range(400))
        return next(n for n, response in enumerate(sent) if response.status_code == 429)

    second_token = reader(CREATE, name="Second")["secret"]
    assert [allowed(token) for token in (reader.token, second_token, None)] == [59, 0, 60]
    assert other(ME)
    loom.clock.advance(seconds=45)
    refused = send(ME, token=reader.token)
    assert (code_of(refused), refused.headers["Retry-After"]) == ("RATE_LIMITED", "15")
    loom.clock.advance(seconds=15)
    admin("mutation($id: ID!) { updateUser(id: $id, plan: PRO) { id } }", id=reader.id)
    assert allowed(reader.token) == 300
