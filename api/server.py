"""What WSGI does not say of the server: its threads, a request's socket, whether it is stopping."""

import signal
import socket
from typing import Any

from flask import request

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


def connection() -> socket.socket | None:
    """The request's connection, if the server shows it."""
    return request.environ.get("gunicorn.socket") or request.environ.get("werkzeug.socket")
