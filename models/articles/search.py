"""Full-text search. Text is cut into words here, so both databases find the same articles."""

import re
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from sqlalchemy import select

from models.database import Transaction
from models.database.tables import articles, full_texts

MAX_INDEXED_BYTES = 300_000  # keeps a tsvector under PostgreSQL's limit of 1 MB
MAX_QUERY = 1000
TERM = re.compile(r'(-?)(?:"([^"]*)"?|([^\s"]+))')
TYPOGRAPHIC_QUOTES = str.maketrans("“”„", '"""')
NOT_ASCII = re.compile(r"[^\x00-\x7f]+")
# Scripts that put no space between words, or, in Korean, between a word and its particles.
# Each character is indexed by itself, and a word is found as a phrase.
UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005-\u3007\u3040-\u30ff\u3400-\u9fff"
    "\uac00-\ud7af\uf900-\ufaff\U00020000-\U0003ffff]"
)
HALF_WIDTH_VOICED = re.compile("[\uff66-\uff9d][\uff9e\uff9f]")  # two characters for one kana
# Accents, and the optional vowel signs of Hebrew and Arabic. Marks of other scripts are letters.
OPTIONAL_MARKS = re.compile("[\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0670\ufe00-\ufe0f]")
PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "ı": "i", "æ": "ae", "œ": "oe"}
)
ASCII_FOLD = bytes(
    byte if byte > 127 else ord(chr(byte).lower() if chr(byte).isalnum() else " ")
    for byte in range(256)
)


class _Folds(dict[int, str]):
    """A table for `str.translate` that fills itself."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        kind = unicodedata.category(character)
        if kind == "Cf":  # soft hyphens and joiners stand inside words
            folded = ""
        elif kind[0] not in "LNM":
            folded = " "
        elif UNSPACED.match(composed := unicodedata.normalize("NFKC", character)):
            folded = f" {' '.join(composed)} "
        else:
            letters = unicodedata.normalize("NFKD", composed.casefold())
            folded = OPTIONAL_MARKS.sub("", letters).casefold().translate(PLAIN_LETTERS)
        self[code] = folded
        return folded


_FOLDS = _Folds()


def _fold_run(run: re.Match[str]) -> str:
    text = HALF_WIDTH_VOICED.sub(lambda kana: unicodedata.normalize("NFKC", kana[0]), run[0])
    return unicodedata.normalize("NFC", text).translate(_FOLDS)


def fold(text: str) -> str:
    """Words without case or accents, with spaces for everything else.

    SQLite removes an article from its index by folding the text again, so a change to the result
    needs a migration that rebuilds the index.
    """
    if not text.isascii():
        text = NOT_ASCII.sub(_fold_run, text)
    return text.encode().translate(ASCII_FOLD)[:MAX_INDEXED_BYTES].decode(errors="ignore")


def words_of(title: str, content: str) -> str:
    return fold(f"{title} {content}")


def name_key(name: str) -> str:
    """What titles are sorted and searched by."""
    return unicodedata.normalize("NFC", " ".join(fold(name).split()) or name)


def _stored_words(tx: Transaction, ids: Collection[int]) -> dict[int, str]:
    query = select(*articles.c["id", "title", "content"], full_texts.c.content)
    rows = tx.rows(query.outerjoin_from(articles, full_texts).where(tx.among(articles.c.id, ids)))
    return {
        id_: words_of(title, f"{own} {full}" if full else own) for id_, title, own, full in rows
    }


def unindex(tx: Transaction, ids: Collection[int]) -> None:
    """Call before the articles go."""
    if ids:
        tx.unindex_words(ids, lambda: _stored_words(tx, ids))


@contextmanager
def reindexing(tx: Transaction, ids: Collection[int]) -> Iterator[None]:
    """Around a change to stored articles, or to their full text."""
    unindex(tx, ids)
    yield
    if ids:
        tx.index_words(_stored_words(tx, ids))


@dataclass(frozen=True)
class Query:
    wanted: list[str]
    excluded: list[str]


def read_query(typed: str) -> Query:
    """Words, "phrases" and -exclusions. No text is an error: what makes no word is dropped."""
    query = Query([], [])
    for minus, phrase, word in TERM.findall(typed[:MAX_QUERY].translate(TYPOGRAPHIC_QUOTES)):
        if words := " ".join(fold(phrase or word).split()):
            (query.excluded if minus else query.wanted).append(words)
    return query
