"""gunicorn's settings, for `feedloom serve` and as `gunicorn --config python:cli.web_server`."""

import resource
import socket
import threading
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.http.errors import LimitRequestLine
from gunicorn.workers.gthread import ThreadWorker
from werkzeug.wsgi import ClosingIterator

from api.server import ORDINARY_THREADS
from models.base.settings import load_settings

worker_class = "cli.web_server.Worker"
threads = ORDINARY_THREADS + load_settings().max_streams  # each is started when first needed
worker_connections = threads + 1000
limit_request_line = 8190  # the most that gunicorn can be set to, short of no limit
control_socket_disable = True
keepalive = 95  # Heroku's router may send a request on a connection that was idle for 90 s
# Where a host turns that log on. A path, query or referrer may hold a private feed's address.
access_log_format = "%(h)s %(m)s %({feedloom.route}e)s %(s)s %(M)sms"

OTHER_FILES = 100
URL_TOO_LONG = (
    "HTTP/1.1 414 URI Too Long\r\nConnection: close\r\nContent-Type: text/plain\r\n\r\n"
    f"The address is over {limit_request_line:,} bytes long. Send its parameters with POST."
).encode()


class Worker(ThreadWorker):  # type: ignore[misc]
    wsgi: WSGIApplication

    def load_wsgi(self) -> None:
        super().load_wsgi()
        self.wsgi = _few_at_once(self.wsgi)
        _allow_open_files(self.cfg.worker_connections + OTHER_FILES)

    def handle_error(self, req: Any, client: socket.socket, addr: Any, exc: Exception) -> None:
        if isinstance(exc, LimitRequestLine):
            with suppress(OSError):
                client.sendall(URL_TOO_LONG)
        else:
            super().handle_error(req, client, addr, exc)


def _few_at_once(app: WSGIApplication) -> WSGIApplication:
    """The threads that are there for streams must not all take a connection and build a reply."""
    slots = threading.Semaphore(ORDINARY_THREADS)

    def limited(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with ExitStack() as held:
            held.enter_context(slots)
            body = app(environ, start_response)
            if environ.get("feedloom.is_stream"):
                return body
            return ClosingIterator(body, held.pop_all().close)

    return limited


def _allow_open_files(count: int) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        resource.setrlimit(resource.RLIMIT_NOFILE, (min(count, hard) if hard > 0 else count, hard))
