"""Stopping when told to, or when the process that started us is gone."""

import os
import signal
import threading
from collections.abc import Callable

import click

STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM]
if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
    STOP_SIGNALS.append(signal.SIGHUP)
LAST_RESORT_SECONDS = 22


def on_stop(stop: Callable[[], None]) -> None:
    def handle(*_: object) -> None:
        stop()
        # Should a thread be stuck, the alarm ends the process, and the leases run out.
        if not signal.getitimer(signal.ITIMER_REAL)[0]:
            signal.alarm(LAST_RESORT_SECONDS)

    for number in STOP_SIGNALS:
        signal.signal(number, handle)


def _follow_parent(_context: click.Context, _option: click.Parameter, is_supervised: bool) -> None:
    def wait() -> None:
        os.read(0, 1)  # returns when the parent's end of the pipe closes, even by SIGKILL
        os.kill(os.getpid(), signal.SIGTERM)

    if is_supervised:
        threading.Thread(target=wait, name="parent", daemon=True).start()


supervised = click.option(
    "--supervised", is_flag=True, hidden=True, expose_value=False, callback=_follow_parent
)
