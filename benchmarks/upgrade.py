"""How long `feedloom migrate` takes on a large database of an earlier release."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from benchmarks.rig.postgres import Postgres
from benchmarks.rig.processes import seconds
from benchmarks.rig.product import ROOT
from models import upgrades
from models.base.settings import Settings
from models.database import Database
from models.database.tables import articles, marks
from models.workflows import backfill

FILL = """
import pathlib, sys
from benchmarks.rig import library, product
ours = product.Product(pathlib.Path(sys.argv[1]), sys.argv[2], {})
ours.add_user(library.CAUGHT_UP)
library.fill_ours(ours, int(sys.argv[3]))
"""


def python(checkout: Path, url: str, *words: str) -> None:
    env = os.environ | {"PYTHONPATH": str(checkout), "DATABASE_URL": url}
    subprocess.run([sys.executable, *words], cwd=checkout, env=env, check=True, timeout=3600)


def measure(old: Path, url: str, folder: str, size: int) -> None:
    python(old, url, "-c", FILL, folder, url, str(size))
    took = seconds(lambda: python(ROOT, url, "-m", "cli", "migrate"))
    with closing(Database(Settings(DATABASE_URL=url))) as db:
        with db.read() as tx:
            held = f"{tx.count(articles):,} articles and {tx.count(marks):,} marks"
        before, started = backfill.due(db).get("first_index", 0), time.monotonic()
        upgrades.go_on(db)
        rate = (before - backfill.due(db).get("first_index", 0)) / (time.monotonic() - started)
    print(f"{url.partition(':')[0]}: {held} in {took:.0f} s; then {rate:,.0f} indexed a second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("old", type=Path, help="a checkout of the earlier release")
    parser.add_argument("--size", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, Postgres().running() as server:
        for url in (f"sqlite:///{folder}/feedloom.db", server.new_database()):
            measure(options.old.resolve(), url, folder, options.size)


if __name__ == "__main__":
    main()
