"""A second Python process that calls functions, free of this one's GIL, memory and fate."""

import logging
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from contextlib import suppress
from logging.handlers import QueueHandler
from pkgutil import resolve_name
from queue import SimpleQueue
from typing import Any

from models.base import runtime


class Died(Exception):
    """The process ended amid a call: it ran out of time or memory, or a library crashed."""


class Child:
    """For one thread at a time. The process starts at the first call, and ends when left idle."""

    def __init__(self, idle_seconds: int, niceness: int) -> None:
        self._idle_seconds, self._niceness = idle_seconds, niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._last_used = 0.0

    def call(self, name: str, *arguments: object, cpu_seconds: float = 0) -> Any:
        """`name` is `module:function`. Arguments, result and exceptions are pickled."""
        process = self._running()
        assert process.stdin and process.stdout  # noqa: PT018
        try:
            pickle.dump((name, arguments, cpu_seconds), process.stdin)
            process.stdin.flush()
            result, error, records = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            self.close()
            raise Died from None
        except BaseException:
            self.close()  # or the next call would read the rest of this one
            raise
        self._last_used = time.monotonic()
        for record in records:
            logging.getLogger(record.name).handle(record)
        if error:
            raise error
        return result

    def close(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process = None

    def _running(self) -> subprocess.Popen[bytes]:
        may_end_soon = time.monotonic() - self._last_used > self._idle_seconds * 0.8
        if may_end_soon or not self._process or self._process.poll() is not None:
            self.close()
            options = map(str, (self._idle_seconds, self._niceness))
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-m", __name__, *options],
                env=runtime.child_environment(),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,  # it ends with its input, not at a Ctrl-C amid a call
            )
        return self._process


def _serve(idle_seconds: int, niceness: int) -> None:
    """The timers end this process, whatever a library is doing."""
    # systemd and Heroku stop every process at once, and the parent may be waiting for this call.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.nice(niceness)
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
