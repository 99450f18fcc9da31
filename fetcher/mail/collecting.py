"""Looks at the mailbox, on a thread of their own, so that a slow server holds up no fetch.

A look sorts the new messages by their headers, and then takes those that have a recipient. A
message is struck off last, so after a crash it is taken again, and its receipt keeps it single.
The thread is needed since IMAP is no request flow. Its worker holds the mailbox as it would a host.
"""

import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from fetcher import children
from fetcher.mail import imap, messages
from models.base import telemetry
from models.base.batches import batched
from models.base.database_errors import OUTAGES
from models.database import Database
from models.database.tables.source import FetchErrorCode
from models.features.mail import mailbox
from models.sources.addresses import NEWSLETTERS
from models.sources.failures import Failure, FailureKind
from models.workflows import newsletters
from models.workflows.attempts.recording import Recorded

MAX_BYTES = 15 * 2**20  # of a message, as it is sent
MOST_TRIES = 3
HEADERS_AT_ONCE = 200
LONGEST_TAKING = timedelta(minutes=2)  # of a worker's look, so that no backlog keeps new mail out
CHECK_SECONDS = 2  # between checks whether a look is due
PAUSE_AFTER_REFUSAL = 600  # seconds, since servers lock out those who keep trying a password
TOO_LARGE = f"This message is larger than the limit of {MAX_BYTES // 2**20} MB."
UNREADABLE = "This message could not be read."
LANE = children.Lane(processes=1, cpu_seconds=20, idle_seconds=30, niceness=10, memory_mb=1000)


class _Interrupted(Exception):
    """The worker is stopping, or another has taken the mailbox over."""


class Collector:
    """`token` is one of the worker's own, so the mailbox is freed if the worker dies."""

    def __init__(self, db: Database, token: int, tell: Callable[[list[Recorded]], object]) -> None:
        self._db, self._token, self._tell = db, token, tell
        self._stopping = threading.Event()
        self._thread: threading.Thread | None = None

    def start(self, *, once: bool = False) -> None:
        """Look at every interval or, with `once`, now."""
        self._thread = threading.Thread(target=self._run, args=[once], name="mail", daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return bool(self._thread and self._thread.is_alive())

    def stop(self) -> None:
        self._stopping.set()
        if self._thread:
            self._thread.join(2)
        if self.is_running:  # it is waiting for the server, and takes no further message
            with suppress(*OUTAGES):
                mailbox.release(self._db, self._token, self._db.now())

    def _run(self, once: bool) -> None:
        while True:
            with telemetry.surviving("mail"):
                if once or mailbox.is_due(self._db):
                    self.look(only_if_due=not once)
            if once or self._stopping.wait(CHECK_SECONDS):
                return

    def look(self, *, only_if_due: bool = False) -> None:
        """Take what is waiting, unless another worker is at it."""
        db, pause = self._db, self._db.settings.mail_interval_seconds
        if not mailbox.hold(db, self._token, only_if_due=only_if_due):
            return
        try:
            failure = self._failure_of_collecting(is_routine=only_if_due)
            newsletters.note_look(db, failure)
            if failure:
                telemetry.warn("mailbox_failed", error=failure.code, message=failure.advice)
                if failure.code is FetchErrorCode.UNAUTHORIZED:
                    pause = max(pause, PAUSE_AFTER_REFUSAL)
        except _Interrupted:
            pause = 0
        finally:
            mailbox.release(db, self._token, db.now() + timedelta(seconds=pause))

    def _failure_of_collecting(self, is_routine: bool) -> Failure | None:
        try:
            with imap.opened(self._db.settings) as folder:
                self._sort(folder)
                ends_at = self._db.now() + LONGEST_TAKING
                for waiting in mailbox.next_messages(self._db, folder.numbering):
                    if is_routine and self._db.now() > ends_at:
                        break
                    self._take(folder, waiting)
        except Failure as failure:
            return failure
        except (_Interrupted, *OUTAGES):
            raise
        except Exception as error:
            telemetry.report(error, "mail")
            advice = "This is a bug in Feedloom; see the worker's log."
            return Failure(
                FetchErrorCode.INTERNAL, FailureKind.TRANSIENT, imap.CAUSE, advice=advice
            )
        return None

    def _go_on(self) -> None:
        if self._stopping.is_set() or not mailbox.hold(self._db, self._token):
            raise _Interrupted

    def _sort(self, folder: imap.Folder) -> None:
        address = self._db.settings.mail_address or ""
        last = mailbox.last_sorted(self._db, folder.numbering)
        for uids in batched(folder.uids_after(last), HEADERS_AT_ONCE):
            self._go_on()
            found = {
                uid: (header.size, messages.tags_of(header.data, address))
                for uid, header in folder.headers(uids).items()
            }
            mailbox.note_sorted(self._db, folder.numbering, uids[-1], found)

    def _take(self, folder: imap.Folder, waiting: mailbox.Waiting) -> None:
        db, uid = self._db, waiting.uid
        which = mailbox.is_message(folder.numbering, uid)
        with db.read() as tx:
            if all(mailbox.holdup(tx, each) for each in mailbox.with_mail(tx, which)):
                return
        self._go_on()
        with db.write() as tx:  # the try counts now, in case the message ends the connection
            mailbox.set_tries(tx, which, waiting.tries + 1)
        trouble = UNREADABLE if waiting.tries >= MOST_TRIES else ""
        trouble = TOO_LARGE if waiting.size > MAX_BYTES else trouble
        if not (fetched := (folder.headers if trouble else folder.messages)([uid]).get(uid)):
            mailbox.strike_off(db, which)  # someone else has removed it
            return
        receipt = newsletters.receive(db, which, _read(fetched, trouble))
        for log in receipt.logs:
            telemetry.info("mail_stored", source=log.source_id)
        self._tell([Recorded(NEWSLETTERS, log) for log in receipt.logs])
        if receipt.may_go:
            folder.remove(uid)
        mailbox.strike_off(db, which, None if receipt.may_go else receipt.tags)


def _read(fetched: imap.Fetched, trouble: str) -> newsletters.Message:
    """Read a message in a child process. Failing that, its headers or nothing make a notice."""
    known = (messages.guid_of(fetched.data, fetched.arrived_at), fetched.arrived_at)
    headers = fetched.data[: imap.MAX_HEADER_BYTES].partition(b"\r\n\r\n")[0]
    for raw, notice in ((fetched.data, trouble), (headers, trouble or UNREADABLE)):
        try:
            message: newsletters.Message = children.call(
                LANE, "fetcher.mail.messages:read", raw, *known, notice
            )
            return message
        except OSError:  # no process could start, which is no fault of the message
            raise
        except Exception as error:
            telemetry.warn("mail_unreadable", error=type(error).__name__)
    return messages.read(b"", *known, trouble or UNREADABLE)
