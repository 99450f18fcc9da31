"""Signing in to another reader's server, whichever API it has."""

import re
from collections.abc import Iterator
from contextlib import closing

from fetcher.http import client as http
from fetcher.jobs.importing.apis import google_reader, miniflux
from fetcher.jobs.importing.apis.remote import AGAIN, Remote, json_in
from fetcher.jobs.importing.formats.reader_items import MISSHAPEN
from models.base import urls
from models.base.errors import BadInput, Unauthenticated, Unavailable
from models.base.settings import Settings
from models.workflows.archive.records import Record

# What people copy from the address bar, after the server's own address.
PAGE = re.compile(r"/(v1|unread|feeds|settings|keys|i|api|api/greader\.php|reader/api/0)?/*$")
GOOGLE_READER_AT = ("", "/api/greader.php")
FRESHRSS_IS_OFF = b"Service Unavailable!"
AUTH = re.compile(rb"^Auth=([!-~]+)", re.M)


def records_at(settings: Settings, typed: str, login: str, password: str) -> Iterator[Record]:
    """The operator has typed the address, so it may be a private one."""
    url = PAGE.sub("", urls.without_userinfo(urls.normalise(typed, "--from")).partition("?")[0])
    with closing(http.for_operator(settings, url)) as client:
        try:
            yield from _signed_in(client, url, login, password)
        except MISSHAPEN:
            raise Unavailable(f"{urls.host_of(url)} sent JSON of another form. {AGAIN}") from None


def _signed_in(client: http.Client, url: str, login: str, password: str) -> Iterator[Record]:
    replies = []
    ways = [{"Authorization": miniflux.basic(login, password)}]
    if password.isascii() and password.isprintable():
        ways.append({"X-Auth-Token": password.strip()})
    for headers in ways:
        remote = Remote(client, url, headers)
        replies.append(reply := remote.send("/v1/me"))
        if reply.status == 200 and isinstance(me := json_in(reply), dict) and "username" in me:
            return miniflux.records_at(remote, me)
    for path in GOOGLE_READER_AT:
        form = [("Email", login), ("Passwd", password)]
        replies.append(reply := Remote(client, url + path).send("/accounts/ClientLogin", form))
        if reply.status == 200 and (auth := AUTH.search(reply.body)):
            headers = {"Authorization": f"GoogleLogin auth={auth[1].decode()}"}
            return google_reader.records_at(Remote(client, f"{url}{path}/reader/api/0", headers))
    host, statuses = urls.host_of(url), {reply.status for reply in replies}
    if (reply.status, reply.body.strip()) == (503, FRESHRSS_IS_OFF):
        raise BadInput(
            "--from",
            'is a FreshRSS whose API is off. As its admin, tick "Allow API access" under'
            " Administration, Authentication. Then set an API password in your profile.",
        )
    if statuses & {401, 403}:
        raise Unauthenticated(
            f"{host} refused the login and password. FreshRSS wants the API password of your"
            " profile; Miniflux takes your password or an API key."
        )
    if busy := next((reply for reply in replies if reply.is_busy), None):
        raise Unavailable(f"{host} answered HTTP {busy.status}. Try again later.")
    if moved := urls.if_valid(replies[0].headers.get("Location")):
        raise BadInput("--from", f"redirects to {urls.origin_of(moved)}. Give the final address.")
    raise BadInput(
        "--from", "has neither Miniflux's API nor Google Reader's. Is the API turned on?"
    )
