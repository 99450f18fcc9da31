from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from models.accounts import sign_in, throttle
from models.base.errors import RateLimited, UserError
from tests.support.loom import PASSWORD

READER = "reader@example.com"


@pytest.fixture(autouse=True)
def limits(request):
    if "loom" in request.fixturenames:
        request.getfixturevalue("loom").configure(rate_limits=True)


def outcome(action, *arguments):
    try:
        action(*arguments)
    except UserError as refusal:
        return refusal.code
    return "OK"


def guess(loom, email=READER, client="one", password="wrong"):
    return outcome(sign_in.log_in, loom.db, email, password, client)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_empty_password_costs_no_try(loom, reader):
    assert {guess(loom, password="") for _ in range(6)} == {"UNAUTHENTICATED"}
    assert guess(loom, password=PASSWORD) == "OK"


@pytest.mark.parametrize(
    ("seconds", "words"),
    [(0.2, "1 second"), (60, "60 seconds"), (241, "5 minutes"), (86_386, "24 hours")],
)
def test_wait_is_in_words(seconds, words):
    assert str(RateLimited("Too many.", seconds)) == f"Too many. Try again in {words}."


def test_parallel_guesses_all_count(loom, reader):
    with ThreadPoolExecutor(8) as pool:
        outcomes = Counter(pool.map(lambda _: guess(loom), range(16)))
    assert outcomes == {"UNAUTHENTICATED": 5, "RATE_LIMITED": 11}


@pytest.mark.parametrize("kind", ["sqlite"])
def test_one_client_cannot_try_every_account(loom):
    outcomes = [guess(loom, f"user{n}@example.com") for n in range(31)]
    assert outcomes == ["UNAUTHENTICATED"] * 30 + ["RATE_LIMITED"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_many_clients_cannot_try_one_account(loom, reader):
    outcomes = [guess(loom, client=str(n)) for n in range(51)]
    assert outcomes == ["UNAUTHENTICATED"] * 50 + ["RATE_LIMITED"]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_one_client_cannot_lock_the_owner_out(loom, reader):
    for _ in range(3):
        for _ in range(20):
            guess(loom)
        assert guess(loom, client="owner", password=PASSWORD) == "OK"
        loom.clock.advance(minutes=5)


@pytest.mark.parametrize("kind", ["sqlite"])
def test_one_client_registers_ten_accounts_an_hour(loom, admin):
    def register(n):
        return outcome(sign_in.register, loom.db, f"user{n}@example.com", PASSWORD, "one")

    admin.configure(allowRegistration=True)
    assert [register(n) for n in range(11)] == ["OK"] * 10 + ["RATE_LIMITED"]
    loom.clock.advance(hours=1)
    assert register(11) == "OK"


@pytest.mark.parametrize(
    ("address", "client"),
    [
        ("192.0.2.1", "192.0.2.1"),
        ("::ffff:192.0.2.1", "192.0.2.1"),
        ("2001:db8:0:1:aaaa::7", "2001:db8:0:1::/64"),
        ("fe80::1%eth0", "fe80::/64"),
        ("192.0.2.1:51234", "192.0.2.1"),
        ("[2001:db8::7]:51234", "2001:db8::/64"),
        ("nonsense", "unknown"),
        (None, "unknown"),
    ],
)
def test_client_is_an_address_or_an_ipv6_network(address, client):
    assert throttle.client_of(address) == client
