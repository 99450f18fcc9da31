"""Origins that publish known articles on a timetable, take posts, and misbehave at random."""

import json
import random
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

FEEDS, HOSTS = 120, 40
SECONDS_BETWEEN_ARTICLES = 60
AT_FIRST, WINDOW = 15, 40
FAULTS = ("slow", "dripping", "truncated", "5xx", "429", "redirecting", "flapping")
FAULT_RATE, REFUSED_POSTS = 0.3, 0.03
YEAR_AGO = int(time.time()) - 365 * 86_400
SLOW_SECONDS = 20
PAGE = (
    b'<html><head><meta property="og:image" content="/picture.png"></head>'
    b"<body><article><p>%b</p></article></body></html>" % (b"The page has words of its own. " * 60)
)


@dataclass(frozen=True)
class Story:
    """What a feed's nth article is like."""

    feed: int
    n: int

    @property
    def title(self) -> str:
        return f"{self.feed}.{self.n}"

    @property
    def aside(self) -> str:
        """Its title in a page's second list."""
        return f"Aside {self.title}"

    @property
    def is_listed(self) -> bool:
        """Whether its feed is a web page."""
        return self.feed % 6 == 2

    @property
    def is_old(self) -> bool:
        return self.feed % 3 == 0

    @property
    def has_page(self) -> bool:
        return self.n >= AT_FIRST and self.feed % 3 == 1

    @property
    def words(self) -> set[str]:
        """For rules to go by."""
        chosen = {"lucky": self.n % 7 == 0, "stale": self.is_old and self.n % 7 != 1}
        return {word for word, is_there in chosen.items() if is_there}

    @property
    def text(self) -> str:
        return f"{' '.join(sorted(self.words))} {'Some words. ' * 100}"

    def as_post(self) -> str:
        """Its time, its counter and its link's tracking differ at each visit, and are no edit."""
        n = random.randint(2, 50)
        return (
            f'<article><h2><a href="/post/{self.title}?utm_source={n}">{self.title}</a></h2>'
            f"<time>{n} minutes ago</time><p>{self.text}</p><p>{n} comments</p></article>"
        )

    def as_item(self, site: str) -> str:
        link = f"<link>{site}/page/{self.title}</link>" * self.has_page
        date = f"<pubDate>{formatdate(YEAR_AGO + self.n)}</pubDate>" * self.is_old
        return (
            f"<item><title>{self.title}</title><guid isPermaLink='false'>{self.n}</guid>"
            f"{link}{date}<description>{self.text}</description></item>"
        )


def document_of(stories: list[Story], site: str) -> str:
    """Return the feed or the page that lists these stories."""
    title = f"<title>{stories[0].feed}</title>"
    if not stories[0].is_listed:
        items = "".join(story.as_item(site) for story in stories)
        return f"<rss version='2.0'><channel>{title}{items}</channel></rss>"
    asides = "".join(f'<li><a href="/aside/{one.title}">{one.aside}</a></li>' for one in stories)
    posts = "".join(story.as_post() for story in stories)
    return f"<html>{title}<main>{posts}</main><ul>{asides}</ul></html>"


class Timetable:
    """From `start` until the end, each feed gains articles at the same pace, out of step."""

    def __init__(self, seconds: float) -> None:
        self._start: float | None = None
        self.seconds = seconds
        self.faults: Counter[str] = Counter()
        self.posts: defaultdict[str, set[str]] = defaultdict(set)  # message IDs, by article title
        self.messages: defaultdict[str, list[str]] = defaultdict(list)  # Apprise's, by user

    def start(self) -> None:
        self._start = time.monotonic()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._start if self._start else 0

    @property
    def is_running(self) -> bool:
        return 0 < self.elapsed < self.seconds

    @property
    def is_over(self) -> bool:
        return self.elapsed >= self.seconds

    def rest(self, seconds: float) -> None:
        """Sleep, but not past the end."""
        time.sleep(max(0, min(seconds, self.seconds - self.elapsed)))

    def published(self, feed: int) -> list[Story]:
        more = min(self.elapsed, self.seconds) / SECONDS_BETWEEN_ARTICLES + feed / FEEDS
        return [Story(feed, n) for n in range(AT_FIRST + int(more))]

    def stories(self) -> list[Story]:
        return [story for feed in range(FEEDS) for story in self.published(feed)]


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

    def do_POST(self) -> None:
        timetable = self.server.timetable
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:  # its sender was killed
            self.close_connection = True
        elif timetable.is_running and random.random() < REFUSED_POSTS:
            self._head(500)
        elif self.path != "/hook":
            message = json.loads(body)
            text = f"{message['title']}\n{message['message']}".replace("\r", "")
            timetable.messages[self.path[1:]].append(text)
            self._head(200)
        else:
            for article in json.loads(body)["data"]["articles"]:
                timetable.posts[article["title"]].add(self.headers["webhook-id"])
            self._head(200)

    def do_GET(self) -> None:
        if (name := self.path[1:].partition("?")[0]).isdigit():
            self._feed(int(name))
        elif name.startswith(("page/", "slow/")):
            time.sleep(
                SLOW_SECONDS * (name.startswith("slow/") and self.server.timetable.is_running)
            )
            self._head(200, {"Content-Type": "text/html"}, len(PAGE))
            self.wfile.write(PAGE)
        else:
            self._head(404)

    def _feed(self, number: int) -> None:
        timetable = self.server.timetable
        published = len(stories := timetable.published(number))
        is_faulty = timetable.is_running and random.random() < FAULT_RATE
        fault = FAULTS[number % len(FAULTS)] if is_faulty else "none"
        timetable.faults[fault] += 1
        body = document_of(stories[-WINDOW:][::-1], self.server.url).encode()
        etag = {"ETag": f'"{random.random() if stories[0].is_listed else published}"'}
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
                self.wfile.write(
                    body[: body.index(b"</article>" if stories[0].is_listed else b"</item>") + 10]
                )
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
