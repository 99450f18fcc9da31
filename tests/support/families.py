"""Finding and pausing the processes that a test's own command has started. Linux only."""

import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.support.loom import until
from tests.support.processes import http_client

needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="reads /proc")


class Member(NamedTuple):
    pid: int
    parent: int
    words: list[str]


def family(leader):
    """The living processes in the session of one that `Commands.start` gave."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            state, parent, _, session, *_ = (folder / "stat").read_text().rpartition(")")[2].split()
            if int(session) == leader.pid and state != "Z":
                words = (folder / "cmdline").read_text().split("\0")
                found.append(Member(int(folder.name), int(parent), words))
    return found


def gunicorn_workers(leader, count):
    """They are forks, so each has the command line of its parent."""

    def forks():
        members = {one.pid: one for one in family(leader)}
        found = [
            one.pid
            for one in members.values()
            if one.parent in members and one.words == members[one.parent].words
        ]
        return len(found) == count and found

    return until(forks, seconds=90)


def _stop_between_writes(pid):
    """A process that stopped with SQLite's lock file open could hold up all other writers."""
    folder = Path(f"/proc/{pid}")
    os.kill(pid, signal.SIGSTOP)
    until(lambda: "T (stopped)" in (folder / "status").read_text())
    if any(file.resolve().name.endswith("-lock") for file in (folder / "fd").iterdir()):
        os.kill(pid, signal.SIGCONT)
        return False
    return True


@contextmanager
def paused(pid):
    try:
        until(lambda: _stop_between_writes(pid))
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def assert_workers_share_one_limit(workers, url, spent=0):
    """Each of two answers half of a stranger's minute while the other is paused."""
    stranger = http_client(url)
    for pid, share in zip(workers, [30 - spent, 30], strict=True):
        with paused(pid):
            for _ in range(share):
                assert stranger("{ __typename }") == "Query"
    for pid in workers:
        with paused(pid):
            assert stranger.error("{ __typename }").code == "RATE_LIMITED"


def slowly_until(check):
    """Polls within an admin's requests a minute."""
    return until(lambda: check() or time.sleep(0.25))
