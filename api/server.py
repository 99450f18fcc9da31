"""What WSGI does not say of the server: how many threads it has, and whether it is stopping."""

import signal
from typing import Any

ORDINARY_THREADS = 8


def _gunicorn_worker() -> Any:
    """Found through its handler of SIGTERM, which works whatever options gunicorn was given."""
    worker = getattr(signal.getsignal(signal.SIGTERM), "__self__", None)
    return worker if hasattr(worker, "cfg") and hasattr(worker, "alive") else None


def spare_threads() -> int:
    """How many threads streams may hold. Any other server is taken to have eight in all."""
    worker = _gunicorn_worker()
    threads: int = worker.cfg.threads if worker else ORDINARY_THREADS
    return max(threads - ORDINARY_THREADS, threads // 2)


def is_stopping() -> bool:
    worker = _gunicorn_worker()
    return worker is not None and not worker.alive
