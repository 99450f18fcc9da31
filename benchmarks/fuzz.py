"""Fuzzes the parsers with Atheris, one after another, under caps on time and memory.

Atheris is no dependency of the project, so install it into a folder of its own:

    pip install --target /tmp/atheris atheris
    PYTHONPATH=/tmp/atheris python benchmarks/fuzz.py [TARGET...] [--seconds 150] [--seeds FOLDER]

A finding is an input that raises an unexpected error, breaks a promise or passes a cap. Each is
saved in the output folder, and the exit status is then 1. To see one again, without Atheris:

    python benchmarks/fuzz.py TARGET --replay FILE
"""

import argparse
import base64
import importlib
import re
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from selectolax.lexbor import LexborHTMLParser

from fetcher.parsing import ParseError, pages, read_document
from fetcher.parsing.articles import _article
from fetcher.parsing.fields.dates import parse_date
from fetcher.parsing.markup.footnotes import PREFIX
from fetcher.parsing.markup.rewrites import is_app_link
from fetcher.parsing.markup.sanitiser import TAGS
from models.articles import search
from models.articles.queries.parsing import parse as parse_query
from models.base import urls
from models.base.errors import BadInput
from models.base.expressions import Phrase, leaves
from models.base.paging import Keyset
from models.base.text.characters import is_storable
from models.base.text.opml import OpmlError, read_opml, write_opml

URL = "https://example.com/news/feed"
MEMORY_CAP_MB = 1024
SECONDS_FOR_ONE_INPUT = 10
WORDS = """<![CDATA[ ]]> <!-- --> &amp; &lt; &#xD800; &#1; &nbsp; <item> </item> <entry> </entry>
    <b> </p> <pre> </pre> <br> <math> <svg> <table> <noscript> <script> <source <iframe <img src=
    href= srcset= data-src= onload= xml:base= xmlns:a= type="html" type="xhtml" javascript: http://
    feed: <!ENTITY encoding= charset= <outline xmlUrl= \\ud800 %2e /../ xn-- [::1] GMT PM +0530"""


def check_web_address(url: str | None) -> None:
    if url is not None:
        parts = urlsplit(url)
        assert parts.scheme in ("http", "https"), "not a web address"
        assert parts.hostname, "no host"
        assert "@" not in parts.netloc, "credentials"
        assert is_storable(url), "unstorable address"


def check_safe(html: str) -> None:
    """Parses the HTML again, as a browser will."""
    for node in LexborHTMLParser(f"<body>{html}").css("body *"):
        assert node.tag in TAGS, "unsafe tag"
        for name, value in node.attributes.items():
            assert not name.startswith(("on", "style")), "unsafe attribute"
            assert name not in ("id", "name") or value.startswith(PREFIX), "unsafe ID"
            if name == "href" and (value.startswith(f"#{PREFIX}") or is_app_link(value)):
                continue
            if (node.tag, name) == ("img", "src") and value.startswith("data:image/"):
                continue
            if name in ("href", "poster", "src"):
                scheme = re.sub(r"\s", "", value or "").partition(":")[0].lower()
                assert scheme in ("http", "https", "mailto"), "unsafe URL"


def feeds(data: bytes) -> None:
    with suppress(ParseError):
        document = read_document(data, URL)
        check_web_address(document.site_url)
        assert is_storable(f"{document.title}{document.description}"), "unstorable feed"
        for article in map(_article, document.items):  # `finish` would hide an exception
            assert is_storable("".join(map(str, astuple(article)))), "unstorable article"
            for url in (article.link, article.image_url, article.audio_url, article.comment_link):
                check_web_address(url)
            check_safe(article.html)


def dates(data: bytes) -> None:
    if moment := parse_date(text_in(data)):
        assert moment.tzinfo is UTC, "not in UTC"
        assert parse_date(moment.isoformat()) == moment, "reads back changed"


def opml(data: bytes) -> None:
    try:
        outlines = read_opml(data)
    except OpmlError:
        return
    again = read_opml(write_opml(outlines, {}))
    assert {(o.url, o.title) for o in again} == {(o.url, o.title) for o in outlines}, "changed"


def web_pages(data: bytes) -> None:
    for url in (*pages.feed_links(data, URL, ""), pages.page_image(data, URL, "")):
        check_web_address(url)


def typed_urls(data: bytes) -> None:
    try:
        url = urls.normalise(text_in(data))
    except BadInput:
        return
    assert url.isascii(), "not ASCII"
    assert urls.normalise(url) == url, "more than one spelling"
    check_web_address(urls.for_admins(url))
    assert urls.host_of(url) == urls.host_of(urls.origin_of(url)), "two hosts"


def cursors(data: bytes) -> None:
    keyset: Keyset[tuple[int | str | datetime, ...]] = Keyset("k", (datetime, str, int), tuple)
    for cursor in (text_in(data), base64.urlsafe_b64encode(data).decode()):
        try:
            key = keyset.read(cursor)
        except BadInput:
            continue
        assert keyset.read(keyset.cursor_of(key)) == key, "reads back changed"


def search_text(data: bytes) -> None:
    trees = [search.read_search(text_in(data))]
    with suppress(BadInput):
        trees.append(parse_query(text_in(data)))
    for words in (one.words for tree in trees for one in leaves(tree) if isinstance(one, Phrase)):
        assert is_storable(words), "unstorable term"
        assert not re.search(r"[!-/:-@\[-`{-~]", words), "an operator is left in a term"


def text_in(data: bytes) -> str:
    """With lone surrogates, which JSON can carry."""
    return data.decode(errors="surrogateescape")


class Target(NamedTuple):
    check: Callable[[bytes], None]
    max_bytes: int
    seeds: tuple[str, ...]


HTML = "<p>A <a href='/a'>b</a><img data-src='i.png'></p><pre>c</pre><iframe src='//d.example/'>"
TARGETS = {
    "feeds": Target(
        feeds,
        4096,
        (
            "<rss><channel><link>/</link><item><title>A &amp; b</title><guid>1</guid>"
            "<link>/a</link><author>a@b.example (C)</author><enclosure url='a.mp3'/>"
            f"<description><![CDATA[{HTML}]]></description></item></channel></rss>",
            f"<rss><channel><item><title>A & b<description>{HTML}</description></channel></rss>",
            "<!DOCTYPE feed [<!ENTITY a 'b'>]><feed xml:base='/b/'><entry><link href='a'/>"
            "<content type='xhtml'><div>&a;<b>c</b></div></content><media:group>"
            "<media:thumbnail url='i'/></media:group></entry></feed>",
            '{"version":"https://jsonfeed.org/version/1.1","items":[{"id":1,"url":"/a",'
            f'"authors":[{{"name":"A"}}],"content_html":"{HTML}"}}]}}',
        ),
    ),
    "dates": Target(
        dates,
        120,
        (
            *("Tue, 17 Mar 2026 14:05:00 +0100", "2026-03-17T14:05:00.5Z", "3/17/26 2:05 PM ET"),
            *("17. März 2026 14.05", "2026年3月17日 14時05分", "1773756300"),
        ),
    ),
    "opml": Target(
        opml,
        2048,
        (
            '<opml><body><outline text="A"><outline text="B & c" xmlUrl="/f?a&b"/></outline>'
            '<outline type="rss" url="/g" category="/D/E,F"></body></opml>',
        ),
    ),
    "pages": Target(
        web_pages,
        2048,
        (
            '<base href="/b/"><link rel="alternate" type="application/rss+xml" href="f">'
            '<meta charset="koi8-r"><meta property="og:image" content="/i"><a href="/feed">',
        ),
    ),
    "urls": Target(
        typed_urls,
        300,
        ("feed://a:b@Bücher.example:80/a/../%7e?q=é#f", "http://[2001:db8::1]:8/", "192.0x2.1"),
    ),
    "cursors": Target(cursors, 300, ('["k",1773756300000000,"a\\u00e9",7]',)),
    "search": Target(search_text, 300, ('café -"mill race" 水車 ﬁ “½” c++',)),
}


def fuzz(name: str, folder: Path, seconds: int) -> None:
    """Runs in a process of its own, because libFuzzer ends it."""
    atheris = importlib.import_module("atheris")
    for module_name, module in list(sys.modules.items()):
        if module_name.startswith(("fetcher.parsing", "models.")):
            for function in functions_in(vars(module), module_name):
                atheris.instrument_func(function)
    target = TARGETS[name]
    flags = {
        "max_total_time": seconds,
        "timeout": SECONDS_FOR_ONE_INPUT,
        "rss_limit_mb": MEMORY_CAP_MB,
        "max_len": target.max_bytes,
        "dict": folder / "words",
        "artifact_prefix": folder / "finding-",
        "print_final_stats": 1,
    }
    arguments = [name, str(folder / "corpus"), *(f"-{k}={v}" for k, v in flags.items())]
    atheris.Setup(arguments, partial(try_input, target, folder))
    atheris.Fuzz()


def functions_in(names: dict[str, object], module_name: str) -> list[object]:
    """A module's own functions and methods. Instrumenting the libraries too would take minutes."""
    own = [each for each in names.values() if getattr(each, "__module__", "") == module_name]
    own += [method for each in own if isinstance(each, type) for method in vars(each).values()]
    return [each for each in own if hasattr(each, "__code__")]


def try_input(target: Target, folder: Path, data: bytes) -> None:
    """Keeps the shortest input for each place that fails, and carries on."""
    try:
        target.check(data)
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)[-1]
        path = folder / f"finding-{type(error).__name__}-{place.name}-{place.lineno}"
        if not path.exists() or len(data) < path.stat().st_size:
            path.write_bytes(data)


def run(name: str, output: Path, seconds: int, more_seeds: list[bytes]) -> bool:
    """Prints one target's figures, and says whether it came through."""
    folder = output / name
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate([*map(str.encode, TARGETS[name].seeds), *more_seeds]):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
    quoted = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS.split())
    (folder / "words").write_text("".join(f'"{word}"\n' for word in quoted))
    command = [sys.executable, __file__, name, f"--seconds={seconds}", f"--child={folder}"]
    with (folder / "log").open("w") as log:
        child = subprocess.run(command, stdout=log, stderr=log, timeout=seconds + 120, check=False)
    text = (folder / "log").read_text(errors="replace")
    inputs, edges, peak = (
        int(["0", *re.findall(rf"{label}: +(\d+)", text)][-1])
        for label in ("executed_units", "cov", "peak_rss_mb")
    )
    findings = sorted(folder.glob("finding-*"))
    print(f"{name:8}{inputs:11,} inputs {edges:5} edges {peak:5} MB peak {len(findings)} findings")
    for path in [*findings, *([folder / "log"] if child.returncode else [])]:
        print(f"  see {path}")
    sys.stdout.flush()
    return not (findings or child.returncode)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("targets", nargs="*", help=f"of {', '.join(TARGETS)}; all by default")
    parser.add_argument("--seconds", type=int, default=150, help="for each target")
    parser.add_argument("--seeds", type=Path, help="a folder of further inputs to start from")
    parser.add_argument("--output", type=Path, help="a new temporary folder by default")
    parser.add_argument("--replay", type=Path, metavar="FILE")
    parser.add_argument("--child", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    names = options.targets or list(TARGETS)
    if unknown := set(names) - set(TARGETS):
        parser.error(f"no such target: {', '.join(sorted(unknown))}")
    if options.seconds < 1:  # to libFuzzer, 0 is for ever
        parser.error("--seconds must be at least 1")
    if options.replay:
        for name in names:
            TARGETS[name].check(options.replay.read_bytes())
    elif options.child:
        fuzz(names[0], options.child, options.seconds)
    else:
        output = options.output or Path(tempfile.mkdtemp(prefix="feedloom-fuzz-"))
        files = sorted(options.seeds.iterdir()) if options.seeds else []
        seeds = [path.read_bytes() for path in files if path.is_file()]
        came_through = [run(name, output, options.seconds, seeds) for name in names]
        sys.exit(not all(came_through))


if __name__ == "__main__":
    main()
