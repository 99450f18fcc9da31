"""Extracts full text in a process of its own, so that no page holds up the worker's threads."""

import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from fetcher.parsing.errors import NoArticle
from fetcher.parsing.fields.bodies import Body

LONGEST_SECONDS = 10
IDLE_SECONDS = 300  # after which the process ends, and gives its memory back
_turn = threading.Lock()
_process: subprocess.Popen[bytes] | None = None
_last_used = 0.0


def extract(page: bytes, url: str, content_type: str, own_html: str) -> Body:
    """`fetcher.parsing.full_text.extract`, one page at a time."""
    global _process, _last_used
    with _turn:
        if (
            not _process
            or _process.poll() is not None
            or time.monotonic() - _last_used > IDLE_SECONDS / 2
        ):
            _process = _start(instead_of=_process)
        assert _process.stdin and _process.stdout  # noqa: PT018
        try:
            pickle.dump((LONGEST_SECONDS, page, url, content_type, own_html), _process.stdin)
            _process.stdin.flush()
            result: Body | NoArticle = pickle.load(_process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            _process.wait()
            raise NoArticle("The page is too complex to read.") from None
        _last_used = time.monotonic()
    if isinstance(result, NoArticle):
        raise result
    return result


def _start(instead_of: subprocess.Popen[bytes] | None) -> subprocess.Popen[bytes]:
    if instead_of:
        with suppress(BrokenPipeError), instead_of:
            instead_of.kill()
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]
    return subprocess.Popen(
        [sys.executable, "-P", "-W", "ignore", __file__],
        env={**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,  # it ends with its input, not at a Ctrl-C amid a page
    )


def _serve() -> None:
    """The timers end this process, whatever a library is doing."""
    import logging

    from fetcher.parsing import full_text

    logging.disable()  # the libraries would quote pages and their addresses
    os.nice(10)
    with suppress(EOFError, BrokenPipeError):
        while True:
            signal.alarm(IDLE_SECONDS)
            seconds, *page = pickle.load(sys.stdin.buffer)
            signal.setitimer(signal.ITIMER_PROF, seconds)
            try:
                result: Body | NoArticle = full_text.extract(*page)
            except NoArticle as error:
                result = error
            signal.setitimer(signal.ITIMER_PROF, 0)
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.flush()


if __name__ == "__main__":
    _serve()
