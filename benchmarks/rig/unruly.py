"""Origins that publish known articles on a timetable, and misbehave at random."""

import random
import threading
import time
from collections import Counter
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

SECONDS_BETWEEN_ARTICLES = 10
WINDOW = 30
FAULTS = ("slow", "dripping", "truncated", "5xx", "429", "redirecting", "flapping")
FAULT_RATE = 0.3


class Timetable:
    """Every feed has the same number of articles, which grows until the end."""

    def __init__(self, seconds: float) -> None:
        self._start, self._seconds = time.monotonic(), seconds
        self.faults: Counter[str] = Counter()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start

    @property
    def is_over(self) -> bool:
        return self.elapsed >= self._seconds

    @property
    def published(self) -> int:
        return 1 + int(min(self.elapsed, self._seconds) / SECONDS_BETWEEN_ARTICLES)


class UnrulyOrigin(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, host: str, timetable: Timetable) -> None:
        super().__init__((host, 0), _Handler)
        self.timetable = timetable
        self.url = f"http://{host}:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass

    def do_GET(self) -> None:
        timetable = self.server.timetable
        number, published = int(self.path[1:].partition("?")[0]), timetable.published
        is_faulty = not timetable.is_over and random.random() < FAULT_RATE
        fault = FAULTS[number % len(FAULTS)] if is_faulty else "none"
        timetable.faults[fault] += 1
        items = "".join(
            f"<item><title>{number}.{n}</title><description>{'Some words. ' * 100}</description>"
            f"<guid isPermaLink='false'>{n}</guid></item>"
            for n in reversed(range(published)[-WINDOW:])
        )
        body = (
            f"<rss version='2.0'><channel><title>{number}</title>{items}</channel></rss>".encode()
        )
        etag = {"ETag": f'"{published}"'}
        match fault:
            case "5xx":
                self._head(random.choice([500, 502, 503]))
            case "429":
                self._head(429, {"Retry-After": "2"})
            case "redirecting":
                self._head(random.choice([301, 302]), {"Location": f"/{number}?{published}"})
            case "flapping" if random.random() < 0.5:
                self.close_connection = True
            case "flapping":
                self._head(404)
            case "truncated":
                self._head(200, etag, len(body))
                self.wfile.write(body[: body.index(b"</item>") + 7])
                self.close_connection = True
            case "dripping":
                self._head(200, etag, len(body))
                step = len(body) // random.randint(2, 25) + 1
                for start in range(0, len(body), step):
                    self.wfile.write(body[start : start + step])
                    time.sleep(0.1)
            case _ if fault == "none" and self.headers["If-None-Match"] == etag["ETag"]:
                self._head(304, etag)
            case _:
                time.sleep(random.uniform(0, 2.5) if fault == "slow" else 0)
                self._head(200, etag, len(body))
                self.wfile.write(body)

    def _head(self, status: int, headers: dict[str, str] | None = None, length: int = 0) -> None:
        self.send_response_only(status)
        for name, value in {**(headers or {}), "Content-Length": str(length)}.items():
            self.send_header(name, value)
        self.end_headers()
