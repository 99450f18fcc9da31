import subprocess
import sys

from tests.support.processes import ROOT


def test_every_benchmark_still_finds_what_it_imports():
    names = ", ".join(f"benchmarks.{path.stem}" for path in ROOT.glob("benchmarks/[a-z]*.py"))
    command = [sys.executable, "-c", f"import {names}"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert (done.returncode, "soak" in names) == (0, True), done.stderr
