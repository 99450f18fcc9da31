import pytest

from models.accounts import sign_in, tokens
from models.base.errors import Conflict
from tests.support.loom import PASSWORD


@pytest.fixture(autouse=True)
def few_tokens(monkeypatch):
    monkeypatch.setattr(tokens, "MAX_OF_A_KIND", 2)


def test_named_tokens_are_capped(loom, reader):
    _, second = tokens.create(loom.db, reader.id, "Second")
    with pytest.raises(Conflict, match="Revoke one"):
        tokens.create(loom.db, reader.id, "Third")
    tokens.revoke(loom.db, reader.id, second.id)
    assert tokens.authenticate(loom.db, tokens.create(loom.db, reader.id, "Third")[0])


def test_one_sign_in_too_many_ends_the_idlest(loom, reader):
    def log_in():
        loom.clock.advance(hours=1)
        return sign_in.log_in(loom.db, "reader@example.com", PASSWORD, "client")[0]

    busy, idle = log_in(), log_in()
    loom.clock.advance(hours=1)
    tokens.authenticate(loom.db, busy)
    secrets = [busy, idle, log_in(), reader.token]
    assert [bool(tokens.authenticate(loom.db, one)) for one in secrets] == [True, False, True, True]


def test_a_sign_in_ends_after_90_unused_days(loom, reader):
    used, unused = (
        sign_in.log_in(loom.db, "reader@example.com", PASSWORD, "client")[0] for _ in range(2)
    )
    for _ in range(2):
        loom.clock.advance(days=89)
        assert tokens.authenticate(loom.db, used)
    assert tokens.authenticate(loom.db, unused) is None
    loom.clock.advance(days=90)
    assert tokens.authenticate(loom.db, used) is None
    assert [token["name"] for token in reader("{ me { tokens { name } } }")["tokens"]] == ["Tests"]
