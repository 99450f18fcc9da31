import gzip
import socket
import ssl
import threading
import tracemalloc
import zlib
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, closing, suppress

import brotli
import pytest
import trustme
from urllib3.response import zstd

from fetcher.http import connections
from fetcher.http.budget import FREE_BYTES, Budget, Share
from fetcher.http.client import Client, Interrupted
from fetcher.http.messages import Request
from models.base.settings import Settings
from models.sources.failures import Failure, FailureKind
from tests.support import names
from tests.support.loom import until
from tests.support.origin import rss
from tests.support.workers import Held

FEED = rss(*(f"Item {n}" for n in range(300)))
OK = b"HTTP/1.1 200 OK\r\n"
HINTS = b"HTTP/1.1 103 Early Hints\r\nLink: </s.css>; rel=preload\r\n\r\n"
PRIVATE = OK + b"Content-Length: 7\r\n\r\nprivate"


def raw_deflate(body):
    return zlib.compress(body, wbits=-15)


ENCODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", raw_deflate),
    ("br", lambda body: brotli.compress(body, quality=1)),
    ("zstd", zstd.compress),
]


@pytest.fixture
def make_client():
    with ExitStack() as stack:
        yield lambda **settings: stack.enter_context(
            closing(Client(Settings(**{"allowed_networks": "127.0.0.0/8", **settings})))
        )


@pytest.fixture
def client(make_client):
    return make_client()


def get(client, url, timeout=30, max_bytes=2**20, share=None, **more):
    return client.send(Request(url, {}, timeout, max_bytes, **more), share)


def failure_of(*args, **options):
    with pytest.raises(Failure) as caught:
        get(*args, **options)
    return caught.value


def writes(data):
    def route(handler):
        handler.wfile.write(data)

    return route


def drips(start, drop=b"a"):
    """Never ends, and is never silent for long enough to trip a socket's timeout."""

    def route(handler):
        handler.wfile.write(start)
        while not handler.server.closing.wait(0.01):
            handler.wfile.write(drop)

    return route


@pytest.mark.parametrize(("name", "compress"), ENCODINGS)
class TestCompression:
    def test_is_undone(self, client, origin, name, compress):
        url = origin.put("/", compress(FEED), headers={"Content-Encoding": name})
        assert get(client, url).body == FEED
        assert name in origin.seen[0].headers["Accept-Encoding"].split(", ")

    def test_cap_holds_after_it(self, client, origin, name, compress):
        packed = compress(b" " * 2**22)
        assert len(packed) < 2**20
        failure = failure_of(client, origin.put("/", packed, headers={"Content-Encoding": name}))
        assert (failure.code, failure.kind) == ("TOO_LARGE", FailureKind.PERMANENT)

    @pytest.mark.parametrize("kept", [3, 400, -1])
    @pytest.mark.parametrize("is_chunked", [False, True])
    def test_truncated_stream_is_cut_off(self, client, origin, name, compress, kept, is_chunked):
        head, body = f"Content-Encoding: {name}\r\n".encode(), compress(FEED)[:kept]
        if is_chunked:
            head += b"Transfer-Encoding: chunked\r\n"
            body = b"%x\r\n%b\r\n0\r\n\r\n" % (len(body), body)
        failure = failure_of(client, origin.put("/", writes(OK + head + b"\r\n" + body)))
        assert failure.kind is FailureKind.TRANSIENT
        assert "cut its answer off" in failure.message

    def test_empty_body_is_not_cut_off(self, client, origin, name, compress):
        assert get(client, origin.put("/", b"", headers={"Content-Encoding": name})).body == b""

    def test_bomb_is_never_unpacked(self, client, origin, name, compress):
        url = origin.put("/", compress(bytes(2**25)), headers={"Content-Encoding": name})
        tracemalloc.start()
        try:
            assert failure_of(client, url).code == "TOO_LARGE"
            assert tracemalloc.get_traced_memory()[1] < 2**23
        finally:
            tracemalloc.stop()


def test_gzip_file_is_unpacked_within_the_cap(client, origin):
    packed = gzip.compress(FEED)
    twice = origin.put("/2", gzip.compress(packed), headers={"Content-Encoding": "gzip"})
    for url in (origin.put("/1", packed), twice, origin.put("/3", packed + b"\n")):
        assert get(client, url).body == FEED
        assert failure_of(client, url, max_bytes=len(FEED) - 1).code == "TOO_LARGE"
    assert "cut its answer off" in failure_of(client, origin.put("/", packed[:-9])).message
    assert "decompressed" in failure_of(client, origin.put("/", packed[:10] + FEED)).message


def test_many_headers_are_read_up_to_a_limit(client, origin):
    def with_headers(count, value="a"):
        return origin.put("/", FEED, headers={f"X-{n}": value for n in range(count)})

    assert get(client, with_headers(1500)).body == FEED
    assert "more headers" in failure_of(client, with_headers(2001)).message
    assert "more headers" in failure_of(client, with_headers(20, "a" * 60_000)).message


def test_cap_is_exact(client, origin):
    url = origin.put("/", FEED)
    assert get(client, url, max_bytes=len(FEED)).body == FEED
    assert failure_of(client, url, max_bytes=len(FEED) - 1).code == "TOO_LARGE"
    assert get(client, url, max_bytes=10, start_is_enough=True).body == FEED[:10]


@pytest.mark.parametrize(
    "route",
    [drips(OK + b"\r\n", b"a" * 2**16), drips(OK + b"Content-Length: 99999999999\r\n\r\n")],
    ids=["endless", "announced"],
)
def test_oversized_body_is_not_read_to_its_end(client, origin, route):
    failure = failure_of(client, origin.put("/", route), max_bytes=2**17)
    assert "FEEDLOOM_MAX_FEED_BYTES" in failure.message


def test_redirects_body_is_not_read(client, origin):
    url = origin.put("/", drips(b"HTTP/1.1 302 Found\r\nLocation: /next\r\n\r\n"))
    assert get(client, url).headers["Location"] == "/next"
    assert origin.paths == ["/"]


@pytest.mark.parametrize(
    "route",
    [
        drips(b"", b""),
        drips(OK + b"X-Slow: "),
        drips(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
        drips(OK + b"Content-Length: 999999\r\n\r\n"),
        drips(OK + b"Transfer-Encoding: chunked\r\n\r\n", b"1\r\na\r\n"),
        drips(OK + b"\r\n"),
    ],
    ids=["silence", "headers", "interim replies", "body", "chunks", "body of unstated length"],
)
def test_timeout_bounds_the_whole_request(client, origin, route):
    failure = failure_of(client, origin.put("/", route), timeout=0.15)
    assert (failure.code, failure.kind) == ("TIMEOUT", FailureKind.TRANSIENT)


@pytest.mark.parametrize("seconds", [0, -1])
def test_time_used_up_by_earlier_hops_is_a_timeout(client, origin, seconds):
    assert failure_of(client, origin.put("/", FEED), timeout=seconds).code == "TIMEOUT"


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (OK + b"Content-Length: 99999\r\n\r\n" + FEED, "cut its answer off"),
        (OK + b"Transfer-Encoding: chunked\r\n\r\n5\r\n<rss>\r\n", "cut its answer off"),
        (OK + b"Content-Encoding: gzip\r\n\r\n" + FEED, "decompressed"),
        (b"", "before a valid answer"),
        (b"220 this is no web server\r\n", "before a valid answer"),
        (HINTS, "before a valid answer"),
        (HINTS * 101 + PRIVATE, "before a valid answer"),
        (b"HTTP/1.1 101 Switching Protocols\r\n\r\n" + PRIVATE, "before a valid answer"),
    ],
    ids=["short", "no last chunk", "not gzip", "nothing", "not HTTP", "103", "103s", "101"],
)
def test_broken_reply_is_a_passing_failure(client, origin, data, words):
    failure = failure_of(client, origin.put("/hush", writes(data)))
    assert (failure.code, failure.kind) == ("NETWORK", FailureKind.TRANSIENT)
    assert words in failure.message
    assert "hush" not in failure.message
    assert len(origin.seen) == 1


@pytest.fixture
def dead_port():
    with socket.socket() as bound:
        bound.bind(("127.0.0.1", 0))
        yield bound.getsockname()[1]


def test_refused_connection(client, dead_port):
    assert "refused the connection" in failure_of(client, f"http://127.0.0.1:{dead_port}/").message


def test_closing_interrupts_a_request(client, origin):
    held = Held(FEED)
    with ThreadPoolExecutor(1) as thread:
        request = thread.submit(get, client, origin.put("/", held))
        held.wait()
        client.close()
        with pytest.raises(Interrupted):
            request.result()


def test_body_waits_for_memory_and_the_wait_is_not_the_sites_fault(client, origin):
    budget, body = Budget(1), b"a" * 2 * FREE_BYTES
    hog = Share(budget)
    hog.grow_to(2 * FREE_BYTES)
    with ThreadPoolExecutor(1) as thread:
        large = thread.submit(get, client, origin.put("/", body), timeout=1, share=Share(budget))
        until(lambda: origin.seen)
        assert get(client, origin.put("/small", FEED), share=Share(budget)).body == FEED
        waiting = wait([large], 1.1).not_done
        hog.release()
        assert waiting
        assert large.result().body == body


class TestNames:
    def test_unknown_name(self, client, monkeypatch):
        names.point(monkeypatch, lambda _: [])
        assert "gone.test could not be found" in failure_of(client, "http://gone.test/").message

    def test_timeout_covers_the_look_up(self, client, monkeypatch):
        over = threading.Event()
        names.point(monkeypatch, lambda _: over.wait() and [])
        try:
            assert failure_of(client, "http://slow.test/", timeout=0.1).code == "TIMEOUT"
        finally:
            over.set()

    def test_address_that_was_judged_is_the_one_connected_to(
        self, make_client, origin, monkeypatch
    ):
        answers = iter([[origin.host], ["127.0.0.2"]])
        names.point(monkeypatch, lambda _: next(answers))
        client = make_client(allowed_networks=origin.host)
        origin.put("/", FEED, headers={"Connection": "close"})
        url = f"http://shifty.test:{origin.port}/"
        assert get(client, url).body == FEED
        assert failure_of(client, url).code == "PRIVATE_ADDRESS"

    def test_next_address_is_tried(self, client, origin, monkeypatch):
        origin.put("/", FEED)
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.3", origin.port))
            names.point(monkeypatch, lambda _: ["127.0.0.3", origin.host])
            assert get(client, f"http://two.test:{origin.port}/").body == FEED


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def secure(authority, make_origin, monkeypatch, tmp_path):
    """Makes an HTTPS origin. The client trusts `authority` as it would the system's."""
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    connections.tls_context.cache_clear()

    def make(name="127.0.0.1", issuer=authority, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert(name, **options).configure_cert(context)
        return make_origin(tls=context)

    yield make
    connections.tls_context.cache_clear()


class TestTls:
    def test_certificate_is_checked_against_the_name(self, client, secure, monkeypatch):
        origin = secure("harbour.test")
        origin.put("/", FEED)
        names.point(monkeypatch, lambda _: [origin.host])
        assert get(client, f"https://harbour.test:{origin.port}/").body == FEED
        assert "mismatch" in failure_of(client, f"https://other.test:{origin.port}/").message

    def test_unknown_authority(self, client, secure):
        origin = secure(issuer=trustme.CA())
        failure = failure_of(client, origin.put("/", FEED))
        assert (failure.code, failure.kind, origin.seen) == ("TLS", FailureKind.TRANSIENT, [])

    def test_expired_certificate(self, client, secure, clock):
        origin = secure(not_after=clock.now.replace(year=2020))
        assert "expired" in failure_of(client, origin.put("/", FEED)).message

    def test_server_that_speaks_no_tls(self, client):
        with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor(1) as thread:
            url = f"https://127.0.0.1:{server.getsockname()[1]}/"
            failure = thread.submit(failure_of, client, url)
            with server.accept()[0] as connection:
                connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")
                assert failure.result().code == "TLS"

    def test_timeout_holds_inside_tls(self, client, secure):
        url = secure().put("/", drips(OK + b"X: "))
        connections.tls_context()
        assert failure_of(client, url, timeout=0.2).code == "TIMEOUT"


def tunnel_to(origin):
    def pump(source, sink):
        while data := source.recv(2**16):
            sink.sendall(data)

    def route(handler):
        with socket.create_connection((origin.host, origin.port)) as upstream:
            handler.wfile.write(OK + b"\r\n")
            with ThreadPoolExecutor(1) as thread:
                thread.submit(pump, upstream, handler.connection)
                try:
                    pump(handler.connection, upstream)
                finally:
                    upstream.shutdown(socket.SHUT_RDWR)

    return route


class TestProxy:
    def test_request_goes_through_it_with_its_credentials(self, make_client, origin, elsewhere):
        proxy, url = elsewhere, f"{origin.url}/feed"
        proxy.put(url, FEED)
        client = make_client(
            proxy_url=proxy.url.replace("//", "//me:pw@"), allowed_networks=origin.host
        )
        assert get(client, url).body == FEED
        assert proxy.seen[0].headers["Proxy-Authorization"] == "Basic bWU6cHc="
        assert origin.seen == []

    def test_https_is_tunnelled(self, make_client, secure, elsewhere):
        origin, proxy = secure(), elsewhere
        proxy.put(f"{origin.host}:{origin.port}", tunnel_to(origin))
        client = make_client(proxy_url=proxy.url.replace("//", "//me:pw@"))
        assert get(client, origin.put("/hush", FEED)).body == FEED
        assert proxy.paths == [f"{origin.host}:{origin.port}"]
        assert "Proxy-Authorization" not in origin.seen[0].headers

    def test_every_address_of_the_name_must_pass(self, make_client, origin, elsewhere, monkeypatch):
        names.point(monkeypatch, lambda _: [origin.host, elsewhere.host])
        client = make_client(proxy_url=elsewhere.url, allowed_networks=origin.host)
        assert failure_of(client, f"http://both.test:{origin.port}/").code == "PRIVATE_ADDRESS"
        assert elsewhere.seen == []

    def test_dead_proxy_is_named(self, make_client, origin, dead_port):
        client = make_client(proxy_url=f"http://127.0.0.1:{dead_port}")
        assert "FEEDLOOM_PROXY_URL" in failure_of(client, origin.put("/", FEED)).message

    def test_environments_proxy_is_ignored(self, client, origin, elsewhere, monkeypatch):
        monkeypatch.setenv("http_proxy", elsewhere.url)
        monkeypatch.setenv("no_proxy", "")
        assert get(client, origin.put("/", FEED)).body == FEED


@pytest.fixture(params=["direct", "TLS", "proxy", "tunnel"])
def way(request, make_client, origin, secure, elsewhere):
    """A client, and a function that puts a route where the client reaches it in this way."""
    if request.param == "direct":
        return make_client(), origin.put
    if request.param == "TLS":
        return make_client(), secure().put
    client = make_client(proxy_url=elsewhere.url)
    if request.param == "proxy":

        def put(path, route):
            elsewhere.put(origin.url + path, route)
            return origin.url + path

        return client, put
    site = secure()
    elsewhere.put(f"{site.host}:{site.port}", tunnel_to(site))
    return client, site.put


@pytest.mark.parametrize(
    "interim",
    [HINTS, HINTS * 100, b"HTTP/1.1 100 Go\r\n\r\nHTTP/1.1 102 Wait\r\n\r\nHTTP/1.1 199\r\n\r\n"],
    ids=["one", "many", "mixed"],
)
def test_interim_replies_are_passed_over(way, interim):
    client, put = way
    reply = get(client, put("/", writes(interim + PRIVATE)))
    assert (reply.status, reply.body, "Link" in reply.headers) == (200, b"private", False)


STARTS = {
    "whole reply": PRIVATE,
    "whole chunks": OK + b"Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n",
    "longer than stated": PRIVATE + b" and more",
    "longer than the reader's buffer": OK + b"Content-Length: 12000\r\n\r\n" + b"a" * 12_001,
    "204": b"HTTP/1.1 204 No Content\r\nContent-Length: 45\r\n\r\n",
    "304": b"HTTP/1.1 304 Not Modified\r\nContent-Length: 45\r\n\r\n",
    "redirect": b"HTTP/1.1 302 Found\r\nLocation: /\r\nContent-Length: 45\r\n\r\n",
    "error page": b"HTTP/1.1 500 Oops\r\nContent-Length: 999999\r\n\r\n" + b"a" * 2**18,
    "too large": OK + b"Content-Length: 99999999\r\n\r\n",
    "not gzip": OK + b"Content-Encoding: gzip\r\nContent-Length: 3\r\n\r\nabc",
    "hints, then a timeout": HINTS,
    "101": b"HTTP/1.1 101 Switching Protocols\r\n\r\n",
}


@pytest.mark.parametrize("start", STARTS)
def test_late_bytes_never_answer_the_next_request(way, start):
    client, put = way

    def answers_again_when_next_asked(handler):
        handler.wfile.write(STARTS[start])
        handler.rfile.readline()
        handler.wfile.write(PRIVATE)

    url = put("/private", answers_again_when_next_asked)
    with suppress(Failure):
        get(client, url, timeout=1)
    assert get(client, put("/public", b"public")).body == b"public"


def test_a_connection_is_closed_after_its_request_though_the_site_would_keep_it(client, origin):
    closed = threading.Event()

    def route(handler):
        handler.wfile.write(PRIVATE)
        handler.rfile.read()
        closed.set()

    assert get(client, origin.put("/", route)).body == b"private"
    assert closed.wait(30)
    assert origin.seen[0].headers["Connection"] == "close"


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("identity", FEED[: FEED.index(b"<item>", 5000)]),
        ("identity", b'{"version": "https://jsonfeed.org/version/1", "items": [{"id": "a"},'),
        ("gzip", gzip.compress(FEED)[:800]),
    ],
    ids=["XML", "JSON", "gzip stream"],
)
@pytest.mark.parametrize("kind", ["sqlite"])
def test_half_a_feed_is_a_failure_even_where_http_cannot_tell(loom, reader, origin, name, body):
    head = OK + f'ETag: "1"\r\nContent-Encoding: {name}\r\n\r\n'.encode()
    feed_id = reader.add(origin.put("/", writes(head + body)))
    loom.work()
    assert (reader.feed(feed_id)["status"], reader.titles()) == ("FAILING", [])
    origin.put("/", rss("One"))
    loom.work(minutes=5)
    assert "If-None-Match" not in origin.seen[1].headers
    assert reader.titles() == ["One"]
