"""Times the feed parser, in CPU seconds.

python benchmarks/parsing.py FOLDER    beside feedparser and Beautiful Soup, on the files in FOLDER
python benchmarks/parsing.py --limits  growth and refusals, each in a process with capped memory
"""

import argparse
import gc
import json
import resource
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from io import BytesIO
from multiprocessing import get_context
from pathlib import Path

from fetcher.parsing import ParseError, finish, read_document

URL = "https://example.com/feed"
MEMORY_CAP_MB = 1024
PARAGRAPH = "<p>The <a href='/lane'>lane</a> by the mill is <em>closed</em> until Friday.</p>"


def finished(body: bytes) -> int:
    return len([article for item in read_document(body, URL).items if (article := finish(item))])


def unfinished(body: bytes) -> int:
    return len(read_document(body, URL).items)


def plain(body: bytes) -> int:
    """feedparser has no JSON Feed, so those files get `json.loads`, and no sanitising."""
    import feedparser
    from bs4 import BeautifulSoup

    if is_json(body):
        bodies = [item.get("content_html", "") for item in json.loads(body)["items"]]
    else:
        entries = feedparser.parse(BytesIO(body)).entries
        bodies = [e.content[0].value if "content" in e else e.get("summary", "") for e in entries]
    return len([BeautifulSoup(html, "html.parser").get_text(" ") for html in bodies])


def is_json(body: bytes) -> bool:
    return body.lstrip().startswith(b"{")


def compare(folder: Path, rounds: int) -> None:
    warnings.simplefilter("ignore")  # Beautiful Soup's advice about each odd body
    bodies = []
    for path in sorted(path for path in folder.iterdir() if path.is_file()):
        try:
            unfinished(body := path.read_bytes())
            bodies.append(body)
        except ParseError as error:
            print(f"Left out {path.name}: {error}")
    megabytes = sum(map(len, bodies)) / 1e6
    print(f"{len(bodies)} files, {megabytes:.1f} MB; the best of {rounds} rounds for each file")
    ways = {"feedparser + bs4": plain, "Feedloom": finished, "read_document only": unfinished}
    best = {name: [float("inf")] * len(bodies) for name in ways}
    counts = {name: sum(map(way, bodies)) for name, way in ways.items()}  # and warms up
    for _ in range(rounds):
        for name, way in ways.items():
            gc.collect()  # or one way would pay for the garbage of another
            for index, body in enumerate(bodies):
                start = time.process_time()
                way(body)
                best[name][index] = min(best[name][index], time.process_time() - start)
    baseline = sum(best["feedparser + bs4"])
    for name, times in best.items():
        seconds = sum(times) or float("nan")
        print(
            f"{name:20}{counts[name]:6} items {seconds:7.3f} s "
            f"{megabytes / seconds:6.1f} MB/s {baseline / seconds:6.1f}x"
        )


def rss(items: str, prolog: str = "") -> bytes:
    return f"{prolog}<rss><channel><title>Mill</title>{items}</channel></rss>".encode()


def blog(megabytes: int, fault: str = "") -> bytes:
    item = (
        "<item><title>Post {0}{1}</title><link>https://example.com/{0}</link>"
        "<pubDate>Sun, 01 Mar 2026 10:00:00 GMT</pubDate>"
        f"<description><![CDATA[{PARAGRAPH * 60}]]></description></item>"
    )
    return rss("".join(item.format(n, fault) for n in range(megabytes * 10**6 // len(item))))


def podcast(episodes: int) -> bytes:
    item = (
        '<item xmlns:itunes="http://www.itunes.com/dtds/podcast-1.0.dtd">'
        "<title>Episode {0}</title><guid>{0}</guid><itunes:author>The Mill</itunes:author>"
        "<pubDate>Sun, 01 Mar 2026 10:00:00 GMT</pubDate>"
        '<enclosure url="https://example.com/{0}.mp3" type="audio/mpeg" length="1"/>'
        '<itunes:image href="https://example.com/{0}.jpg"/>'
        f"<description><![CDATA[{PARAGRAPH * 25}]]></description></item>"
    )
    return rss("".join(item.format(n) for n in range(episodes)))


def entity_bomb() -> bytes:
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    return rss("<item><title>&e10;</title></item>", f'<!DOCTYPE rss [<!ENTITY e0 "ha">{entities}]>')


def tangled(count: int) -> bytes:
    html = "<p>" + "".join(f"<b a{n}>" for n in range(200)) + "<p>x" * 200
    item = "<item><guid>{}</guid><description><![CDATA[{}]]></description></item>"
    return rss("".join(item.format(n, html) for n in range(count)))


def article(html: str) -> bytes:
    return rss(f"<item><title>A</title><description><![CDATA[{html}]]></description></item>")


DOCUMENTS: dict[str, Callable[[], bytes]] = {
    "blog, 1 MB": partial(blog, 1),
    "blog, 10 MB": partial(blog, 10),
    "bare &, 1 MB": partial(blog, 1, " & more"),
    "bare &, 10 MB": partial(blog, 10, " & more"),
    "unclosed tags, 1 MB": partial(blog, 1, "<b>"),
    "unclosed tags, 10 MB": partial(blog, 10, "<b>"),
    "podcast, 300 episodes": partial(podcast, 300),
    "podcast, 3,000 episodes": partial(podcast, 3000),
    "one 10 MB article": lambda: article(PARAGRAPH * 125_000),
    "HTML nested 200,000 deep": lambda: article("<div>" * 200_000 + "Deep"),
    "1,000 tangled articles": partial(tangled, 1000),
    "entity bomb": entity_bomb,
    "XML nested 100,000 deep": lambda: rss("<a>" * 100_000 + "</a>" * 100_000),
    "JSON nested 100,000 deep": lambda: b'{"items":' + b"[" * 100_000,
    "100,000 items": lambda: rss("<item><title>A</title></item>" * 100_000),
    "6,000,000 empty elements": lambda: rss("<a/>" * 6_000_000),
}


def measure(name: str) -> str:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_MB << 20, MEMORY_CAP_MB << 20))
    body = DOCUMENTS[name]()
    start = time.process_time()
    try:
        outcome = f"{finished(body)} articles"
    except ParseError as error:
        outcome = str(error)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # Linux counts in KB
    return f"{name:26}{len(body) / 1e6:5.1f} MB {seconds:7.3f} s {peak:5.0f} MB peak  {outcome}"


def limits() -> None:
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for line in pool.map(measure, DOCUMENTS):
            print(line)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", nargs="?", type=Path)
    parser.add_argument("--limits", action="store_true")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if not (options.folder or options.limits):
        parser.error("give a folder of feeds, or --limits")
    if options.limits:  # first, as a child's peak memory starts at its parent's
        limits()
    if options.folder:
        compare(options.folder, options.rounds)


if __name__ == "__main__":
    main()
