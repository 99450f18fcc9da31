"""Signing in through a real OIDC provider on loopback."""

import hashlib
import threading
from base64 import urlsafe_b64encode
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qsl

import pytest
from pydantic import ValidationError
from sqlalchemy import select

from api import oidc
from api.shares import Shares
from models.base.settings import Settings
from models.database.tables import identities
from tests.support import provider as providers
from tests.support.loom import PASSWORD, ApiError, until
from tests.support.processes import free_port

START = "mutation { startOidc { url secret } }"
LOG_IN = "mutation($i: OidcReturn!) { loginWithOidc(input: $i) { token user { id } } }"
LINK = "mutation($i: OidcReturn!) { linkOidc(input: $i) }"
UNLINK = "mutation { unlinkOidc }"
ME = "{ me { email isAdmin waysIn { hasPassword oidcLabel } } }"
DELETE = 'mutation { deleteAccount(password: "") }'
SET_PASSWORD = f'mutation {{ changePassword(current: "", new: "{PASSWORD}") }}'
on_sqlite = pytest.mark.parametrize("kind", ["sqlite"])


@pytest.fixture(scope="module")
def running():
    with providers.running() as provider:
        yield provider


@pytest.fixture
def provider(loom, admin, running):
    loom.configure(**running.settings_for("http://localhost"), sso_creates_accounts=True)
    yield running
    running.changes.clear()


@pytest.fixture
def trip(loom, provider):
    """Goes to the provider and back, and returns what the page then has."""

    def trip(subject="kit", email="kit@example.com", verified=True, edit=str):
        provider.describe(subject, email=email, email_verified=verified)
        start = loom.client()(START)
        back = loom.app.test_client().get(provider.approve(edit(start["url"]), subject))
        answer = dict(parse_qsl(back.location.partition("/#/account?")[2]))
        return {"secret": start["secret"], "state": answer["state"], "code": answer["code"]}

    return trip


@pytest.fixture
def enter(loom, trip):
    def enter(*person, **options):
        signed_in = loom.client()(LOG_IN, i=trip(*person, **options))
        return loom.client(signed_in["token"], int(signed_in["user"]["id"]))

    return enter


def refusal(enter, *person, **options):
    with pytest.raises(ApiError) as caught:
        enter(*person, **options)
    return caught.value.message


def test_a_person_is_known_by_issuer_and_subject(loom, admin, enter):
    kit = enter()
    ways = {"hasPassword": False, "oidcLabel": "kit@example.com"}
    assert kit(ME) == {"email": "kit@example.com", "isAdmin": False, "waysIn": ways}
    assert enter("kit", "admin@example.com").id == kit.id
    assert "has an account already" in refusal(enter, "namesake")
    assert admin('{ users(search: "kit") { nodes { waysIn { oidcLabel } } } }')["nodes"] == [
        {"waysIn": None}
    ]
    loom.configure(oidc_issuer="https://auth.example.com")
    assert kit(ME)["waysIn"]["oidcLabel"] is None


@on_sqlite
def test_a_newcomer_needs_a_setting_or_open_registration(loom, admin, enter):
    loom.configure(sso_creates_accounts=False)
    assert refusal(enter) == "kit@example.com has no account here. Ask an admin for one."
    admin.configure(allowRegistration=True)
    assert "e-mail address" in refusal(enter, "kit", "kit")
    assert enter()(ME)["email"] == "kit@example.com"


@on_sqlite
def test_a_proxys_newcomer_waits_for_the_first_admin_and_needs_no_password(loom):
    loom.configure(auth_header="Remote-Email", auth_proxies="127.0.0.1", sso_creates_accounts=True)
    asked = {"json": {"query": ME}, "headers": {"Remote-Email": "kit@example.com"}}
    assert "has no account" in loom.app.test_client().post("/graphql", **asked).text
    loom.user("admin@example.com", is_admin=True)
    assert loom.app.test_client().post("/graphql", **asked).json["data"]["me"]["waysIn"] == {
        "hasPassword": False,
        "oidcLabel": None,
    }
    asked["json"]["query"] = DELETE
    assert loom.app.test_client().post("/graphql", **asked).json["data"]["deleteAccount"]


def test_an_address_joins_only_if_both_sides_vouch_for_it(loom, admin, enter):
    admin.configure(allowRegistration=True)
    loom.client()(
        f'mutation {{ register(email: "a@example.com", password: "{PASSWORD}") {{ token }} }}'
    )
    kit = loom.user("kit@example.com")
    for email, verified in [
        ("a@example.com", True),
        ("admin@example.com", True),
        ("kit@example.com", False),
        ("\N{KELVIN SIGN}it@example.com", True),
    ]:
        assert "has an account already" in refusal(enter, "kit", email, verified), email
    assert enter("kit", "Kit@Example.com").id == kit.id


def test_connecting_and_disconnecting(loom, admin, reader, trip, enter):
    assert reader(LINK, i=trip("kit", "reader@example.com"))
    assert "another account" in admin.error(LINK, i=trip()).message
    assert "connected already" in reader.error(LINK, i=trip("second")).message
    browser = enter()
    assert browser.id == reader.id
    assert browser.error(DELETE).field == "password"
    assert reader(UNLINK)
    assert browser.error(ME).code == "UNAUTHENTICATED"
    assert "has an account already" in refusal(enter, "kit", "reader@example.com")


def test_without_a_password_a_recent_sign_in_stands_in_for_it(loom, trip, enter):
    kit = enter()
    script = loom.client(kit('mutation { createToken(name: "App") { secret } }')["secret"])
    assert "only way" in kit.error(UNLINK).message
    login = 'mutation { login(email: "kit@example.com", password: "") { token } }'
    assert loom.client().error(login).code == "UNAUTHENTICATED"
    assert "sign in again" in script.error(LINK, i=trip("second")).message
    assert "sign in again" in script.error(DELETE).message
    loom.clock.advance(minutes=11)
    assert {kit.error(one).code for one in (DELETE, SET_PASSWORD)} == {"FORBIDDEN"}
    assert enter()(DELETE)
    assert loom.db.rows(select(identities)) == []
    anew = enter()
    assert (anew.id != kit.id, anew(SET_PASSWORD), anew(UNLINK)) == (True, True, True)


@on_sqlite
def test_a_code_works_once_and_only_for_the_browser_that_asked(loom, provider, trip):
    urls = []
    own, others = trip(edit=lambda url: urls.append(url) or url), trip("second", "b@example.com")
    stranger = loom.client()
    assert stranger.error(LOG_IN, i=others | {"secret": own["secret"]}).field == "state"
    assert "nonce" in stranger.error(LOG_IN, i=own | {"code": others["code"]}).message
    assert stranger(LOG_IN, i=own)["token"]
    verifier = next(form["code_verifier"] for form in provider.forms[::-1] if "code" in form)
    challenge = urlsafe_b64encode(hashlib.sha256(verifier.encode()).digest()).decode().rstrip("=")
    assert f"code_challenge={challenge}&code_challenge_method=S256" in urls[0]
    assert verifier not in urls[0]
    assert "invalid_grant" in stranger.error(LOG_IN, i=own).message


def forge(reply):
    head, claims, signature = reply["id_token"].split(".")
    reply["id_token"] = f"{head}.{claims}.{signature[::-1]}"


@on_sqlite
def test_wrong_answers_sign_nobody_in(loom, admin, provider, enter):
    about = "openid-configuration"
    for path, change, cause in [
        (about, lambda reply: reply.update(issuer="https://auth.example.com"), "issuer"),
        (about, lambda reply: reply.update(authorization_endpoint="javascript:1"), "web address"),
        (about, lambda reply: reply.pop("jwks_uri"), "jwks_uri"),
        ("token", lambda reply: reply.pop("id_token"), "no ID token"),
        ("token", forge, "provider failed"),
    ]:
        provider.changes = {path: change}
        assert cause in refusal(enter)
    # The provider names itself in a token as it was addressed.
    elsewhere = provider.url.replace("127.0.0.1", "localhost") + "/oauth2/token"
    provider.changes = {about: lambda reply: reply.update(token_endpoint=elsewhere)}
    assert "'iss'" in refusal(enter)
    provider.changes = {}
    loom.configure(oidc_client_secret="wrong")
    assert "invalid_client" in refusal(enter)
    assert admin("{ users { totalCount } }") == {"totalCount": 1}


@on_sqlite
def test_an_address_that_the_id_token_lacks_is_asked_for(provider, enter):
    provider.changes["userinfo"] = lambda reply: reply.update(email="late@example.com")
    kit = enter(edit=lambda url: url.replace("scope=openid+email", "scope=openid"))
    assert kit(ME)["email"] == "late@example.com"


@on_sqlite
def test_a_provider_that_is_down_or_slow_holds_up_nothing_else(
    loom, admin, provider, trip, send, monkeypatch, caplog
):
    given, arrived, release = trip(), [], threading.Event()
    monkeypatch.setattr(oidc, "WAIT_SECONDS", 0)
    monkeypatch.setattr("api.shares.ORDINARY_THREADS", 1)
    loom.app.extensions["feedloom.places"] = 10
    loom.app.wsgi_app = Shares(loom.app.wsgi_app)
    provider.changes["openid-configuration"] = lambda _: (arrived.append(1), release.wait(10))
    with ThreadPoolExecutor() as pool:
        waiting = [pool.submit(send, START, buffered=True) for _ in range(4)]
        until(lambda: len(arrived) == 4, seconds=5)
        assert "slow to answer" in send(START, buffered=True).text
        assert "admin@" in send(ME, token=admin.token, buffered=True).text
        release.set()
    assert all("errors" not in one.result().json for one in waiting)

    loom.configure(oidc_issuer=f"http://127.0.0.1:{free_port()}")
    errors = [loom.client().error(START), loom.client().error(LOG_IN, i=given)]
    assert {error.code for error in errors} == {"UNAVAILABLE"}
    assert "event=oidc_failed" in caplog.text


@on_sqlite
def test_the_way_back_stays_on_this_server(loom):
    loom.configure(base_url="https://example.org/feeds/")
    reply = loom.app.test_client().get("/feeds/oidc/callback?code=a%26b&next=//example.net")
    assert reply.location == "/feeds/#/account?oidc&code=a%26b&state=&error="
    assert "no OIDC provider" in loom.client().error(START).message


def test_settings():
    for typed in ("https://a.example/o/ ", "https://a.example/o/.well-known/openid-configuration"):
        assert Settings(oidc_issuer=typed, oidc_client_id="a").oidc_issuer == "https://a.example/o"
    for issuer, client in [("http://a.example", "a"), ("a.example", "a"), ("https://a.b", None)]:
        with pytest.raises(ValidationError):
            Settings(oidc_issuer=issuer, oidc_client_id=client)
