import gzip
import sys

import brotli
import pytest

from models.base import telemetry
from tests.support.origin import rss

TOKEN = "fl_" + "ab" * 32

# Each process gets a bug whose message and variables are full of secrets.
BUGGY_FETCH = """
from fetcher.polling import drafts
from fetcher.worker.loop import Worker
from models.startup import open_database

real = drafts.contents_of

def buggy(document, *rest):
    if document.title.startswith("http"):
        raise RuntimeError(f"parsing bug at {document.title}")
    return real(document, *rest)

drafts.contents_of = buggy
Worker(open_database()).drain()
"""
BUGGY_WEB = """
import os
from models.accounts import users
from wsgi import app

def buggy(*arguments):
    password = os.environ["PASSWORD"]
    raise RuntimeError(f"answering bug for {os.environ['TOKEN']}")

users.page = buggy
for query in ("{ users { totalCount } }", "{ typo }"):
    app.test_client().post(
        "/graphql",
        json={"query": query, "variables": {"password": os.environ["PASSWORD"]}},
        headers={"Authorization": "Bearer " + os.environ["TOKEN"]},
    )
"""


@pytest.mark.parametrize(
    ("text", "scrubbed"),
    [
        ("at https://me:pw@a.test:8443/hush?key=1 now", "at https://a.test:8443 now"),
        ("postgresql+psycopg://me:p@ss@db.test/name", "postgresql+psycopg://db.test"),
        ('url="HTTP://a.test?key=1" n=1', 'url="HTTP://a.test" n=1'),
        (f"Bearer {TOKEN}.", "Bearer fl_…."),
        ("no room\nDETAIL:  Failing row contains (hush)\nend", "no room\nDETAIL: …\nend"),
    ],
)
def test_secrets_are_scrubbed(text, scrubbed):
    assert telemetry.scrub(text) == scrubbed


def test_text_forges_neither_a_field_nor_a_line():
    line = telemetry.fields("attempt", n=0, absent=None, message='a" b=c\nevent=d\u2028')
    assert line == r'event=attempt n=0 message="a\" b=c\nevent=d\u2028"'


@pytest.fixture
def report_of(commands, elsewhere):
    """Runs a program, and gives what it sent to Sentry and what it logged."""
    elsewhere.put("/api/1/envelope/", b"{}")
    dsn = f"http://public@{elsewhere.host}:{elsewhere.port}/1"

    def run(program, **env):
        process = commands.start("-c", program, program=[sys.executable], SENTRY_DSN=dsn, **env)
        assert process.wait(120) == 0, process.log.read_text()
        undo = {"br": brotli.decompress, "gzip": gzip.decompress, None: bytes}
        sent = b"\n".join(undo[one.headers["Content-Encoding"]](one.body) for one in elsewhere.seen)
        return sent.decode(), process.log.read_text()

    return run


@pytest.mark.parametrize("kind", ["sqlite"])
def test_worker_sends_its_bugs_and_spans_and_nothing_else(report_of, reader, origin):
    base = f"http://me:hushword@{origin.host}:{origin.port}"
    origin.put("/hushpath/fine", rss("One"))
    origin.put("/hushpath/bug", rss(title=f"{base}/hushpath?key=hushkey"))
    for name in ("fine", "bug", "missing"):
        reader.add(f"{base}/hushpath/{name}?key=hushkey")
    sent, logged = report_of(BUGGY_FETCH)

    assert sent.count('"type":"event"') == 1
    assert f"parsing bug at {origin.url}" in sent
    assert "event=bug doing=fetching source=2" in logged
    for name in ("download", "parse", "store"):
        assert f'"name":"{name}"' in sent
    for secret in ("hushword", "hushpath", "hushkey"):
        assert secret not in sent + logged
    assert len(origin.seen) == 3
    for request in origin.seen:
        assert not any(
            name in request.headers for name in ("sentry-trace", "baggage", "traceparent")
        )


@pytest.mark.parametrize("kind", ["sqlite"])
def test_web_process_sends_its_bugs_without_passwords_or_tokens(report_of, admin):
    sent, logged = report_of(BUGGY_WEB, TOKEN=admin.token, PASSWORD="hushword")
    assert sent.count('"type":"event"') == 1
    assert "answering bug for fl_" in sent
    for secret in (admin.token, "hushword"):
        assert secret not in sent + logged
