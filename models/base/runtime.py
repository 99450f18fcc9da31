"""How the interpreter is set up: for many threads that run for months, and for other processes."""

import gc
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

M_ARENA_MAX = -8


def collect_less_often() -> None:
    """Imports that follow are quicker too."""
    gc.set_threshold(20_000)  # most of a feed's or a reply's objects die by their counts before


def stop_collecting() -> None:
    """Call before `freeze`. Loading leaves no garbage, and to look for it slows it by a tenth."""
    gc.disable()


def freeze() -> None:
    """Call once everything is imported, and before any thread starts or a process is forked."""
    gc.freeze()  # or each full collection walks the libraries' objects, and a fork copies them
    gc.enable()
    # By default threads get heaps of their own, and each keeps what it once needed.
    _glibc("mallopt")(M_ARENA_MAX, 1)


def give_back_memory() -> None:
    """An idle process never collects, and by itself glibc gives back only the end of its heap."""
    gc.collect()
    _glibc("malloc_trim")(0)


@cache
def _glibc(name: str) -> Callable[..., object]:
    """Find one of glibc's functions. Where there is no glibc, the search reads all of Python."""
    import ctypes
    import platform

    return ctypes.CDLL(None)[name] if platform.libc_ver()[0] == "glibc" else lambda *_: None


def child_environment() -> dict[str, str]:
    """In which `python -P` runs this very code, whatever the working folder holds."""
    paths = [os.environ.get("PYTHONPATH"), str(Path(__file__).parents[2])]
    return {**os.environ, "PYTHONPATH": os.pathsep.join(filter(None, paths))}
