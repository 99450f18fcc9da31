"""From a message's bytes to an article."""

import re
from base64 import b64encode, urlsafe_b64encode
from html import escape, unescape
from urllib.parse import quote

import pytest

from fetcher.mail import messages
from models.base import mail
from tests.support.mail import ADDRESS, letter
from tests.support.pages import PNG

TAG = "0123456789abcdef01234567"
TO = f"news+{TAG}@example.com"
LINK = f"https://example.org/c/a%2Fb_?e=news%2B{TAG}%40example.com&copy=1&utm_source=x&t=Zz-=="


def read(raw):
    return messages.read(bytes(raw), "guid", None)


def html_of(html):
    return read(letter(TO, html=html)).draft.fields["html"]


@pytest.mark.parametrize(
    ("url", "login"),
    [
        ("imaps://me:pw@mail.test", ("mail.test", 993, False, "me", "pw", "INBOX")),
        (" IMAP://a@b.c:p@/#?:@h:1143/ ", ("h", 1143, True, "a@b.c", "p@/#?:", "INBOX")),
        ("imap://a%40b.c:p%25@[::1]/A/B%20c", ("::1", 143, True, "a@b.c", "p%", "A/B c")),
    ],
)
def test_a_mailbox_url_is_read_as_people_type_it(url, login):
    assert mail.login_in(url) == mail.Login(*login)


@pytest.mark.parametrize(
    ("headers", "tags"),
    [
        (f"To: Me <{TO.upper()}>", [TAG]),
        (f"To: list@example.org\r\nDelivered-To: {TO}", [TAG]),
        (f"x-original-to: {TO}\r\nCc: {TO}, {TO.replace('0', 'f')}", [TAG, TAG.replace("0", "f")]),
        (f"Received: from a by b\r\n\tfor <{TO}>; Tue, 10 Mar 2026", [TAG]),
        (f"To: \xe9 <other{TO}>\r\nReply-To: {TO}\r\nSubject: {TO}", []),
    ],
)
def test_the_recipients_are_found(headers, tags):
    assert messages.tags_of(headers.encode("latin-1") + b"\r\n\r\n", ADDRESS) == tags


@pytest.mark.parametrize(
    ("headers", "body", "title", "content"),
    [
        (b"Subject: =?koi8-r?B?8NLJ18XU?=\r\n =?utf-8?Q?_=C3=A9?=", b"a < b", "Привет é", "a < b"),
        ("Subject: Café <b>".encode(), "é".encode(), "Café <b>", "é"),
        (b"Subject: \xf0\r\nContent-Type: text/html; charset=KOI8-R", b"<p>\xf0", "П", "П"),
        (b"Content-Type: text/plain; charset=none-such\r\nFrom: <", b"caf\xe9", "Untitled", "café"),
        (b"Content-Type: text/plain; charset=iso-2022-jp", "日".encode("iso2022_jp"), None, "日"),
        (b"Content-Type: text/plain; format=flowed", b"a \r\nb\r\n> c \r\n> d", None, "a b\n> c d"),
        (b"Content-Type: text/plain; format=flowed; DelSp=Yes", b"a \r\nb", None, "ab"),
        (b"Content-Type: multipart/mixed; boundary=lost\r\nDate: soon", b"Text", None, "Text"),
        (f"Subject: For {TO}".encode(), TO.encode(), "For news+***@example.com", mail.masked(TO)),
    ],
)
def test_text_is_decoded(headers, body, title, content):
    fields = read(headers + b"\r\n\r\n" + body).draft.whole_fields
    assert (fields["title"], fields["content"]) == (title or "Untitled", content)


@pytest.mark.parametrize(
    "parts",
    [
        {"html": f'<table><tr><td><a href="{escape(LINK)}">Confirm</a></td></tr></table>'},
        {"html": f"<a href='{LINK}'>Confirm</a>"},
        {"html": "<p> </p>", "text": f"Confirm:\n{LINK}\n"},
        {"text": f"Confirm (at {LINK})."},
        {"text": f"Confirm at <{LINK}>."},
    ],
)
def test_a_confirmation_link_is_as_it_was_sent(parts):
    fields = read(letter(TO, **parts)).draft.whole_fields
    assert [*map(unescape, re.findall(r'href="([^"]*)"', fields["html"]))] == [LINK]
    assert (fields["link"], fields["image_url"]) == (None, None)
    assert TAG not in fields["content"]


@pytest.mark.parametrize(
    ("html", "is_kept"),
    [
        ("<img {} width=1 height=1>", False),
        ('<img {} height="0">', False),
        ('<img {} style="WIDTH: 1px !important;height:1px">', False),
        ('<img {} style="opacity:0">', False),
        ('<div style="max-height:0;overflow:hidden"><img {}></div>', False),
        ("<style>a{{}} .t img {{ display: none }}</style><p class=t><img {}>", False),
        ('<img src="https://example.org/wf/open?u=1">', False),
        (
            "<style>@media (max-width:9px) {{ img {{ display:none }} }} ?{{a:b}}</style><img {}>",
            True,
        ),
        ('<td style="height:0"><img {} style="border-width:0;line-height:0;width:100%">', True),
    ],
)
def test_tracking_pixels_are_dropped(html, is_kept):
    assert ("<img" in html_of("Text" + html.format('src="https://example.org/a.gif"'))) == is_kept


@pytest.mark.parametrize(
    ("sender", "author"),
    [("=?utf-8?q?M=C3=BCller=2C_H?= <h@example.org>", "Müller, H"), ("h@a.test", "a.test")],
)
def test_the_sender_is_the_author(sender, author):
    assert read(f"From: {sender}\r\n\r\nText".encode()).draft.fields["author"] == author


def test_layout_tables_are_undone_and_tables_of_figures_stay():
    figures = (
        "<table><tbody><tr><th>Day</th><th>m</th></tr><tr><td>1</td><td>4</td></tr></tbody></table>"
    )
    html = html_of(
        f"<table width=600><tr><td><p>Left</p><td>{figures}<tr><td>&nbsp;<tr><td>•<td>Point</table>"
    )
    assert (html.count("<table"), figures in html, "&nbsp;" in html) == (1, True, False)
    assert "<p><span>•</span> <span>Point</span> </p>" in html


def test_an_attachment_is_named_and_keeps_the_message_in_the_mailbox():
    message = letter(TO, html='<img src="cid:none" alt="Logo">')
    message.add_attachment(PNG, "image", "png", filename="a.png")
    whole = read(message)
    assert (whole.is_whole, whole.draft.whole_fields["content"]) == (True, "Logo")
    assert [picture.content for picture in whole.contents.pictures] == [PNG]
    message.add_attachment(b"%PDF", "application", "pdf", filename="<b>.pdf")
    assert not read(message).is_whole
    assert "not kept here: <b>.pdf" in read(message).draft.whole_fields["content"]


@pytest.mark.parametrize(
    ("header", "url"),
    [
        (f"<mailto:a@example.org>,\r\n <{LINK[:20]}\r\n {LINK[20:]}>", LINK),
        ("<mailto:a@example.org?subject=stop> (by mail)", "mailto:a@example.org?subject=stop"),
        ("=?us-ascii?Q?=3Chttps=3A=2F=2Fexample=2Eorg=2Fu=3E?=", "https://example.org/u"),
        ("<javascript:alert(1)>", None),
    ],
)
def test_list_unsubscribe(header, url):
    assert read(f"List-Unsubscribe: {header}\r\n\r\nText".encode()).contents.unsubscribe_url == url


@pytest.mark.parametrize("start", ["?e=", "?u=e%3D", "/c/1/", "/c/12/", "/c/123/", "/c/1234/"])
@pytest.mark.parametrize(
    "encode",
    [
        lambda raw: quote(b64encode(raw)),
        lambda raw: urlsafe_b64encode(b'{"to":"%s"}' % raw).decode().rstrip("="),
        lambda raw: b64encode(b"?e=" + quote(raw).encode()).decode(),
        bytes.hex,
    ],
    ids=["base64", "in JSON", "in a query", "hexadecimal"],
)
def test_a_coded_address_in_a_link_is_masked_but_for_its_owner(start, encode):
    code = encode(TO.encode())
    link = f"https://example.org{start}{code}&n=1"
    for shown in (mail.masked(link), mail.masked_for("f" * 24, link, ADDRESS)):
        assert code[8:30] not in shown
        assert shown.endswith("&n=1")
    assert mail.masked_for(TAG, link, ADDRESS) == link
    harmless = link.replace(code, encode(b"a reader with a rather long name@example.com"))
    assert mail.masked(harmless) == harmless
