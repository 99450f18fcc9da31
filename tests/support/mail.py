"""A real IMAP server on loopback, and messages as senders write them."""

import grp
import os
import pwd
import socket
import ssl
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.policy import SMTP
from itertools import count
from pathlib import Path

import trustme
from imapclient import IMAPClient

from tests.support.loom import until
from tests.support.programs import program

ADDRESS, PASSWORD = "news@example.com", "p@ss/wörd#1"
CONFIG = """
base_dir = {home}/run
state_dir = {home}/state
log_path = {home}/log
listen = 127.0.0.1
protocols = imap
ssl_cert = <{home}/server.pem
ssl_key = <{home}/server.pem
mail_location = maildir:{home}/mail/%n
mail_fsync = never
first_valid_uid = 1
auth_failure_delay = 0
default_login_user = {user}
default_internal_user = {user}
default_internal_group = {group}
passdb {{
  driver = static
  args = password={password}
}}
userdb {{
  driver = static
  args = uid={user} gid={group}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""
_numbers = count()


class Mailbox:
    """A new account, as its other users see it."""

    def __init__(self, ca_file, port, starttls_port):
        self.port, self.starttls_port, self.ca_file = port, starttls_port, ca_file
        self.name = f"box{next(_numbers)}@example.com"
        context = ssl.create_default_context(cafile=ca_file)
        self.client = IMAPClient("127.0.0.1", port, ssl_context=context, timeout=30)
        self.client.plain_login(self.name, PASSWORD)
        self.folder = "News letters"
        self.client.create_folder(self.folder)
        self.url = f"imaps://{self.name}:{PASSWORD}@127.0.0.1:{port}/{self.folder}"
        self.settings = {"mail_url": self.url, "mail_address": ADDRESS, "mail_ca_file": ca_file}

    def put(self, *messages, flags=()):
        for message in messages:
            self.client.append(self.folder, bytes(message), flags)

    def held(self):
        """The subject and the flags of each message."""
        self.client.select_folder(self.folder, readonly=True)
        found = self.client.fetch(self.client.search(), ["ENVELOPE", "FLAGS"]).values()
        self.client.unselect_folder()
        return {m[b"ENVELOPE"].subject.decode(): set(m[b"FLAGS"]) - {b"\\Recent"} for m in found}

    def renumber(self, *first):
        """Make the folder anew, with another UIDVALIDITY, and with these before its messages."""
        self.client.rename_folder(self.folder, "Old")
        self.client.create_folder(self.folder)
        self.put(*first)
        self.client.select_folder("Old")
        self.client.copy(self.client.search(), self.folder)
        self.client.unselect_folder()


@contextmanager
def dovecot():
    """Yields the arguments of a `Mailbox`."""
    command = program("dovecot")
    user = pwd.getpwuid(os.getuid()) if os.getuid() else pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        home, authority = Path(folder), trustme.CA()
        os.chown(home, user.pw_uid, user.pw_gid)
        authority.cert_pem.write_to_path(home / "ca.pem")
        certificate = authority.issue_cert("127.0.0.1")
        certificate.private_key_and_cert_chain_pem.write_to_path(home / "server.pem")
        with (
            socket.create_server(("127.0.0.1", 0)) as a,
            socket.create_server(("127.0.0.1", 0)) as b,
        ):
            ports = {"port": a.getsockname()[1], "starttls_port": b.getsockname()[1]}
        names = {"user": user.pw_name, "group": grp.getgrgid(user.pw_gid).gr_name}
        config = CONFIG.format(home=home, password=PASSWORD, **names, **ports)
        (home / "conf").write_text(
            config.replace(f"= password={PASSWORD}", f'= "password={PASSWORD}"')
        )
        with subprocess.Popen([command, "-F", "-c", home / "conf"]) as server:
            try:
                until(lambda: server.poll() is not None or _listens(ports["port"]))
                yield home / "ca.pem", *ports.values()
            finally:
                server.terminate()


def _listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


def letter(to, subject="Issue 1", html=None, text=None, pictures=None, **headers):
    message = EmailMessage(SMTP)
    usual = {"From": "The Tide <tide@example.org>", "Date": "Tue, 10 Mar 2026 09:00:00 +0100"}
    for name, value in (usual | {"To": to, "Subject": subject} | headers).items():
        if value:
            message[name.replace("_", "-")] = value
    message.set_content(text or f"The text of {subject}.")
    if html:
        message.add_alternative(html, subtype="html")
    for name, content in (pictures or {}).items():
        message.get_payload()[1].add_related(content, "image", "png", cid=f"<{name}>")
    return message


def newsletter(user, title="Tide"):
    """Returns the new feed's ID and address."""
    add = "mutation($title: String!) { addMailFeed(title: $title) { id mailAddress } }"
    return tuple(user(add, title=title).values())
