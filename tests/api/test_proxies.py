"""What a proxy in front may change: the path, and who is signed in."""

import pytest
from pydantic import ValidationError

from models.base.settings import Settings

PROXY = "10.0.0.2"


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("prefix", ["/feeds", "/reader", "/a/b"])
def test_the_prefix_may_be_passed_on_or_taken_off(loom, reader, prefix):
    loom.configure(base_url=f"https://example.org{prefix}")
    headers = {"Authorization": f"Bearer {reader.token}"}
    for path in ("/", "/healthz", "/dashboard/main.js", "/reader/api/0/user-info"):
        for sent in (path, prefix + path):
            with loom.app.test_client().get(sent, headers=headers) as reply:
                assert reply.status_code == 200, sent
    assert loom.app.test_client().get(prefix).location.endswith(f"{prefix}/")


@pytest.mark.parametrize(
    "settings",
    [
        {"base_url": "example.org/feeds"},
        {"base_url": 'https://example.org/a"b'},
        {"auth_header": "Remote-Email"},
        {"auth_header": "Remote_Email", "auth_proxies": PROXY},
    ],
)
def test_settings_that_cannot_work_are_refused(settings):
    with pytest.raises(ValidationError):
        Settings(**settings)


@pytest.fixture
def who(loom):
    loom.configure(auth_header="Remote-Email", auth_proxies=f"{PROXY}/32", trusted_proxies=1)

    def who(email, peer=PROXY, **headers):
        reply = (
            loom.app.test_client()
            .post(
                "/graphql",
                json={"query": "{ me { email } }"},
                headers={"Remote-Email": email, **headers},
                environ_base={"REMOTE_ADDR": peer},
            )
            .json
        )
        return reply["errors"][0]["message"] if "errors" in reply else reply["data"]["me"]["email"]

    return who


def test_the_header_is_believed_from_the_listed_proxy_alone(loom, who, reader, other):
    email = "reader@example.com"
    assert who(email.upper(), **{"X-Forwarded-For": "192.0.2.1"}) == email
    assert who(email, f"::ffff:{PROXY}", Authorization="Bearer the.proxys.own") == email
    assert who(email, Authorization=f"Bearer {other.token}") == "other@example.com"
    refused = [
        who(email, "10.0.0.3", **{"X-Forwarded-For": PROXY}),
        who(email, **{"Sec-Fetch-Site": "cross-site"}),
        who(email, Authorization="Bearer fl_revoked"),
        who(""),
    ]
    assert [one[:7] for one in refused] == ["Sign in"] * 4
    assert [one["name"] for one in reader("{ me { tokens { name } } }")["tokens"]].count(
        "Single sign-on"
    ) == 1
    loom.configure(auth_header=None)
    assert who(email).startswith("Sign in")


def test_a_newcomer_gets_an_account_while_registration_is_open(who, admin):
    assert who("new@example.com") == "new@example.com has no account here. Ask an admin for one."
    admin.configure(allowRegistration=True)
    assert [who("new@example.com"), who("new@example.com")] == ["new@example.com"] * 2
    assert "by an e-mail address" in who("admin")
    assert "by an e-mail address" in who("admin@example.com,new@example.com")
    assert admin("{ users { totalCount } }") == {"totalCount": 2}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_plans_rates_are_settings(loom, reader, admin):
    loom.configure(rate_limits=True, free_rate=1, pro_rate=2)
    for client, allowed in ((reader, 1), (admin, 2)):
        assert all(client("{ me { id } }") for _ in range(allowed))
        assert f"allows {allowed} requests" in client.error("{ me { id } }").message
