"""Processes that are forked from this one, so that they share the memory of what it has loaded."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from cli import signals


class Fork:
    """A process that calls a function and exits. It is told to stop if its parent dies.

    The parent must have no other thread, and no open connection to a database.
    """

    def __init__(self, title: str, work: Callable[[], object], lifeline: tuple[int, int]) -> None:
        """`lifeline` is a pipe that all forks share, and only their parent keeps open to write."""
        self.status: int | None = None  # negative for a signal
        # Or a signal that came before the child had reset the parent's handlers would be lost.
        blocked = signal.pthread_sigmask(signal.SIG_BLOCK, signals.STOP_SIGNALS)
        self._pid = os.fork()
        for number in () if self._pid else signals.STOP_SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)
        if not self._pid:
            os.close(lifeline[1])
            threading.Thread(target=_follow_parent, args=lifeline[:1], daemon=True).start()
            _show_as(title)
            work()
            sys.exit()

    def has_ended(self) -> bool:
        if self.status is None and (found := os.waitpid(self._pid, os.WNOHANG))[0]:
            self.status = os.waitstatus_to_exitcode(found[1])
        return self.status is not None

    def wait(self) -> int:
        while not self.has_ended():
            time.sleep(0.005)
        return self.status or 0

    def send(self, number: signal.Signals) -> None:
        if not self.has_ended():
            os.kill(self._pid, number)


def stop(forks: Iterable[Fork], seconds: float) -> None:
    """Ask the processes to stop, and kill those that take longer."""
    deadline, left = time.monotonic() + seconds, list(forks)
    for fork in left:
        fork.send(signal.SIGTERM)
    while left := [fork for fork in left if not fork.has_ended()]:
        time.sleep(0.02)
        if time.monotonic() > deadline:
            left[0].send(signal.SIGKILL)


def _follow_parent(lifeline: int) -> None:
    os.read(lifeline, 1)  # returns when the parent's end closes, even by SIGKILL
    os.kill(os.getpid(), signal.SIGTERM)


def _show_as(title: str) -> None:
    """Let `ps` tell the forks apart, on Linux. setproctitle would let gunicorn rename them too."""
    with suppress(OSError, ValueError), open("/proc/self/mem", "r+b", buffering=0) as memory:
        start, end = map(int, Path("/proc/self/stat").read_text().rpartition(")")[2].split()[45:47])
        memory.seek(start)
        memory.write(f"feedloom\0{title}".encode()[: end - start - 1].ljust(end - start, b"\0"))
