"""A web server on loopback, and feeds for it to serve."""

import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from email.message import Message
from email.utils import format_datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socketserver import TCPServer
from xml.sax.saxutils import escape


def item(title=None, *, guid=..., link=None, text=None, date=None, extra=""):
    """An RSS item, whose guid is its title unless given."""
    parts = {
        "title": title,
        "guid": title if guid is ... else guid,
        "link": link,
        "description": text,
        "pubDate": format_datetime(date) if isinstance(date, datetime) else date,
    }
    tags = "".join(f"<{tag}>{escape(value)}</{tag}>" for tag, value in parts.items() if value)
    tags = tags.replace("<guid>", '<guid isPermaLink="false">')
    return f"<item>{tags}{extra}</item>"


def rss(*items, title="Harbour Notes", extra=""):
    """A plain string stands for an item with that title."""
    body = "".join(one if one.startswith("<item>") else item(one) for one in items)
    channel = f"<title>{escape(title)}</title>{extra}{body}"
    return f'<rss version="2.0"><channel>{channel}</channel></rss>'.encode()


@dataclass
class Seen:
    path: str
    headers: Message
    body: bytes
    at: float
    client_port: int


class Origin(ThreadingHTTPServer):
    """A route is (status, headers, body), or a function of the handler that returns such a
    reply or writes one itself."""

    request_queue_size = 256

    def __init__(self, host="127.0.0.1", tls=None):
        super().__init__((host, 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.host, self.port = self.server_address
        self.url = f"http{'s' if tls else ''}://{host}:{self.port}"
        self.routes, self.seen = {}, []
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()

    def server_bind(self):
        TCPServer.server_bind(self)  # without HTTPServer's reverse look-up

    def put(self, path, body=b"", status=200, headers=None):
        self.routes[path] = body if callable(body) else (status, headers or {}, body)
        return self.url + path

    def redirect(self, path, status, location, headers=None):
        return self.put(path, status=status, headers={"Location": location, **(headers or {})})

    @property
    def paths(self):
        return [one.path for one in self.seen]

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        seen = Seen(self.path, self.headers, self.body, time.monotonic(), self.client_address[1])
        self.server.seen.append(seen)
        routes = self.server.routes
        route = routes.get(self.path) or routes.get(self.path.partition("?")[0], (404, {}, b""))
        reply = route(self) if callable(route) else route
        if reply is None:
            self.close_connection = True
            return
        status, headers, body = reply
        self.send_response_only(status)
        for name, value in {"Content-Length": len(body), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_CONNECT = do_GET

    def log_message(self, *_):
        pass
