"""The real newsboat, headless, against a server on loopback."""

import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from werkzeug.serving import make_server

from tests.api.greader.protocol import EMAIL
from tests.support import programs
from tests.support.loom import PASSWORD
from tests.support.origin import item, rss


@pytest.fixture
def program():
    return programs.program("newsboat")


@pytest.fixture
def address(loom):
    server = make_server("127.0.0.1", 0, loom.app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield f"http://127.0.0.1:{server.port}/api/greader.php"
    server.shutdown()
    server.server_close()


class Newsboat:
    def __init__(self, program, home, address, password=PASSWORD):
        self.program, self.home = program, home
        settings = [
            "urls-source feedhq",
            f'feedhq-url "{address}"',
            f'feedhq-login "{EMAIL}"',
            f'feedhq-password "{password}"',
            "feedhq-show-special-feeds no",  # they are fetched from feedhq.org, whatever the URL
        ]
        (home / "config").write_text("\n".join(settings) + "\n")
        (home / "urls").touch()

    def reload(self):
        files = ["-C", "config", "-u", "urls", "-c", "cache.db"]
        return subprocess.run(
            [self.program, *files, "-x", "reload", "print-unread"],
            cwd=self.home,
            env={"HOME": str(self.home), "LC_ALL": "C.UTF-8"},
            capture_output=True,
            text=True,
            timeout=60,
        )

    def stored(self, query):
        with closing(sqlite3.connect(self.home / "cache.db")) as cache:
            return cache.execute(query).fetchall()

    def unread(self):
        done = self.reload()
        assert done.returncode == 0, done.stdout + done.stderr
        titles = {title for (title,) in self.stored("SELECT title FROM rss_item WHERE unread")}
        assert done.stdout == f"{len(titles)} unread articles\n"
        return titles


def test_newsboat_fetches_and_sees_marks_made_in_graphql(
    program, address, tmp_path, loom, reader, shelf, origin
):
    newsboat = Newsboat(program, tmp_path, address)
    assert newsboat.unread() == {"Comet", "Gale"}
    assert sorted(newsboat.stored("SELECT title FROM rss_feed")) == [("Sea",), ("Sky",)]

    reader.mark(reader.ids("Comet"), read=True)
    reader.mark(reader.ids("Tide"), read=False)
    new = item("Café & 1 < 2", link="https://example.com/?a=1&b=2", text="<p>Open</p>")
    origin.put("/Sky", rss(new, title="Sky"))
    loom.work(days=1)
    assert newsboat.unread() == {"Tide", "Gale", "Café & 1 < 2"}
    assert newsboat.stored("SELECT url, content FROM rss_item WHERE title LIKE 'Caf%'") == [
        ("https://example.com/?a=1&b=2", "<p>Open</p>")
    ]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_newsboat_reports_a_wrong_password(program, address, tmp_path, reader):
    done = Newsboat(program, tmp_path, address, password="wrong").reload()
    assert done.returncode != 0
    assert "Authentication failed" in done.stdout + done.stderr
