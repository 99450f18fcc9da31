"""An origin with any number of feeds on many loopback hosts, in a process of its own.

Each feed lists 20 articles and has an ETag; 14 in 20 are RSS, 5 Atom and 1 JSON Feed. The farm
shares the machine with what it measures, so it does as little as it can for each request.

Bodies repeat, so each feed puts its number among their first words. Every tenth feed puts 0, and
its articles are then copies of others.
"""

import asyncio
import itertools
import json
import multiprocessing
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from email.utils import format_datetime
from functools import cache
from xml.sax.saxutils import escape

from benchmarks.rig.processes import free_port

WINDOW = 20
GAP = "@@"
LIFETIME_SECONDS = 7200
FORMATS = ["rss"] * 14 + ["atom"] * 5 + ["json"]
ITEMS = {
    "rss": b"<item><title>%(title)b</title><link>%(link)b</link><guid>%(link)b</guid>"
    b'<pubDate>%(date)b</pubDate><enclosure type="image/png" length="1" url="%(link)b.png"/>'
    b"<description>%(html)b</description></item>",
    "atom": b'<entry><id>%(link)b</id><title>%(title)b</title><link href="%(link)b"/>'
    b'<link rel="enclosure" type="image/png" href="%(link)b.png"/><updated>%(date)b</updated>'
    b'<content type="html">%(html)b</content></entry>',
    "json": b'{"id":"%(link)b","title":%(title)b,"url":"%(link)b","image":"%(link)b.png",'
    b'"date_published":"%(date)b","content_html":%(html)b}',
}
DOCUMENTS = {
    "rss": b'<?xml version="1.0" encoding="utf-8"?><rss version="2.0"><channel>'
    b"<title>Feed %d</title><link>%b/</link>%b</channel></rss>",
    "atom": b'<?xml version="1.0" encoding="utf-8"?><feed xmlns="http://www.w3.org/2005/Atom">'
    b'<title>Feed %d</title><link href="%b/"/>%b</feed>',
    "json": b'{"version":"https://jsonfeed.org/version/1.1","title":"Feed %d",'
    b'"home_page_url":"%b/","items":[%b]}',
}


class Farm:
    def __init__(self, articles: list[tuple[str, str]], latency: float = 0, hosts: int = 16):
        self.port = free_port()
        self.latency = multiprocessing.RawValue("d", latency)
        self.hosts = [f"127.1.{n // 250}.{n % 250 + 1}" for n in range(hosts)]
        self._articles = articles
        self._first_date = int(time.time()) - 86_400
        self._edition = multiprocessing.RawValue("q")
        self._replies = multiprocessing.RawArray("q", 2)

    def urls(self, count: int) -> list[str]:
        return [f"http://{self.hosts[n % len(self.hosts)]}:{self.port}/{n}" for n in range(count)]

    def publish(self) -> None:
        """Every feed gains an article and drops its oldest."""
        self._edition.value += 1

    @property
    def replies(self) -> dict[int, int]:
        """How many so far, by status."""
        return {200: self._replies[0], 304: self._replies[1]}

    @contextmanager
    def running(self) -> Iterator["Farm"]:
        context = multiprocessing.get_context("fork")
        ready = context.Event()
        process = context.Process(target=lambda: asyncio.run(self._serve(ready)), daemon=True)
        process.start()
        try:
            assert ready.wait(60), "the farm did not start"
            yield self
        finally:
            process.kill()
            process.join()

    async def _serve(self, ready) -> None:
        self._encoded = {
            kind: [
                [quote(text).encode() for text in (title, _with_gaps(html))]
                for title, html in self._articles
            ]
            for kind, quote in (("rss", escape), ("atom", escape), ("json", json.dumps))
        }
        loop = asyncio.get_running_loop()
        await loop.create_server(lambda: _Connection(self), self.hosts, self.port, backlog=1024)
        ready.set()
        await asyncio.sleep(LIFETIME_SECONDS)

    def answer(self, request: bytes) -> bytes:
        path = request.split(b" ", 2)[1][1:]
        if not path.isdigit():
            return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
        etag = b'"%d"' % self._edition.value
        if b"if-none-match: " + etag in request.lower():
            self._replies[1] += 1
            return b"HTTP/1.1 304 Not Modified\r\nETag: %b\r\n\r\n" % etag
        self._replies[0] += 1
        kind = FORMATS[int(path) % len(FORMATS)]
        body = self._document(int(path), kind)
        media_type = b"feed+json" if kind == "json" else kind.encode() + b"+xml"
        head = b"HTTP/1.1 200 OK\r\nContent-Type: application/%b\r\nETag: %b\r\nContent-Length: %d"
        return head % (media_type, etag, len(body)) + b"\r\n\r\n" + body

    def _document(self, number: int, kind: str) -> bytes:
        site = f"http://{self.hosts[number % len(self.hosts)]}:{self.port}".encode()
        items = []
        for n in range(self._edition.value + WINDOW, self._edition.value, -1):
            title, html = self._encoded[kind][(number * WINDOW + n) % len(self._articles)]
            html = html.replace(GAP.encode(), b"%d" % (number if number % 10 else 0))
            link, date = (
                b"%b/post/%d/%d" % (site, number, n),
                _date(self._first_date + 60 * n, kind),
            )
            items.append(
                ITEMS[kind] % {b"title": title, b"html": html, b"link": link, b"date": date}
            )
        return DOCUMENTS[kind] % (number, site, (b"," if kind == "json" else b"").join(items))


def _with_gaps(html: str) -> str:
    """Room for a number after every third of the first 48 words."""
    words = itertools.count(1)

    def visit(found: re.Match[str]) -> str:
        is_due = found[0][0] != "<" and (n := next(words)) <= 48 and n % 3 == 0
        return f"{found[0]} {GAP}" if is_due else found[0]

    return re.sub(r"<[^>]*>|[^\s<]+", visit, html)


@cache
def _date(seconds: int, kind: str) -> bytes:
    at = datetime.fromtimestamp(seconds, UTC)
    return (format_datetime(at) if kind == "rss" else at.isoformat()).encode()


class _Connection(asyncio.Protocol):
    def __init__(self, farm: Farm) -> None:
        self._farm, self._received = farm, b""

    def connection_made(self, transport) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        *requests, self._received = (self._received + data).split(b"\r\n\r\n")
        for request in requests:
            if latency := self._farm.latency.value:
                asyncio.get_running_loop().call_later(latency, self._reply, request)
            else:
                self._reply(request)

    def _reply(self, request: bytes) -> None:
        self._transport.write(self._farm.answer(request))
        if b"connection: close" in request.lower():
            self._transport.close()
