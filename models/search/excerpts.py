"""Where in an article a query's words stand, for showing them in a list of results. Pure.

A marked text is a list in which plain pieces and matches take turns, starting with a plain piece.
"""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import accumulate

from models.base.batches import grouped
from models.base.expressions import Expression, Phrase, included
from models.search import patterns, vocabulary
from models.search.terms import Pattern

LONGEST_TEXT = 100_000  # characters that are looked through
WINDOW = 1000  # characters that are folded at once, so that an early match ends the work
LEAD, EXCERPT = 30, 240  # characters before the first match, and in all
MOST_MATCHES = 20
Span = tuple[int, int]
_fold_character = lru_cache(4096)(vocabulary.fold)


class Marker:
    """Finds the words and patterns that a query asks for, in a title or, by default, in a text."""

    def __init__(self, tree: Expression, field: str | None = None) -> None:
        terms = dict.fromkeys(included(tree))
        symbol = vocabulary.FIELDS[field] if field else ""
        phrases = [
            (term.words.replace(symbol, "").split(), term.is_prefix)
            for term in terms
            if isinstance(term, Phrase)
        ]
        # By their first two letters, so that a word of the text is compared with few of them.
        self._phrases = grouped((words[0][:2], (words, is_prefix)) for words, is_prefix in phrases)
        self._patterns = [t for t in terms if isinstance(t, Pattern) and t.field in (None, field)]

    def marked(self, text: str) -> list[str]:
        """Return the whole of a short text, marked."""
        text = _tidied(text)
        return _pieces(text, [*self._word_spans(text), *self._pattern_spans(text)])

    def excerpt(self, text: str) -> list[str]:
        """Return the marked passage around the first match, or nothing if there is no match."""
        text = _tidied(text)
        if not (spans := [*self._pattern_spans(text), *self._first_word_spans(text)]):
            return []
        first = min(spans)[0]
        start = 0 if first <= LEAD else text.find(" ", first - LEAD, first) + 1 or first - LEAD // 2
        shown = text[start : start + EXCERPT]
        spans = [(begin - start, end - start) for begin, end in spans if begin < start + EXCERPT]
        pieces = _pieces(shown, spans)
        pieces[0] = "…" * (start > 0) + pieces[0]
        pieces[-1] += "…" * (start + EXCERPT < len(text))
        return pieces

    def _first_word_spans(self, text: str) -> list[Span]:
        """Return the matches of the first window that has any. Windows overlap, between words."""
        for at in range(0, len(text) if self._phrases else 0, WINDOW):
            start, end = _word_end(text, at) if at else 0, _word_end(text, at + WINDOW + EXCERPT)
            if spans := self._word_spans(text[start:end]):
                return [(start + begin, start + stop) for begin, stop in spans]
        return []

    def _word_spans(self, text: str) -> list[Span]:
        if next(self._places(vocabulary.fold(text).split()), None) is None:
            return []
        # Folding each character by itself is slower, but tells where each word came from.
        folded = [*map(_fold_character, text)]
        ends = [*accumulate(map(len, folded))]
        words = [*re.finditer(r"\S+", "".join(folded))]
        spans = []
        for first, last in self._places([word[0] for word in words]):
            final = bisect_left(ends, words[last].end())
            # Accents fold to nothing, and belong to the letter before them.
            spans.append(
                (bisect_right(ends, words[first].start()), bisect_right(ends, ends[final]))
            )
        return spans

    def _places(self, words: list[str]) -> Iterator[tuple[int, int]]:
        """Yield the indexes of the first and the last word of each phrase that stands here."""
        for at, word in enumerate(words):
            for start in {word[:1], word[:2]}:
                for phrase, is_prefix in self._phrases.get(start, ()):
                    found = words[at : at + len(phrase)]
                    if is_prefix:
                        found[-1] = found[-1][: len(phrase[-1])]
                    if found == phrase:
                        yield at, at + len(phrase) - 1

    def _pattern_spans(self, text: str) -> Iterator[Span]:
        """Yield the first match of each pattern."""
        encoded = text.encode()
        for pattern in self._patterns:
            if found := patterns.searcher(pattern.source)(encoded):
                start, end = (len(encoded[:at].decode(errors="ignore")) for at in found.span())
                yield start, end


def _tidied(text: str) -> str:
    return unicodedata.normalize("NFC", " ".join(text[:LONGEST_TEXT].split()))


def _word_end(text: str, at: int) -> int:
    space = text.find(" ", at, at + LEAD)
    return at if space < 0 else space


def _pieces(text: str, spans: Iterable[Span]) -> list[str]:
    cuts = [0]
    for start, end in sorted(span for span in spans if span[0] < span[1])[:MOST_MATCHES]:
        if len(cuts) > 1 and start <= cuts[-1]:
            cuts[-1] = max(cuts[-1], end)
        else:
            cuts += [start, end]
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)]
