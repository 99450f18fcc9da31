"""Holding Apprise to the rules of every other request, for the rest of this process's life.

Its services open their own connections, and some read a file that their address names. Python
reports each connection, file and program to an audit hook, which refuses those that break a rule.
"""

import mimetypes
import os
import socket
import sys
import sysconfig
import zoneinfo
from dataclasses import dataclass, field
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NoReturn
from urllib.parse import urlsplit

import idna
import requests

from fetcher.http.addresses import may_connect
from fetcher.messages.content import Rules, Trouble

# Where Python's and the libraries' own files are.
READABLE = [sysconfig.get_path("stdlib"), str(Path(requests.__file__).parents[1]), *zoneinfo.TZPATH]
PROGRAMS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system")
LOCAL = Trouble("SERVICE", "was to use a file or program of the server's, which is not allowed.")


@dataclass
class Sending:
    """One message's rules, and what has gone wrong with it."""

    rules: Rules
    refusals: list[Trouble] = field(default_factory=list)  # ours
    troubles: list[Trouble] = field(default_factory=list)  # the receiver's
    is_at_proxy: bool = False  # which is the operator's, and may have any address

    def refuse(self, trouble: Trouble) -> NoReturn:
        self.refusals.append(trouble)
        raise PermissionError(trouble.code)

    def check_name(self, host: str | bytes | None) -> None:
        name = host.decode() if isinstance(host, bytes) else host or ""
        if not name.isascii():
            name = idna.encode(name, uts46=True).decode()
        labels = name.lower().rstrip(".").split(".")
        for domain in (".".join(labels[start:]) for start in range(len(labels))):
            if domain in self.rules.blocked_domains:
                self.refuse(Trouble("BLOCKED", domain))

    def check_address(self, address: object) -> None:
        """A name is refused too, since it would be looked up again after this check."""
        try:
            host = str(
                ip_address(address[0].partition("%")[0] if isinstance(address, tuple) else "")
            )
        except ValueError:
            self.refuse(Trouble("PRIVATE_ADDRESS"))
        self.check_name(host)
        if not may_connect(host, self.rules.allowed_networks):
            self.refuse(Trouble("PRIVATE_ADDRESS"))


current = Sending(Rules((), frozenset(), None, 0))
_send = requests.Session.send


def _audit(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and not isinstance(arguments[0], int):
        path = Path(os.path.abspath(os.fsdecode(arguments[0])))
        if not any(path.is_relative_to(folder) for folder in READABLE):
            current.refuse(LOCAL)
    elif event in PROGRAMS:
        current.refuse(LOCAL)
    elif current.is_at_proxy:
        pass
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        current.check_name(arguments[0])
    elif event in ("socket.connect", "socket.sendto", "socket.sendmsg") and arguments[1]:
        current.check_address(arguments[1])


def _send_noting_replies(
    session: requests.Session, request: requests.PreparedRequest, **options: Any
) -> requests.Response:
    """Send through the operator's proxy, if there is one, and note a reply that is no success."""
    proxy = current.rules.proxy_url
    if proxy:  # it picks the address, so all of them have to pass
        for *_, address in socket.getaddrinfo(urlsplit(request.url or "").hostname, 80):
            current.check_address(address)
    current.is_at_proxy = bool(proxy)
    try:
        options |= {"proxies": {"all": proxy} if proxy else {}, "allow_redirects": False}
        reply = _send(session, request, **options)
    finally:
        current.is_at_proxy = False
    if reply.status_code >= 300:
        wait = reply.headers.get("Retry-After", "")
        current.troubles.append(Trouble("HTTP", wait, reply.status_code))
    return reply


def install() -> None:
    mimetypes.init()  # which reads the system's list
    os.environ["NETRC"] = os.path.join(READABLE[0], "none")  # the operator's logins stay theirs
    requests.Session.send = _send_noting_replies  # type: ignore[method-assign, assignment]
    sys.addaudithook(_audit)
