import re

import pytest

from tests.support.loom import PASSWORD

pytestmark = pytest.mark.parametrize("kind", ["sqlite"])

LOGIN = """mutation($password: String!) {
    login(email: "reader@example.com", password: $password) { token user { isAdmin } } }"""


@pytest.mark.parametrize("flags", [[], ["--admin"]])
def test_added_user_can_sign_in(run, loom, flags):
    run("user", "add", "Reader@example.com", "--password-stdin", *flags, stdin=" with spaces \r\n")
    assert loom.client()(LOGIN, password=" with spaces ")["user"] == {"isAdmin": bool(flags)}


def test_new_password_ends_sign_ins(run, loom, reader):
    browser = loom.client(loom.client()(LOGIN, password=PASSWORD)["token"])
    run("user", "password", "reader@example.com", "--password-stdin", stdin="a new password\n")
    assert browser.error("{ me { id } }").code == "UNAUTHENTICATED"
    assert loom.client()(LOGIN, password="a new password")["token"]


def test_token_is_all_that_is_printed(run, loom, reader):
    printed = run("token", "READER@example.com", "--name", "Cron").stdout
    assert re.fullmatch(r"\S+\n", printed)
    assert {"name": "Cron"} in loom.client(printed.strip())("{ me { tokens { name } } }")["tokens"]


def test_token_gets_its_scope_and_expiry(run, loom, clock, reader):
    printed = run("token", "reader@example.com", "--scope", "read", "--days", "2").stdout
    script = loom.client(printed.strip())
    clock.advance(days=1)
    assert script.error("mutation { markAllRead }").code == "FORBIDDEN"
    clock.advance(days=2)
    assert script.error("{ me { id } }").code == "UNAUTHENTICATED"


def test_refusals_give_their_cause(run, reader):
    for command, stdin, status, words in [
        ("user add reader@example.com --password-stdin", PASSWORD, 1, "already"),
        ("user add nobody --password-stdin", PASSWORD, 1, "must be an address"),
        ("user add new@example.com --password-stdin", "", 1, "8 to"),
        ("user add new@example.com", PASSWORD, 2, "--password-stdin"),
        ("user password new@example.com --password-stdin", PASSWORD, 1, "No user"),
        ("token reader@example.com --scope all", "", 2, "--scope"),
        ("token new@example.com", "", 1, "No user"),
    ]:
        result = run(*command.split(), stdin=stdin, status=status)
        assert (result.stdout, words in result.stderr) == ("", True), command
