"""Webhooks' addresses as people paste them. Nothing is sent."""

import pytest
from apprise import Apprise

from models.base.errors import BadInput
from models.features.webhooks import addresses


@pytest.mark.parametrize("name", ["me", "me@example.org", "me%40example.org"])
@pytest.mark.parametrize("password", ["plain", "a@b", "a/b", "a#b", "a@b@c#d", "a b+c"])
def test_a_mail_servers_login_is_taken_as_typed(name, password):
    typed = f"mailtos://{name}:{password}@smtp.example.com:465?from=a@example.org&to=b@example.org"
    mail = Apprise.instantiate(addresses.for_apprise(addresses.normalise(typed)))
    assert (mail.user, mail.password) == (name.replace("%40", "@"), password)
    assert (mail.smtp_host, mail.port, mail.secure_mode) == ("smtp.example.com", 465, "ssl")


@pytest.mark.parametrize("around", ["{}", " <{}>\n", '"{}"', "'{}'", "`{}`"])
def test_an_address_that_is_right_stays_as_it_is(around):
    for url in (
        "mailtos://me:pw@example.com/you@example.org",
        "mailto://example.com:25/you@example.org",
        "matrixs://token@example.com/@you:example.org",
        "rockets://web/token@example.com/@you",
        "ntfys://[::1]:8/topic?click=https://example.com/@me",
        "https://example.com/hook",
    ):
        assert addresses.normalise(around.format(url)) == url


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("gotifys://example.com/***", "whole address"),
        ("https://hooks.slack.com/***", "whole address"),
        ("gotify://https://example.com/SECRET", "one address"),
        ("ntfy://SECRET, ntfy://b", "one address"),
        ("smtp://me:SECRET@example.com", "mailtos://NAME"),
        ("ntfy://" + "SECRET@" * 2000, "too long"),
    ],
    ids=lambda text: text[:30],
)
def test_a_wrong_address_is_refused_with_its_cause(typed, cause):
    with pytest.raises(BadInput, match=cause) as refusal:
        addresses.normalise(typed)
    assert "SECRET" not in str(refusal.value)
