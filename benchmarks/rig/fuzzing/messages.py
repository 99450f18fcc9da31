"""Targets for mail, a model's digest, and the addresses of sites and of Apprise's services."""

import re

from benchmarks.rig.fuzzing.promises import (
    HTML,
    URL,
    Target,
    as_json,
    check_drafts,
    check_web_address,
    filled,
    text_in,
)
from fetcher.jobs.digests import prompts
from fetcher.mail import messages
from fetcher.parsing.webfinger import PROFILE_PAGE, profile_page
from models.base import urls
from models.base.errors import BadInput
from models.base.text.characters import is_storable
from models.features.webhooks import addresses
from models.sources import known_sites, privacy
from tests.support.mail import ADDRESS, letter
from tests.support.pages import PNG

SECRET = "s3cr3tw0rd"


def mail(data: bytes) -> None:
    """The worker survives an exception here, but the user then gets only a notice."""
    assert all(map(is_storable, messages.tags_of(data, ADDRESS))), "unstorable tag"
    message = messages.read(data, messages.guid_of(data, None), None)
    check_drafts([message.draft])
    assert is_storable(message.contents.unsubscribe_url or ""), "unstorable link"


def digests(data: bytes) -> None:
    given = [prompts.Excerpt(n // 2, 100 + n, "", "", "", "") for n in range(4)]
    prompts.without_citations(text_in(data))
    for passages in prompts.passages_by_topic(text_in(data), given).values():
        assert all(100 <= id_ < 104 for _, ids in passages for id_ in ids), "unknown article"


def sites(data: bytes) -> None:
    page = profile_page(filled(WEBFINGER, data, as_json))
    assert page is None or urls.normalise(page) == page, "more than one spelling"
    try:
        url = known_sites.url_of(text_in(data))
    except BadInput:
        return
    for place in known_sites.places_to_look(url):
        check_web_address(place)
        assert urls.host_of(place) in KNOWN_HOSTS, "another site"
    if query := known_sites.webfinger_query(url):
        assert urls.host_of(query) == urls.host_of(url), "another site"
    assert all(privacy.secrets_in(url)), "an empty secret"


def services(data: bytes) -> None:
    """Only read a webhook's address. Nothing is sent."""
    try:
        url = addresses.normalise(text_in(data))
    except BadInput:
        return
    shown = addresses.masked(url)
    assert is_storable(url + addresses.for_apprise(url) + addresses.label(url)), "unstorable"
    assert addresses.edited(shown, url) == url, "changed by saving it as shown"
    if re.match(rf"\w+://\w+:{SECRET}@[\w.]+(/|$)", url) and url.count(SECRET) == 1:
        assert SECRET not in shown + addresses.label(url), "a password is shown"


TO = ADDRESS.replace("@", f"+{'a' * 24}@")
LAYOUT = f'<table><tr><td style="display:none">A<td>{HTML}<img src="cid:top"></table>'
LETTERS = (
    str(letter(TO, "Café", LAYOUT, None, {"top": PNG}, List_Unsubscribe=f"<{URL}>")),
    f"To: {TO}\nFrom: =?koi8-r?b?8MXU0Q==?= <a@example.org>\nContent-Type: text/plain;"
    f" format=flowed; delsp=yes\n\n> A \n> b\n\n* c {URL}\n-- \nD",
    "Content-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: message/rfc822\n\n"
    "Subject: A\n\nB\n--b\nContent-Disposition: attachment; filename*=utf-8''a%20b\n\nC\n--b--",
)
HEADERS = """Content-Type: Content-Transfer-Encoding: Content-Disposition: Content-ID: base64
    quoted-printable x-uuencode multipart/alternative text/html =?utf-8?q? ?= *0*= utf-7 idna"""
WEBFINGER = f'{{"links":[{{"rel":"{PROFILE_PAGE}","href":@}}]}}'
KNOWN_HOSTS = ("www.youtube.com", "www.reddit.com", "github.com", "bsky.app")
SITES = (
    *("@a@social.example", "@a.bsky.social", "r/a+b/top?t=week", "u/a", "github.com/a/b.git"),
    *("github.com/a/b/commits/c", "youtube.com/@a/videos", "m.youtube.com/watch?v=a&list=b"),
)
SERVICES = (
    f"ntfys://a:{SECRET}@push.example/topic",
    f"<mailtos://a@b.example:{SECRET}@smtp.example:465?to=c@d.example>",
    f"wallabags://a:{SECRET}@read.example?client_id=1&client_secret=2",
    f"https://a:{SECRET}@hook.example/a?b=c",
    *("linkding://token@[::1]:9/a", "tgram://1:a/2", "https://discord.com/api/webhooks/1/a?b"),
)
TARGETS = {
    "mail": Target(mail, 2048, LETTERS, HEADERS),
    "digests": Target(digests, 300, ("A [1][2]. B 【n: 3–4】(a), c [^1, 9]\nD",)),
    "sites": Target(sites, 200, SITES),
    "services": Target(services, 200, SERVICES, "*** :// %40"),
}
