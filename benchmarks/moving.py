"""Importing and exporting a large account, while another user goes on marking articles."""

import argparse
import gzip
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median

from sqlalchemy import select

from benchmarks.rig import corpus
from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import family, megabytes, stopping
from benchmarks.rig.product import EMAIL, Api, Product, product
from models.accounts import users
from models.database import tables
from models.library.marks import marks

Work = tuple[subprocess.Popen, Callable[[], bool]]  # who does it, and whether it is done


def write_archive(path: Path, feeds: int, each: int, is_mixed: bool = False) -> None:
    """Nine in ten articles are read, and one in a hundred is starred. No feed is fetched."""
    bodies, now = corpus.articles(None), datetime.now(UTC)
    with gzip.open(path, "wt", compresslevel=1) as file:

        def write(kind: str, **fields: object) -> None:
            print(json.dumps({"type": kind, **fields}), file=file)

        write("feedloom-archive", format=1)
        for n in range(feeds * each):
            feed, place = divmod(n, feeds)[::-1] if is_mixed else divmod(n, each)
            url, (title, html) = f"http://127.0.0.1/{feed}", bodies[n % len(bodies)]
            if not place:
                write("feed", url=url, paused=True)
            write(
                "article",
                feed=url,
                title=f"{title} {n}",
                link=f"{url}/{n}",
                html=html.replace(" ", f" {n} ", 24),  # or every body would have 100 copies
                published_at=(now - timedelta(hours=7 * (each - place))).isoformat(),
                read=bool(n % 10),
                starred=not n % 100,
            )
        write("end")


@contextmanager
def command(ours: Product, *words: object) -> Iterator[Work]:
    line = [sys.executable, "-m", "cli", *map(str, words), "--user", EMAIL]
    quiet = dict.fromkeys(["stdout", "stderr"], subprocess.DEVNULL)
    with subprocess.Popen(line, cwd=ours.folder, env=ours.env, **quiet) as process:
        yield process, lambda: process.poll() is not None
    assert process.returncode == 0, f"{words[0]} failed"


@contextmanager
def upload(ours: Product, file: Path) -> Iterator[Work]:
    """The memory is the worker's. The time includes the start of both processes."""

    def peak() -> float:
        return sum(megabytes(pid, "VmHWM") for pid in family(web.pid))

    with stopping(ours.start("worker")) as worker, stopping(ours.start_web()) as web:
        api = Api(ours.port, ours.token)
        api.rest("/import")
        before = peak()
        api.rest("/import", content := file.read_bytes())
        print(f"A file of {len(content) >> 20} MB adds {peak() - before:.0f} MB to the web's peak.")
        yield worker, lambda: api.rest("/import")["status"] != "PENDING"


def measure(
    ours: Product, server: Postgres | None, feeds: int, each: int, is_mixed: bool, steps: list[str]
) -> None:
    def processor_seconds() -> float:
        return sum(os.times()[2:4]) + (server.cpu_seconds() if server else 0)

    db = ours.db
    mover, other = users.with_email(db, EMAIL), users.create(db, "b@example.com", "a long password")
    write_archive(small := ours.folder / "small.gz", 1, 1)
    write_archive(large := ours.folder / "large.gz", feeds, each, is_mixed)
    ours.run("import", str(small), "--user", other.email)
    theirs = db.column(select(tables.marks.c.article_id))
    ways = {
        "import": command(ours, "import", large),
        "upload": upload(ours, large),
        "again": command(ours, "import", large),
        "export": command(ours, "export", "--all"),
    }
    for step in steps:
        began, before, waits, sizes = time.perf_counter(), processor_seconds(), [], []
        with ways[step] as (process, is_done):
            while len(waits) % 5 or not is_done():
                asked = time.perf_counter()
                marks.set_marks(db, other.id, theirs, len(waits) % 2 == 0, None)
                waits.append(1000 * (time.perf_counter() - asked))
                with suppress(StopIteration, OSError):  # it has just ended
                    sizes.append(sum(map(megabytes, family(process.pid))))
                time.sleep(0.1)
            took = time.perf_counter() - began
        cpu = processor_seconds() - before
        held = db.count(select(tables.marks).where(tables.marks.c.user_id == mover.id))
        assert held == feeds * each, "articles are missing or doubled"
        print(
            f"{step}: {took:.0f} s ({cpu:.1f} s of processor, with the database's),"
            f" {max(sizes):.0f} MB at most, {max(sizes[: len(sizes) // 2 + 1]):.0f} in the first"
            f" half. Another user's write: median {median(waits):.0f} ms,"
            f" longest {max(waits):.0f} ms",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--feeds", type=int, default=200)
    parser.add_argument("--each", type=int, default=500, help="articles in a feed")
    parser.add_argument("--mixed", action="store_true", help="by date, and not feed by feed")
    parser.add_argument("--postgres", action="store_true")
    parser.add_argument("--upload", action="store_true", help="to a running server")
    parser.add_argument("--then", nargs="*", choices=["again", "export"], default=[])
    options = parser.parse_args()
    with ExitStack() as stack:
        server = stack.enter_context(Postgres().running()) if options.postgres else None
        steps = ["upload" if options.upload else "import", *options.then]
        ours = stack.enter_context(product(server))
        measure(ours, server, options.feeds, options.each, options.mixed, steps)


if __name__ == "__main__":
    main()
