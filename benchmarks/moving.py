"""Importing and exporting a large account, while another user goes on marking articles."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from sqlalchemy import select

from benchmarks.rig import corpus
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import family, megabytes
from models.accounts import users
from models.base.settings import Settings
from models.database import Database, tables
from models.database.migration import migrate
from models.library.marks import marks


def write_archive(path: Path, feeds: int, each: int) -> None:
    """Nine in ten articles are read, and one in a hundred is starred. No feed is fetched."""
    bodies, now = corpus.articles(None), datetime.now(UTC)
    with gzip.open(path, "wt", compresslevel=1) as file:

        def write(kind: str, **fields: object) -> None:
            print(json.dumps({"type": kind, **fields}), file=file)

        write("feedloom-archive", format=1)
        for n in range(feeds * each):
            url, (title, html) = f"http://127.0.0.1/{n // each}", bodies[n % len(bodies)]
            if not n % each:
                write("feed", url=url, paused=True)
            write(
                "article",
                feed=url,
                title=f"{title} {n}",
                link=f"{url}/{n}",
                html=html.replace(" ", f" {n} ", 24),  # or every body would have 100 copies
                published_at=(now - timedelta(hours=7 * (each - n % each))).isoformat(),
                read=bool(n % 10),
                starred=not n % 100,
            )
        write("end")


def start(url: str, *words: object) -> subprocess.Popen:
    command, env = [sys.executable, "-m", "cli", *map(str, words)], {"DATABASE_URL": url}
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    return subprocess.Popen(command, env=os.environ | env, **quiet)


def measure(url: str, folder: Path, feeds: int, each: int, steps: list[str]) -> None:
    db = Database(Settings(DATABASE_URL=url))
    migrate(db)
    mover, other = (users.create(db, f"{n}@example.com", "a long password") for n in "ab")
    write_archive(small := folder / "small.gz", 1, 1)
    write_archive(large := folder / "large.gz", feeds, each)
    start(url, "import", small, "--user", other.email).wait()
    with db.read() as tx:
        theirs = tx.column(select(tables.marks.c.article_id))
    commands = {
        "import": ("import", large),
        "again": ("import", large),
        "export": ("export", "--all"),
    }
    for step in steps:
        began, before, waits, peak = time.perf_counter(), os.times(), [], 0.0
        process = start(url, *commands[step], "--user", mover.email)
        while process.poll() is None:
            asked = time.perf_counter()
            marks.set_marks(db, other.id, theirs, len(waits) % 2 == 0, None)
            waits.append(1000 * (time.perf_counter() - asked))
            with suppress(StopIteration, OSError):  # it has just ended
                peak = max(peak, sum(map(megabytes, family(process.pid))))
            time.sleep(0.1)
        took, cpu = time.perf_counter() - began, sum(os.times()[2:4]) - sum(before[2:4])
        with db.read() as tx:
            held = tx.count(tables.marks, tables.marks.c.user_id == mover.id)
        assert (process.returncode, held) == (0, feeds * each), "articles are missing or doubled"
        print(
            f"{step}: {took:.0f} s ({cpu:.0f} s of processor), {peak:.0f} MB at most. Another"
            f" user's write: median {median(waits):.0f} ms, longest {max(waits):.0f} ms",
            flush=True,
        )
    db.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=int, default=200)
    parser.add_argument("--each", type=int, default=500, help="articles in a feed")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--then", nargs="*", choices=["again", "export"], default=["export"])
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="feedloom-bench-")))
        url = f"sqlite:///{folder}/feedloom.db"
        if options.postgres:
            url = stack.enter_context(Postgres().running()).new_database()
        measure(url, folder, options.feeds, options.each, ["import", *options.then])


if __name__ == "__main__":
    main()
