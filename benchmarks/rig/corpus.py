"""Articles to fill feeds and databases with."""

import itertools
import random
import re
from collections import Counter
from pathlib import Path

from lxml import etree

SYLLABLES = [consonant + vowel for consonant in "bdfghklmnprstvw" for vowel in "aeiou"]


def articles(folder: Path | None) -> list[tuple[str, str]]:
    """Pairs of title and HTML: those of the feed files in a folder, else invented ones."""
    return list(_published(folder)) if folder else _invented()


def _published(folder: Path):
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    for path in sorted(folder.iterdir()):
        try:
            root = etree.fromstring(path.read_bytes(), parser)
        except (etree.XMLSyntaxError, IsADirectoryError):
            continue
        for item in root.iter("{*}item", "{*}entry"):
            texts = (item.findtext("{*}" + tag) for tag in ("encoded", "content", "description"))
            title, html = item.findtext("{*}title"), next(filter(None, texts), "")
            if title and 200 < len(html) < 30_000:
                yield title, html


def _invented() -> list[tuple[str, str]]:
    jitter = random.Random(1)
    vocabulary = ["".join(jitter.choices(SYLLABLES, k=jitter.randint(1, 4))) for _ in range(20_000)]
    zipf = list(itertools.accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))

    def words(count: int) -> str:
        return " ".join(jitter.choices(vocabulary, cum_weights=zipf, k=count))

    def paragraph() -> str:
        link = f'<a href="/{words(1)}">{words(3)}</a>'
        return f"<p>{words(25)} {link} {words(20)} <em>{words(2)}</em> {words(15)}.</p>"

    return [
        (words(7), "".join(paragraph() for _ in range(jitter.randint(1, 12)))) for _ in range(1000)
    ]


def rules(articles: list[tuple[str, str]], count: int, terms: int = 0) -> list[str]:
    """Queries of usual shapes, each matching about one article in a hundred.

    With `terms`, each has so many of the costliest kind: prefixes that are nowhere.
    """
    if terms:
        return [" OR ".join(f"e{n}x{k}*" for k in range(terms)) for n in range(count)]
    texts = (re.sub("<.*?>", " ", f"{title} {html}").lower() for title, html in articles)
    having = Counter(word for text in texts for word in set(re.findall(r"\b[a-z]{6,}\b", text)))
    words = iter(sorted(having, key=lambda w: (abs(having[w] / len(articles) - 0.007), w)))
    shapes = ("{}", "{} OR {}", "title:{} OR {}*", '{} -"the {}"', "{} -folder:News is:unread")
    return [shapes[n % len(shapes)].format(next(words), next(words)) for n in range(count)]
