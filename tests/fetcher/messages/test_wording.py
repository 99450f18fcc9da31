"""What Apprise's services are sent, with the services' own servers mocked."""

import json
from html import unescape

import pytest
import requests_mock
from hypothesis import given, strategies
from markdown_it import MarkdownIt

from fetcher.messages import chat, sending
from fetcher.messages.content import Entry, Message, Section
from models.features.webhooks import addresses
from models.features.webhooks.services import SCHEMES

HOSTILE = "@everyone <!channel> <@1> @**all** *a* _b_ `c` [d](http://e.example) ||f|| &lt; :tada:"
LINK = "https://example.com/@room/_a_/b_c?x=1&y=[1](2)"
SAFE_LINK = "https://example.com/%40room/%5Fa%5F/b_c?x=1&y=[1%5D(2)"
DISCORD = f"webhooks/{'1' * 18}/{'t' * 68}"
markdown = MarkdownIt("commonmark").enable(["strikethrough", "table"])


def sent_to(address, message):
    with requests_mock.Mocker() as web:
        web.post(requests_mock.ANY, text="ok" if "slack" in address else '{"ok": true}')
        assert sending.notify(addresses.for_apprise(addresses.normalise(address)), message) is None
    [request] = web.request_history
    return request


def texts_in(value):
    if isinstance(value, dict | list):
        return "\n".join(map(texts_in, value.values() if isinstance(value, dict) else value))
    return value if isinstance(value, str) else ""


def test_the_listed_schemes_are_apprises_but_for_those_that_act_on_the_machine():
    known = {name for name in sending.SERVICES.schemas() if sending.SERVICES[name].enabled}
    # rsyslog hands the system a name to look up, which the address guard cannot follow.
    assert known ^ SCHEMES == {"cups", "cupss", "rsyslog", "syslog"}


@pytest.mark.parametrize(
    ("address", "posted_to"),
    [
        ("https://hooks.slack.com/services/T1/B2/c3", "https://hooks.slack.com/services/T1/B2/c3"),
        (f"https://discord.com/api/{DISCORD}", f"https://discord.com/api/{DISCORD}"),
        (f"https://ptb.discord.com/api/v10/{DISCORD}/?thread_id=7", f"{DISCORD}?thread_id=7"),
        (f"https://discordapp.com/api/{DISCORD}?format=markdown", DISCORD),
        ("tgram://123456789:abcdefg_hijklmnop/42", "/sendMessage"),
        ("mmosts://chat.example.com/token", "https://chat.example.com/hooks/token"),
        ("rockets://web/token@chat.example.com/general", "/hooks/web/token"),
    ],
)
def test_a_feeds_text_mentions_nobody_and_formats_nothing(address, posted_to):
    entry = Entry(HOSTILE, f"# {HOSTILE}", LINK, f"> {HOSTILE}")
    request = sent_to(address, Message(HOSTILE, [Section("", [entry])]))
    assert request.url.endswith(posted_to)
    text = texts_in(json.loads(request.text))
    if "tgram" in address or "slack" in address:  # they read entities, and Apprise bolds the title
        text = unescape(text.replace("<b>", "").replace("</b>", "")).replace("\n#3AA3E3", "")
    assert SAFE_LINK in text
    assert text.count("everyone") == 3
    for markup in ("@e", "@1", "<", ">", "*", "_b", "`", "](", "||", "&lt;", ":tada", "\n#"):
        assert markup not in text.replace(SAFE_LINK, "")


def test_a_service_that_shows_plain_text_gets_the_signs_as_they_are():
    entry = Entry("C* <3 @you", "Tides", None, "a_b `c`")
    body = sent_to("gotifys://push.example.com/token", Message("2", [Section("", [entry])])).json()
    assert body["message"] == f"C* <3 @{chat.GAP}you\nTides\na_b `c`"


@given(strategies.text("*_`~<>[]()!#-=+|&;:\\@ ab1.", min_size=1, max_size=12))
def test_no_line_is_markdown(typed):
    line = chat.inert(f"{typed.strip()}a")
    [opening, inline, _] = markdown.parse(f"{line}\n{line}")
    assert opening.type == "paragraph_open"
    assert [part.content for part in inline.children] == [line, "", line]


def test_ordinary_headlines_are_unchanged():
    for text in ("Tom & Jerry: 5 (or 6) snake_case tips, 20% off!", "潮の満ち引き", "a - b / c"):
        assert chat.inert(text) == text


@pytest.mark.parametrize(("limit", "listed"), [(5000, 10), (500, 10), (200, 5), (10, 1)])
def test_a_long_message_loses_whole_entries_and_says_how_many(limit, listed):
    entries = [Entry(f"Tide {n}", "Sea", f"https://example.com/{n}", "x" * 200) for n in range(30)]
    text = chat.body(Message("", [Section("", entries, more=5)]), chat.inert, limit)
    assert text.count("https://") == listed
    assert text.endswith(f"\n\nAnd {35 - listed} more.")
    assert ("xxx" in text) == (limit == 5000)
