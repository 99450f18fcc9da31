"""Cutting text into the words of the search index, here, so that both databases agree. Pure.

SQLite removes an article from its index by being given its words again. So a change to the words
of any text needs a way to index stored articles anew; see `indexing`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping

from models.base.expressions import LONGEST_WORD, Expression, Not, Phrase, all_of, any_of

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
# What follows is indexed with symbols, which folding leaves in no word.
GAP = "¦"  # no phrase runs across it
APART = re.compile(f"(?<={UNSPACED.pattern}) {{3,}}(?={UNSPACED.pattern})")
FIELDS = {"title": "▲", "author": "△", "category": "◆", "link": "◇", "has": "●"}
# A sign makes another word of C++, C#, Disney+ and .NET.
SIGNS = {"++": "‡", "+": "†", "#": "♯", "♯": "♯", ".": "•"}
_SIGN = r"""([+＋#＃♯.](?:  # this class comes first, so that the search can skip to one
    (?<=[A-Za-zＡ-ｚ][+＋])(?:[+＋](?![A-Za-z+])|(?![A-Za-z0-9+]))
    |(?<=[A-Za-zＡ-ｚ][#＃♯])(?![A-Za-z#])
    |(?<=\.)(?:(?<![A-Za-z0-9.)\]"'’”].)(?=[A-Za-z]){})
))"""
TYPED_SIGN = re.compile(_SIGN.format(""), re.VERBOSE)
# ASP.NET is about .NET, and php.net is not.
SIGN = re.compile(_SIGN.format("|(?=[A-Z]{2,}(?![a-z]))"), re.VERBOSE)
MOST_SIGNS = 500  # of a text
CONTEXT = 2  # words on each side of a sign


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
    """Words without case or accents, with spaces for everything else."""
    for mark in () if text.isascii() else "’‘“”—–…\xa0":  # most texts are then ASCII
        text = text.replace(mark, " ")
    if not text.isascii():
        text = NOT_ASCII.sub(_fold_run, text)
    return text.encode().translate(ASCII_FOLD)[:MAX_INDEXED_BYTES].decode(errors="ignore")


def name_key(name: str) -> str:
    """What titles are sorted and searched by."""
    return unicodedata.normalize("NFC", " ".join(fold(name).split()) or name)


def name_order(name: str) -> tuple[str, str]:
    """Return a folder's or tag's sort key. Names with the same key go by their spelling."""
    return name_key(name), name


def _cut(text: str, sign: re.Pattern[str]) -> list[list[str]]:
    """The text's words, and then for each sign a few of them with the sign in its place.

    So `C` finds both C and C++, and `C++` only what has the sign.
    """
    words: list[str] = []
    signs = []
    for n, piece in enumerate(sign.split(text, MOST_SIGNS)):
        if n % 2:
            signs.append((len(words), SIGNS[unicodedata.normalize("NFKC", piece)]))
        else:
            folded = fold(piece)
            words += (folded if folded.isascii() else APART.sub(f" {GAP} ", folded)).split()
    if words and max(map(len, words)) > LONGEST_WORD - 1:  # a field's symbol may go in front
        words = [word[: LONGEST_WORD - 1] for word in words]
    around = (
        [*words[max(0, at - CONTEXT) : at], symbol, *words[at : at + CONTEXT]]
        for at, symbol in signs
    )
    return [words, *around]


def _joined(words: Iterable[str], field: str | None) -> str:
    prefix = FIELDS[field] if field else ""
    return prefix + f" {prefix}".join(words)


def words_of(texts: Iterable[str | None], fields: Mapping[str, Iterable[str | None]]) -> str:
    """Return the words to index. Long runs go last, as PostgreSQL notes early positions only."""
    runs = [
        _joined(words, field)
        for field, values in (*fields.items(), (None, texts))
        for value in filter(None, values)
        for words in reversed(_cut(value, SIGN))
        if words
    ]
    joined = f" {GAP} ".join(dict.fromkeys(runs))
    if len(joined) > MAX_INDEXED_BYTES // 4:
        return joined.encode()[:MAX_INDEXED_BYTES].decode(errors="ignore").rstrip()
    return joined


def phrase(typed: str, field: str | None = None, *, is_prefix: bool = False) -> Expression | None:
    """What to ask the index for. None if the text has no word."""
    words, *around_signs = _cut(typed, TYPED_SIGN)
    if not words:
        return None
    # A space that is typed between characters of an unspaced script need not be in the text.
    spellings = (words, [word for word in words if word != GAP])
    found = any_of(*(Phrase(_joined(spelling, field), is_prefix) for spelling in spellings))
    ends_open = is_prefix and typed[-1].isalnum()
    signs = [Phrase(_joined(n, field), ends_open and n[-1] == words[-1]) for n in around_signs]
    return all_of(found, *signs)


def may_be_on_page(asked: Phrase) -> bool:
    """Whether an article's page could hold these words: they are of no field but its picture."""
    return asked.words[0] not in FIELDS.values() or asked == phrase("image", "has")


def read_search(typed: str) -> Expression:
    """Parse words, "phrases" and -exclusions. Nothing is an error: a non-word is dropped."""
    terms = [
        Not(found) if minus else found
        for minus, quoted, word in TERM.findall(typed[:MAX_QUERY].translate(TYPOGRAPHIC_QUOTES))
        if (found := phrase(quoted or word))
    ]
    return all_of(*terms) if terms else any_of()
