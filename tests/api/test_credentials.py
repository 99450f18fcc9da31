from http.cookies import SimpleCookie

import pytest

from api.credentials import COOKIE, RECEIPT_COOKIE, RECEIPT_HEADER, USER_HEADER
from tests.api.replies import code_of
from tests.support.loom import PASSWORD

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])

LOGIN = f'mutation {{ login(email: "reader@example.com", password: "{PASSWORD}") {{ token }} }}'
ME = "{ me { email } }"
APP = "https://app.example.com"


def cookie_of(response):
    return SimpleCookie(response.headers["Set-Cookie"])[COOKIE]


def test_sign_in_cookie_is_hidden_from_scripts_and_other_sites(send, reader):
    response = send(LOGIN)
    cookie = cookie_of(response)
    assert cookie.value == response.json["data"]["login"]["token"]
    assert (cookie["httponly"], cookie["samesite"], cookie["path"]) == (True, "Strict", "/")
    assert not cookie["secure"]
    assert not cookie["domain"]


@pytest.mark.parametrize(
    ("proxies", "options"),
    [
        (0, {"base_url": "https://localhost"}),
        (0, {"headers": {"X-Forwarded-Proto": "https"}}),
        (1, {"headers": {"X-Forwarded-Proto": "https"}}),
        (2, {"headers": {"X-Forwarded-Proto": "https, http"}}),
    ],
)
def test_cookie_is_secure_over_https(loom, send, reader, proxies, options):
    loom.configure(trusted_proxies=proxies)
    assert cookie_of(send(LOGIN, **options))["secure"]


def test_logout_removes_the_cookie_and_ends_its_token(send, reader):
    browser = {"Cookie": f"{COOKIE}={cookie_of(send(LOGIN)).value}"}
    cookie = cookie_of(send("mutation { logout }", headers=browser))
    assert (cookie.value, cookie["max-age"]) == ("", "0")
    assert code_of(send(ME, headers=browser)) == "UNAUTHENTICATED"


def test_only_our_own_pages_can_use_the_cookie(loom, send, reader):
    loom.configure(cors_origins=APP)
    cases = [
        ({}, True),
        ({"Sec-Fetch-Site": "same-origin", "Origin": "https://public.example.com"}, True),
        ({"Origin": "http://localhost"}, True),
        ({"Authorization": "Basic cHJveHk6Z2F0ZQ=="}, True),
        ({"Sec-Fetch-Site": "same-site"}, False),
        ({"Sec-Fetch-Site": "cross-site"}, False),
        ({"Origin": APP}, False),
        ({"Origin": "http://localhost:3000"}, False),
        ({"Origin": "http://blog.localhost"}, False),
        ({"Origin": "null"}, False),
        ({"Origin": "http://["}, False),
        ({"Authorization": "Bearer wrong"}, False),
    ]
    for headers, works in cases:
        response = send(ME, headers={"Cookie": f"{COOKIE}={reader.token}", **headers})
        assert code_of(response) == (None if works else "UNAUTHENTICATED"), headers


def test_request_that_names_another_user_does_nothing(send, reader, other):
    browser = {"Cookie": f"{COOKIE}={other.token}"}
    for named in (str(reader.id), "", "nobody"):
        response = send("mutation { logout }", headers={**browser, USER_HEADER: named})
        assert (response.status_code, code_of(response)) == (401, "UNAUTHENTICATED")
        assert "Set-Cookie" not in response.headers
    assert code_of(send(ME, headers={**browser, USER_HEADER: str(other.id)})) is None
    assert code_of(send(LOGIN, headers={USER_HEADER: str(other.id)})) is None


def test_receipt_is_left_only_for_our_own_pages_request_that_worked(send, reader):
    def receipt(query, asked, **more):
        response = send(query, token=reader.token, headers={RECEIPT_HEADER: asked, **more})
        return SimpleCookie(response.headers.get("Set-Cookie", "")).get(RECEIPT_COOKIE)

    assert (receipt(ME, "a1").value, receipt(ME, "a1")["httponly"]) == ("a1", "")
    assert receipt("{ users { totalCount } }", "a1") is None
    assert receipt(ME, "a1", Origin=APP) is None
    assert [receipt(ME, odd) for odd in ("", "a; Path=/x", "a" * 33)] == [None] * 3


def test_other_origin_gets_a_token_but_no_cookie(send, reader):
    response = send(LOGIN, headers={"Origin": APP})
    assert response.json["data"]["login"]["token"]
    assert "Set-Cookie" not in response.headers


def test_bearer_header_is_read_leniently(send, reader):
    cases = {
        f"bearer {reader.token}": None,
        f"Bearer   {reader.token} ": None,
        reader.token: "UNAUTHENTICATED",
        f"Bearer {reader.token[:-1]}": "UNAUTHENTICATED",
        "Bearer": "UNAUTHENTICATED",
        "Bearer ÿ": "UNAUTHENTICATED",
    }
    assert {h: code_of(send(ME, headers={"Authorization": h})) for h in cases} == cases


@pytest.mark.parametrize(
    ("listed", "origin", "is_allowed"),
    [
        ("", APP, False),
        (f"https://other.example.com, {APP.upper()}/", APP, True),
        (APP, f"{APP}.example.net", False),
        (APP, "http://app.example.com", False),
        ("*", APP, True),
    ],
)
def test_listed_origins_may_call_with_a_token(loom, send, reader, listed, origin, is_allowed):
    loom.configure(cors_origins=listed)
    headers = {"Origin": origin, "Access-Control-Request-Method": "POST"}
    preflight = loom.app.test_client().options("/graphql", headers=headers)
    answer = send(ME, token=reader.token, headers=headers)
    refusal = send("", headers=headers)
    assert (preflight.status_code, code_of(answer), refusal.status_code) == (200, None, 400)
    for response in (preflight, answer, refusal):
        assert response.access_control_allow_origin == (origin if is_allowed else None)
        assert "Access-Control-Allow-Credentials" not in response.headers
        assert ("Origin" in response.vary) == bool(listed)
    assert ("Authorization" in (preflight.access_control_allow_headers or ())) == is_allowed


@pytest.mark.parametrize(
    ("proxies", "first", "second", "are_one_client"),
    [
        (0, "192.0.2.1", "192.0.2.2", True),
        (1, "192.0.2.1", "192.0.2.2", False),
        (1, "192.0.2.1, 192.0.2.9", "192.0.2.2, 192.0.2.9", True),
        (2, "192.0.2.1, 192.0.2.9", "192.0.2.2, 192.0.2.9", False),
    ],
)
def test_forwarded_address_counts_only_from_trusted_proxies(
    loom, send, reader, proxies, first, second, are_one_client
):
    loom.configure(trusted_proxies=proxies, rate_limits=True)
    for _ in range(5):
        send(LOGIN.replace(PASSWORD, "wrong"), headers={"X-Forwarded-For": first})
    response = send(LOGIN, headers={"X-Forwarded-For": second})
    assert code_of(response) == ("RATE_LIMITED" if are_one_client else None)


def test_browser_and_scripts_each_have_an_allowance(loom, reader):
    loom.configure(rate_limits=True, free_rate=2, dashboard_rate=3)
    browser = loom.app.test_client()
    browser.set_cookie(COOKIE, reader.token)

    def statuses(**headers):
        return [
            browser.post("/graphql", json={"query": ME}, headers=headers).status_code
            for _ in range(4)
        ]

    assert statuses(Authorization=f"Bearer {reader.token}") == [200, 200, 429, 429]
    assert statuses() == [200, 200, 200, 429]

    # Signing out is let through, but nothing beside it.
    for query, status in [
        ("mutation { logout refresh { queued } }", 429),
        ("mutation { logout }", 200),
    ]:
        assert browser.post("/graphql", json={"query": query}).status_code == status
    assert reader.error(ME).code == "UNAUTHENTICATED"


def test_sign_ins_are_named_by_browser_and_the_current_one_is_marked(loom, reader):
    agents = {
        "Sign-in": "curl/8.5.0",
        "Safari on iPhone": "(iPhone; CPU iPhone OS 17_5 like Mac OS X) Version/17.5 Safari/604.1",
        "Chrome on Android": "(Linux; Android 10; K) Chrome/126.0.0.0 Mobile Safari/537.36",
        "Edge on Windows": "(Windows NT 10.0) Chrome/126.0.0.0 Safari/537.36 Edg/126.0.0.0",
        "Firefox on Linux": "(X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    }
    browser = loom.app.test_client()
    for agent in agents.values():
        browser.post("/graphql", json={"query": LOGIN}, headers={"User-Agent": agent})
    reply = browser.post("/graphql", json={"query": "{ me { tokens { name isCurrent } } }"})
    assert reply.json["data"]["me"]["tokens"] == [
        {"name": name, "isCurrent": name == "Firefox on Linux"} for name in ("Tests", *agents)
    ]
