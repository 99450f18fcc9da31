"""The pool of child processes, which call functions free of this process's GIL, memory and fate.

Each kind of work has a lane with its own processes and limits, so no kind waits for another.
"""

import logging
import os
import pickle
import resource
import signal
import subprocess
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from logging.handlers import QueueHandler
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any

from models.base import runtime


class Died(Exception):
    """The process ended amid a call: it ran out of time or memory, or a library crashed."""


@dataclass(frozen=True)
class Lane:
    processes: int  # further calls wait
    cpu_seconds: float  # for a call; 0 for no limit
    idle_seconds: int  # after which a process ends
    niceness: int
    memory_mb: int = 0  # of a process; 0 for no limit


FEEDS = Lane(processes=1, cpu_seconds=120, idle_seconds=30, niceness=5)  # a setting says how many
PAGES = Lane(processes=1, cpu_seconds=10, idle_seconds=300, niceness=10)
LISTS = Lane(processes=2, cpu_seconds=10, idle_seconds=120, niceness=10, memory_mb=500)
TOPICS = Lane(processes=1, cpu_seconds=120, idle_seconds=30, niceness=5)
MESSAGES = Lane(processes=4, cpu_seconds=10, idle_seconds=60, niceness=5, memory_mb=300)
IMPORTS = Lane(processes=1, cpu_seconds=0, idle_seconds=300, niceness=0)

_lock = threading.Lock()
_turns: dict[Lane, threading.Semaphore] = {}
_idle: dict[Lane, list["_Child"]] = {}  # used from the end, so that spare processes time out


def call(lane: Lane, name: str, *arguments: object, is_last: bool = False) -> Any:
    """Call `module:function` in a child. Arguments, result and exceptions are pickled.

    Raises `Died`. With `is_last`, the process ends afterwards, to give its memory back.
    """
    with _turns.setdefault(lane, threading.Semaphore(lane.processes)):
        with _lock:
            idle = _idle.setdefault(lane, [])
            child = idle.pop() if idle else _Child(lane)
        try:
            return child.call(name, arguments)
        finally:
            if is_last:
                child.close()
            idle.append(child)


def close(lane: Lane) -> None:
    """End a lane's idle processes. A busy process ends when its parent has, at the latest."""
    with _lock:
        for child in _idle.get(lane, ()):
            child.close()


def reap() -> None:
    """Clear away the processes that have ended while idle, which would stay as zombies."""
    with _lock:
        for child in chain(*_idle.values()):
            child.reap()


class _Child:
    """A process that starts at the first call, and again at a call after it has ended."""

    def __init__(self, lane: Lane) -> None:
        self._lane = lane
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    def call(self, name: str, arguments: tuple[object, ...]) -> Any:
        process = self._running()
        assert process.stdin and process.stdout  # noqa: PT018
        try:
            pickle.dump((name, arguments, self._lane.cpu_seconds), process.stdin)
            process.stdin.flush()
            result, error, records = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.close()
            raise Died from None
        except BaseException:
            self.close()  # or the next call would read the rest of this reply
            raise
        self._last_used = time.monotonic()
        for record in records:
            logging.getLogger(record.name).handle(record)
        if isinstance(error, MemoryError):
            self.close()
            raise Died
        if error:
            raise error
        return result

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process = None

    def reap(self) -> None:
        if self._process and self._process.poll() is not None:
            self.close()

    def _running(self) -> subprocess.Popen[bytes]:
        may_end_soon = time.monotonic() - self._last_used > self._lane.idle_seconds * 0.8
        if may_end_soon or not self._process or self._process.poll() is not None:
            self.close()
            options = map(str, (self._lane.idle_seconds, self._lane.niceness, self._lane.memory_mb))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-m", __name__, *options],
                env=runtime.child_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # it ends with its input, not at a Ctrl-C amid a call
            )
        return self._process


def _serve(idle_seconds: int, niceness: int, memory_mb: int) -> None:
    """Answer the parent's calls. The timers end this process, whatever a library is doing."""
    # systemd and Heroku stop every process at once, and the parent may be waiting for this call.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(niceness)
    if memory_mb:
        with suppress(ValueError):  # macOS refuses
            resource.setrlimit(resource.RLIMIT_DATA, (memory_mb * 2**20,) * 2)
    runtime.collect_less_often()
    logged = SimpleQueue[logging.LogRecord]()
    logging.getLogger("fetcher").addHandler(QueueHandler(logged))
    logging.root.addHandler(logging.NullHandler())  # libraries would quote pages and addresses
    with suppress(EOFError, BrokenPipeError):
        while True:
            signal.alarm(idle_seconds)
            name, arguments, cpu_seconds = pickle.load(sys.stdin.buffer)
            signal.alarm(0)
            function, result, error = resolve_name(name), None, None
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            try:
                result = function(*arguments)
            except Exception as raised:
                raised.add_note("".join(traceback.format_tb(raised.__traceback__)))
                error = raised
            signal.setitimer(signal.ITIMER_PROF, 0)
            records = [logged.get() for _ in range(logged.qsize())]
            pickle.dump((result, error, records), sys.stdout.buffer)
            sys.stdout.flush()


if __name__ == "__main__":
    _serve(*map(int, sys.argv[1:]))
