"""Stopping when told to."""

import signal
from collections.abc import Callable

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
