import gzip
import json
import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.support.origin import item, rss

sqlite_only = pytest.mark.parametrize("kind", ["sqlite"])


def test_fetch_does_what_is_due_and_sums_it_up(run, reader, origin):
    reader.add(origin.put("/feed", rss("One", "Two")))
    reader.add(f"http://name:secret@{origin.host}:{origin.port}/gone?key=secret")
    done = run("fetch", "--json")
    summary = json.loads(done.stdout)
    [error] = summary.pop("errors")
    assert summary == {
        "processedCount": 2,
        "successCount": 1,
        "errorCount": 1,
        "articlesAdded": 2,
        "articlesSkipped": 0,
    }
    assert (error["url"], "404" in error["error"]) == (f"{origin.url}/gone", True)
    assert error["sourceId"]
    assert "secret" not in done.output
    assert "Fetching" not in done.output
    origin.put("/feed", rss("Three", "One", "Two"))
    assert "0 tried" in run("fetch").stdout
    words = "Feeds: 1 tried, 1 worked, 0 failed. Articles: 1 new, 2 known.\n"
    assert run("fetch", "--all").stdout == words


@sqlite_only
def test_fetch_shows_a_progress_bar_on_a_terminal(commands, reader, origin):
    for name in "ab":
        reader.add(origin.put(f"/{name}", rss("One")))
    ours, terminal = pty.openpty()
    command = [sys.executable, "-m", "cli", "fetch", "--json"]
    options = {"cwd": commands.folder, "env": commands.env, "timeout": 120, "check": True}
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal, **options)
    os.close(terminal)
    shown = b""
    with open(ours, "rb", buffering=0) as screen, suppress(OSError):
        while part := screen.read(4096):
            shown += part
    assert all(step in shown for step in (b"Fetching", b"0/2", b"1/2", b"2/2"))
    assert json.loads(done.stdout)["successCount"] == 2


def test_parse_reads_a_gzip_file(run_bare):
    packed = gzip.compress(rss("Tides", title=" " * 5000))
    assert json.loads(run_bare("parse", "-", stdin=packed).stdout)["articles"][0]["guid"] == "Tides"
    assert "cut off" in run_bare("parse", "-", stdin=packed[:-9], status=1).stderr
    small = {"FEEDLOOM_MAX_FEED_BYTES": "2000"}
    assert "larger than" in run_bare("parse", "-", stdin=packed, status=1, **small).stderr


def test_parse_needs_no_database(run_bare, tmp_path):
    feed = rss(item("Café", link="/1", text="<p>Open</p>", date="2026-03-01T10:00:00+01:00"))
    latin = feed.decode().encode("latin-1")
    options = ["--url", "example.com/feed", "--content-type", "text/xml; charset=iso-8859-1"]
    printed = json.loads(run_bare("parse", "-", *options, stdin=latin).stdout)
    assert (printed["title"], printed["siteUrl"]) == ("Harbour Notes", None)
    assert printed["articles"] == [
        {
            "guid": "Café",
            "title": "Café",
            "link": "https://example.com/1",
            "description": "Open",
            "content": "Open",
            "html": "<p>Open</p>",
            "publishedAt": "2026-03-01T09:00:00+00:00",
            "categories": [],
            "enclosures": [],
            **dict.fromkeys(["author", "imageUrl", "audioUrl", "commentLink"]),
        }
    ]
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("words", "body", "env", "cause"),
    [
        ([], b"", {}, "empty"),
        ([], b"<html><body>Hello</body></html>", {}, "web page"),
        (["--url", "ftp://example.com"], rss(), {}, "--url must start"),
        ([], rss("One"), {"FEEDLOOM_MAX_FEED_BYTES": "50"}, "large"),
    ],
)
def test_parse_gives_the_cause_of_a_failure(run_bare, words, body, env, cause):
    result = run_bare("parse", "-", *words, stdin=body, status=1, **env)
    assert result.stdout == ""
    assert cause in result.stderr
