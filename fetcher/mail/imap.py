"""The operator's IMAP folder, over verified TLS. Reading a message sets no flag on it."""

import hashlib
import ssl
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any, NamedTuple

import certifi
from imapclient import IMAPClient, exceptions

from models.base import mail
from models.base.settings import Settings
from models.base.text.characters import one_line
from models.database.tables.source import FetchErrorCode
from models.sources.failures import Failure, FailureKind

MAX_HEADER_BYTES = 100_000
# The library refuses a line of over a megabyte, so a large folder is searched in parts.
# They overlap, in case another client removes messages meanwhile.
SEARCH_STEP, SEARCH_WIDTH = 40_000, 50_000
CAUSE = "The server's mailbox for newsletters cannot be read. Mail waits there meanwhile."


class Fetched(NamedTuple):
    data: bytes
    size: int  # of the whole message
    arrived_at: datetime | None


class Folder:
    def __init__(self, client: IMAPClient, login: mail.Login, address: str) -> None:
        self._client = client
        selected = client.select_folder(login.folder)
        self._count = selected[b"EXISTS"]
        named = (login.host, login.name, login.folder, address, selected[b"UIDVALIDITY"])
        self.numbering = hashlib.sha256(repr(named).encode()).hexdigest()[:16]

    def uids_after(self, last: int) -> list[int]:
        found = set[int]()
        for start in range(1, self._count + 1, SEARCH_STEP):
            part = f"{start}:{min(start + SEARCH_WIDTH, self._count)}"
            found.update(self._client.search(f"{part} UID {last + 1}:*"))
        return sorted(uid for uid in found if uid > last)  # "*" always matches the newest

    def headers(self, uids: Sequence[int]) -> dict[int, Fetched]:
        return self._fetch(uids, f"BODY.PEEK[HEADER]<0.{MAX_HEADER_BYTES}>", b"BODY[HEADER]<0>")

    def messages(self, uids: Sequence[int]) -> dict[int, Fetched]:
        return self._fetch(uids, "BODY.PEEK[]", b"BODY[]")

    def _fetch(self, uids: Sequence[int], part: str, key: bytes) -> dict[int, Fetched]:
        """Return a part of each of these messages that is still there."""
        replies: dict[int, Any] = self._client.fetch(uids, [part, "RFC822.SIZE", "INTERNALDATE"])
        return {
            uid: Fetched(reply[key], reply[b"RFC822.SIZE"], at and at.astimezone(UTC))
            for uid, reply in replies.items()
            if reply.get(key) is not None
            for at in [reply.get(b"INTERNALDATE")]
        }

    def remove(self, uid: int) -> None:
        """Remove a message. A plain EXPUNGE would also take what someone else has flagged."""
        self._client.delete_messages([uid], silent=True)
        if self._client.has_capability("UIDPLUS"):
            self._client.uid_expunge([uid])


@contextmanager
def opened(settings: Settings) -> Iterator[Folder]:
    """Sign in and open the folder. Trouble with the server, now or later, raises `Failure`."""
    assert settings.mail_url and settings.mail_address  # noqa: PT018
    login = mail.login_in(settings.mail_url.get_secret_value())
    try:
        context = ssl.create_default_context(cafile=settings.mail_ca_file or certifi.where())
        with IMAPClient(
            login.host,
            login.port,
            ssl=not login.uses_starttls,
            ssl_context=context,
            timeout=settings.fetch_timeout_seconds,
        ) as client:
            client.normalise_times = False
            if login.uses_starttls:
                client.starttls(context)
            is_ascii = (login.name + login.password).isascii()  # LOGIN can send nothing else
            (client.login if is_ascii else client.plain_login)(login.name, login.password)
            yield Folder(client, login, settings.mail_address)
    except (OSError, exceptions.IMAPClientError) as error:
        raise _failure(error, login) from None


def _failure(error: Exception, login: mail.Login) -> Failure:
    """Explain an error. Every user can read the advice, so it names neither server nor account."""
    said = str(error)
    for secret in (login.password, login.name, login.host):
        said = said.replace(secret, "…")
    said = one_line(said)[:200].rstrip(".")
    code, advice = FetchErrorCode.NETWORK, f"Check FEEDLOOM_MAIL_URL. The error was: {said}."
    if isinstance(error, exceptions.LoginError):
        code = FetchErrorCode.UNAUTHORIZED
        advice = "The mail server refused the name or password in FEEDLOOM_MAIL_URL."
    elif isinstance(error, ssl.SSLCertVerificationError):
        code = FetchErrorCode.TLS
        advice = f"For a private authority, set FEEDLOOM_MAIL_CA_FILE. The error was: {said}."
    elif isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError):
        advice = "The server in FEEDLOOM_MAIL_URL closed the connection. It may be down."
    elif isinstance(error, ssl.SSLError | exceptions.CapabilityError):
        code = FetchErrorCode.TLS
        advice = f"FEEDLOOM_MAIL_URL needs imaps:// for TLS, or imap:// for STARTTLS: {said}."
    elif isinstance(error, TimeoutError):
        code, advice = FetchErrorCode.TIMEOUT, "The server in FEEDLOOM_MAIL_URL does not answer."
    return Failure(code, FailureKind.TRANSIENT, CAUSE, advice=advice)
