from argon2 import PasswordHasher

from models.accounts import passwords


def test_hash_is_salted_argon2_and_matches_only_its_password():
    stored = passwords.hash_new("correct horse")
    assert stored.startswith("$argon2id$")
    assert stored != passwords.hash_new("correct horse")
    assert passwords.matches("correct horse", stored)
    for wrong in ("Correct horse", "correct horse ", "correct horse\x00", "", "\ud800"):
        assert not passwords.matches(wrong, stored)


def test_accent_may_be_one_character_or_two():
    assert passwords.matches("cafe\u0301 au lait", passwords.hash_new("caf\u00e9 au lait"))


def test_unknown_account_costs_a_hash_too(monkeypatch):
    verified, verify = [], PasswordHasher.verify
    monkeypatch.setattr(PasswordHasher, "verify", lambda *all_: verified.append(1) or verify(*all_))
    assert not passwords.matches("correct horse", None)
    assert len(verified) == 1
