"""Compiling a query's patterns with RE2, whose time grows no faster than the text. Pure."""

from collections.abc import Callable
from functools import lru_cache
from re import Match

# One step of a compiled pattern may be taken for each byte of a text, in about 5 nanoseconds.
MOST_STEPS = 4000
MEMORY = 1 << 20  # bytes for each pattern; RE2 gets slower rather than use more
TOO_LARGE = "it is too large; use fewer repetitions such as {100}, or fewer classes such as \\pL"
NOT_LINEAR = {
    "invalid perl operator": "it cannot look ahead or behind; use a second term, such as -/this/",
    "pattern too large - compile failed": TOO_LARGE,
}


@lru_cache(128)
def searcher(source: str) -> Callable[[bytes], Match[bytes] | None]:
    """Return a function that finds the pattern in UTF-8, or raise `ValueError` with the cause."""
    import re2

    options = re2.Options()
    options.case_sensitive, options.log_errors, options.never_capture = False, False, True
    options.max_mem = MEMORY
    try:
        compiled = re2.compile(source.encode(), options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace")
        raise ValueError(NOT_LINEAR.get(cause.partition(":")[0], cause)) from None
    if compiled.programsize > MOST_STEPS:
        raise ValueError(TOO_LARGE)
    search: Callable[[bytes], Match[bytes] | None] = compiled.search
    return search
