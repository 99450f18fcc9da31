"""Articles as vectors of words, in which a word weighs by how much it tells of an event.

The weights are TF-IDF over an article's title and the start of its text. Function words, the words
that its feed habitually uses and the sentences that its feed repeats count for little or nothing.
"""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import TypeAlias

import numpy as np
import stopwordsiso
from scipy import sparse

from models.base.reports import Report
from models.search.vocabulary import UNSPACED, fold

TITLE_TIMES = 2
FUNCTION_WORD = 0.2  # the weight of "the" and "nicht", where a word's usual weight is 1
MOST_ARTICLES_OF_A_WORD = 1000  # a commoner word tells nothing, and costs the square of its count
SHORTEST_BOILERPLATE = 20  # characters of a sentence
# Folding leaves two spaces between the characters of a script that has none of its own.
_PAIR = re.compile(f"({UNSPACED.pattern})(?=  ({UNSPACED.pattern}))")
_STEM = re.compile(r"(\S{1,5})\S*")  # most forms of a word share these letters, in most languages
_SENTENCE_END = re.compile(r"[.!?\n。！？]\s*")
_ENDINGS = re.compile("[\u3040-\u309f]+")  # pairs of hiragana are grammar
Vectors: TypeAlias = sparse.csr_array


def of(reports: Sequence[Report]) -> Vectors:
    """Return a row of length 1 for each report. Reports of no feed have the `feed_id` 0."""
    counts, stems = _counted(reports)
    present = counts.sign()
    articles_with = np.maximum(present.sum(axis=0), 1)
    rarity = np.log((len(reports) + 1) / articles_with) * (articles_with <= MOST_ARTICLES_OF_A_WORD)
    rarity[0] = 0
    weights = (1 + np.log(counts.data)) * rarity[counts.indices]
    weights *= 1 - _shares_in_feed(present, np.array([report.feed_id for report in reports]))
    weights[_are_function_words(present, stems)] *= FUNCTION_WORD
    counts.data = weights.astype("float32")
    counts.eliminate_zeros()
    return normalised(counts)


def normalised(vectors: Vectors) -> Vectors:
    lengths = np.sqrt((vectors * vectors).sum(axis=1))
    return sparse.csr_array(vectors * (1 / np.maximum(lengths, 1e-9))[:, None])


def words_in(text: str) -> list[str]:
    """Return the stems of a text's words. In a script without spaces, each two signs are a word."""
    folded = fold(text)
    if folded.isascii():
        return _STEM.findall(folded)
    pairs = (a + b for a, b in _PAIR.findall(folded))
    return _STEM.findall(UNSPACED.sub(" ", folded)) + [
        p for p in pairs if not _ENDINGS.fullmatch(p)
    ]


def _counted(reports: Sequence[Report]) -> tuple[Vectors, list[str]]:
    column_of = defaultdict[str, int]()
    column_of.default_factory = column_of.__len__
    column_of[""] = 0  # stands in for the words of an article that has none
    columns, counts, ends = array("i"), array("f"), [0]
    for report, text in zip(reports, _without_boilerplate(reports), strict=True):
        words = Counter(words_in(report.title) * TITLE_TIMES + words_in(text) or [""])
        columns.extend(map(column_of.__getitem__, words))
        counts.extend(words.values())
        ends.append(len(columns))
    shape = (len(reports), len(column_of))
    return sparse.csr_array((counts, columns, ends), shape).sorted_indices(), list(column_of)


def _without_boilerplate(reports: Sequence[Report]) -> Iterator[str]:
    """Yield each text without the sentences that its feed has under another title too."""
    first_title, repeated = dict[int, str](), set[int]()
    for report in reports:
        for sentence in _SENTENCE_END.split(report.text) if report.feed_id else ():
            key, is_long = hash((report.feed_id, sentence)), len(sentence) >= SHORTEST_BOILERPLATE
            if is_long and first_title.setdefault(key, report.title) != report.title:
                repeated.add(key)
    for report in reports:
        sentences = _SENTENCE_END.split(report.text)
        yield " ".join(s for s in sentences if hash((report.feed_id, s)) not in repeated)


def _shares_in_feed(present: Vectors, feed_ids: np.ndarray) -> np.ndarray:
    """Return, for each word of each article, about what share of its feed's others have it too."""
    feeds = np.unique(feed_ids, return_inverse=True)[1]
    membership = sparse.csr_array((np.ones(len(feeds), "float32"), (feeds, np.arange(len(feeds)))))
    in_feed = membership @ present
    in_feed.sort_indices()
    rows, columns = present.tocoo().coords
    shares: np.ndarray = (in_feed[feeds[rows], columns] - 1) / np.bincount(feeds)[feeds[rows]]
    return np.where(feed_ids[rows], shares, 0)


def _are_function_words(present: Vectors, words: list[str]) -> np.ndarray:
    """Tell, for each word of each article, whether it is a function word of its language.

    Rarity cannot tell that in a short period, or for a language that few of the feeds are in.
    """
    column_of = {word: column for column, word in enumerate(words)}
    languages = sorted(stopwordsiso.langs())
    listed = np.zeros((len(words), len(languages)), bool)
    for n, language in enumerate(languages):
        known = words_in(" ¦ ".join(stopwordsiso.stopwords(language)))
        listed[[column_of[word] for word in known if word in column_of], n] = True
    language_of = (present @ sparse.csr_array(listed, dtype="float32")).argmax(axis=1)
    rows, columns = present.tocoo().coords
    found: np.ndarray = listed[columns, language_of[rows]]
    return found
