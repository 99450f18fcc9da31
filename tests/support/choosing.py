"""Choosing the tests of CI's second run, from what its first run has written down.

The second run takes what the first has skipped. Above `models`, many tests vary the input and not
the statements. So there PostgreSQL gets a test only if it ran a statement on SQLite that no test
which is already chosen did. The tests of the worker, of processes and of syncing all run.
"""

import os
import zlib
from pathlib import Path

from sqlalchemy import Engine, event

FOLDER = (name := os.environ.get("TEST_RECORDS")) and Path(name)
SAMPLED = ("tests/api/", "tests/fetcher/")
WHOLE = ("tests/api/test_changes", "tests/fetcher/test_broker", "tests/fetcher/worker/")
_statements = set()


def watch():
    @event.listens_for(Engine, "before_cursor_execute")
    def note(_connection, _cursor, statement, *_):
        _statements.add(statement)


def record(report):
    """Write down a test that has passed, with its statements. Each process has its own file."""
    if report.when == "call":
        hashes = " ".join(str(zlib.crc32(statement.encode())) for statement in list(_statements))
        _statements.clear()
        if report.passed:
            with (FOLDER / str(os.getpid())).open("a") as file:
                file.write(f"{report.nodeid}\t{hashes}\n")


def still_to_run(items):
    lines = (line for file in FOLDER.glob("*") for line in file.read_text().split("\n") if line)
    passed = {name: set(hashes.split()) for name, hashes in (n.rsplit("\t", 1) for n in lines)}
    rest = [item for item in items if item.nodeid not in passed]
    on_sqlite = {item: passed.get(_twin_of(item)) for item in rest}
    spare = [item for item in rest if on_sqlite[item] is not None and _is_sampled(item)]
    covered = set().union(*(on_sqlite[item] or () for item in set(rest) - set(spare)))
    left_out = set()
    for item in spare:
        if on_sqlite[item] <= covered:
            left_out.add(item)
        covered |= on_sqlite[item]
    return [item for item in rest if item not in left_out]


def _twin_of(item):
    function, bracket, case = item.nodeid.partition("[")
    return function + bracket + case.replace("postgres", "sqlite")


def _is_sampled(item):
    is_whole = item.nodeid.startswith(WHOLE) or "commands" in item.fixturenames
    return item.nodeid.startswith(SAMPLED) and not is_whole
