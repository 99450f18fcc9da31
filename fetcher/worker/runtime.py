"""Settings of the interpreter that suit a process of many threads which runs for months."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8


def tune() -> None:
    """Call once everything is imported, and before any thread starts."""
    gc.freeze()  # or each full collection walks all the libraries' objects
    gc.set_threshold(20_000)  # most of a feed's objects die by their counts before this
    if platform.libc_ver()[0] == "glibc":
        # By default threads get heaps of their own, and each keeps what it once needed.
        ctypes.CDLL(None).mallopt(M_ARENA_MAX, 1)
