"""Fuzzes the parsers, importers, queries and protocols with Atheris, under caps on time and memory.

Atheris is no dependency of the project, so install it into a folder of its own:

    pip install --target /tmp/atheris atheris
    PYTHONPATH=/tmp/atheris python -m benchmarks.fuzz [TARGET...] [--seconds 150] [--seeds FOLDER]

`queries`, `fever`, `mcp` and `sockets` run on SQLite, and with TEST_POSTGRES_URL on PostgreSQL too.

A finding is an input that raises an unexpected error, breaks a promise or passes a cap. Each is
saved in the output folder, and the exit status is then 1. To see one again, without Atheris:

    python -m benchmarks.fuzz TARGET --replay FILE
"""

import argparse
import importlib
import re
import subprocess
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

from benchmarks.rig.fuzzing import feeds, files, messages, pages, protocols, queries
from benchmarks.rig.fuzzing.promises import WORDS, Target
from tests.support import network_guard

SUBJECTS = (feeds, files, queries, pages, messages, protocols)
TARGETS = {name: target for subject in SUBJECTS for name, target in subject.TARGETS.items()}


def fuzz(name: str, folder: Path, seconds: int) -> None:
    """Runs in a process of its own, because libFuzzer ends it."""
    atheris = importlib.import_module("atheris")
    target = TARGETS[name]
    for seed in target.seeds:  # so that what is loaded at its first use is instrumented too
        try_input(target, folder, seed.encode())
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(("api.", "fetcher.", "models.")):
            for function in functions_in(vars(module), module_name):
                atheris.instrument_func(function)
    flags = {
        "max_total_time": seconds,
        "timeout": target.most_seconds,
        "rss_limit_mb": target.most_megabytes,
        "max_len": target.max_bytes,
        "dict": folder / "words",
        "artifact_prefix": folder / "finding-",
        "print_final_stats": 1,
    }
    arguments = [name, str(folder / "corpus"), *(f"-{k}={v}" for k, v in flags.items())]
    atheris.Setup(arguments, partial(try_input, target, folder))
    atheris.Fuzz()


def functions_in(names: dict[str, object], module_name: str) -> list[object]:
    """A module's own functions and methods. Instrumenting the libraries too would take minutes."""
    own = [each for each in names.values() if getattr(each, "__module__", "") == module_name]
    own += [method for each in own if isinstance(each, type) for method in vars(each).values()]
    return [each for each in own if hasattr(each, "__code__")]


def try_input(target: Target, folder: Path, data: bytes) -> None:
    """Keeps the shortest input for each place that fails, and carries on."""
    try:
        target.check(data)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        path = folder / f"finding-{type(error).__name__}-{place.name}-{place.lineno}"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)


def run(name: str, output: Path, seconds: int, more_seeds: list[bytes]) -> bool:
    """Prints one target's figures, and says whether it came through."""
    folder = output / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate([*map(str.encode, TARGETS[name].seeds), *more_seeds]):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    words = f"{WORDS} {TARGETS[name].words}".split()
    quoted = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in words)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in quoted))
    command = [
        sys.executable,
        "-m",
        __spec__.name,
        name,
        f"--seconds={seconds}",
        f"--child={folder}",
    ]
    with (folder / "log").open("w") as log:
        child = subprocess.run(command, stdout=log, stderr=log, timeout=seconds + 600, check=False)
    text = (folder / "log").read_text(errors="replace")
    inputs, edges, peak = (
        int(["0", *re.findall(rf"{label}: +(\d+)", text)][-1])
        for label in ("executed_units", "cov", "peak_rss_mb")
    )
    findings = sorted(folder.glob("finding-*"))
    print(f"{name:10}{inputs:11,} inputs {edges:5} edges {peak:5} MB peak {len(findings)} findings")
    for path in [*findings, *([folder / "log"] if child.returncode else [])]:
        print(f"  see {path}")
    sys.stdout.flush()
    return not (findings or child.returncode)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=int, default=150, help="for each target")
    parser.add_argument("--seeds", type=Path, help="a folder of further inputs to start from")
    parser.add_argument("--output", type=Path, help="a new temporary folder by default")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.seconds < 1:  # to libFuzzer, 0 is for ever
        parser.error("--seconds must be at least 1")
    network_guard.install()
    if options.replay:
        for name in names:
            TARGETS[name].check(options.replay.read_bytes())
    elif options.child:
        fuzz(names[0], options.child, options.seconds)
    else:
        output = options.output or Path(tempfile.mkdtemp(prefix="feedloom-fuzz-"))
        paths = sorted(options.seeds.iterdir()) if options.seeds else []
        seeds = [path.read_bytes() for path in paths if path.is_file()]
        came_through = [run(name, output, options.seconds, seeds) for name in names]
        sys.exit(not all(came_through))


if __name__ == "__main__":
    main()
