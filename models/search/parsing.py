"""From typed text to a tree. Pure; docs/queries.md describes the language."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, NoReturn
from urllib.parse import unquote

from models.base.errors import BadInput
from models.base.expressions import Expression, Not, all_of, any_of, leaves, negated
from models.base.text.characters import one_line
from models.base.times import as_utc
from models.feature import features
from models.search import patterns, vocabulary, word_forms
from models.search.terms import Marked, Named, Pattern, Since, Within

MAX_LENGTH, MAX_DEPTH, MAX_TERMS = 1000, 10, 100
FORMS_IN_A_TERM = 10  # toward the limits on terms
SHORTEST_PREFIX = 2
# As phones, word processors and East Asian keyboards write them.
LOOK_ALIKES = str.maketrans("“”„‟＂（）：＊－–−｜ＯＲ\ufeff\u200b", '"""""():*---|OR  ')
PREFIXES = "title|author|category|link|feed|folder|tag|is|has|after|before"
TEXT_FIELDS = (None, "title", "author", "category", "link")
NAME_FIELDS = ("feed", "folder", "tag")
_WORDS = rf"""(?P<mark>[()]|-(?=[^\s)-])|(?:OR|AND|NOT|\|\|?)(?![^\s()"]))
    |(?:(?P<field>(?i:{PREFIXES})):)?(?:
        "(?P<quoted>[^"]*)(?P<end>"\*?)?
        |(?P<word>[^\s"()]+(?:\([^\s"()]*\)[^\s"()]*)*)  # an address may hold brackets
        |(?<=:)
    )"""
TOKEN = re.compile(
    rf"""(?P<forms>~(?:[a-z]{{2}}(?=\())?(?=[^\s)~]))
    |(?:(?P<pattern_field>(?i:title|author|category|link|html)):)?
        # Only a pattern without spaces may hold a slash that is not escaped.
        /(?(pattern_field)|(?!\s))(?P<pattern>(?:\\.|[^\\/])+|(?:\\.|[^\\\s])+?)/
        (?P<flags>[ims]{{0,3}})(?![^\s)])
    |{_WORDS}""",
    re.VERBOSE | re.ASCII,
)
UNCLOSED_PATTERN = re.compile(r"(?:html:)?/.*?(?:[|\\\[^$]|\.[*+])")
OTHER_FLAGS = re.compile(r"(?:html:)?/[^/]{2,}/[gimsux]{1,3}")  # as JavaScript and PHP have
AGE = re.compile(r"([0-9]{1,5})([hdwy])")
HOURS = {"h": 1, "d": 24, "w": 7 * 24, "y": 365 * 24}
STATES = {"unread": Not(Marked("read")), "read": Marked("read"), "starred": Marked("starred")}
MEDIA = ("audio", "video", "image")


class Token(NamedTuple):
    start: int
    end: int
    mark: str | None  # a bracket or an operator; empty at the end of the text
    field: str | None = None
    text: str = ""
    is_prefix: bool = False
    is_quoted: bool = False
    flags: str | None = None  # those of a pattern


def _fail(at: int, cause: str) -> NoReturn:
    error = BadInput("query", f"cannot be read at character {at + 1}: {cause}.")
    error.details["position"] = at + 1
    raise error


def _plain(typed: str) -> str:
    """Return the query with each sign as ASCII has it. Every character keeps its place."""
    return re.sub(r"\s", " ", typed.translate(LOOK_ALIKES))


def tokens(typed: str) -> Iterator[Token]:
    for found in TOKEN.finditer(_plain(typed)):
        is_quoted = found["quoted"] is not None
        part = "pattern" if found["pattern"] else "quoted" if is_quoted else "word"
        if is_quoted and not found["end"]:
            _fail(found.start(part) - 1, "this quotation mark is never closed")
        field = found["field"] or found["pattern_field"]
        mark = "OR" if found["mark"] in ("|", "||") else found["mark"] or found["forms"]
        if mark or field or found[part] is not None:
            text = typed[found.start(part) : found.end(part)] if found[part] else ""
            field, is_prefix = field and field.lower(), found[0].endswith("*")
            yield Token(*found.span(), mark, field, text, is_prefix, is_quoted, found["flags"])
    yield Token(len(typed), len(typed), "")


def from_first_syntax(typed: str) -> str:
    """Give a query of 1.1.0 its meaning today: a word that starts with / or ~ is quoted."""
    for found in reversed(list(re.finditer(_WORDS, _plain(typed), re.VERBOSE | re.ASCII))):
        field, (start, end) = found["field"] and found["field"].lower(), found.span("word")
        word = found["word"] or ""
        is_at_risk = UNCLOSED_PATTERN.match(word) if field in NAME_FIELDS else field in TEXT_FIELDS
        if is_at_risk and (sign := re.match("(?i:html:)?/|~", word)):
            if field in TEXT_FIELDS:  # a name's * belongs inside the quotation marks
                end -= len(word) - len(word.rstrip("*"))
            if len(typed) + 2 <= MAX_LENGTH:
                typed = f'{typed[:start]}"{typed[start:end]}"{typed[end:]}'
            else:  # another sign, which means nothing either
                typed = f"{typed[: start + sign.end() - 1]}_{typed[start + sign.end() :]}"
    return typed


def can_quote(name: str) -> bool:
    return '"' not in name.translate(LOOK_ALIKES)


def quotable(title: str) -> str:
    """A feed's title as a query can name it, since its punctuation does not count there."""
    plain = "".join(character if can_quote(character) else " " for character in title)
    return one_line(plain).rstrip("*")


def with_names(typed: str, field: str, renamed: Callable[[str], str | None]) -> str:
    """The query with other names in one field, if they fit. None leaves a name alone."""
    query = typed
    for token in reversed(list(tokens(typed))):
        if token.field == field and (name := renamed(token.text)) and can_quote(name):
            query = f'{query[: token.start]}{field}:"{name}"{query[token.end :]}'
    return query if len(query) <= MAX_LENGTH else typed


def count_terms(typed: str) -> int:
    return sum(token.mark is None for token in tokens(typed))


def weight(typed: str) -> int:
    """Return how many terms a valid query counts for, with its words' forms."""
    return max(count_terms(typed), len([*leaves(parse(typed))]) // FORMS_IN_A_TERM)


@lru_cache(4096)
def parse(typed: str, language: str | None = None) -> Expression:
    """Read a query. With a language, each word that is not quoted stands for its forms."""
    if len(typed) > MAX_LENGTH:
        raise BadInput("query", f"is {len(typed):,} characters long; the limit is {MAX_LENGTH:,}.")
    if (count := count_terms(typed)) > MAX_TERMS:
        raise BadInput("query", f"has {count} terms; the limit is {MAX_TERMS}.")
    parser = _Parser(typed, language)
    tree = parser.alternatives(0)
    if parser.next.mark == ")":
        _fail(parser.next.start, "this bracket was never opened")
    if (count := len([*leaves(tree)])) > (most := MAX_TERMS * FORMS_IN_A_TERM):
        raise BadInput("query", f"has {count:,} word forms; the limit is {most:,}. Quote some.")
    return tree


class _Parser:
    """A method for each level: OR binds least, then a space or AND, then a minus, NOT or ~."""

    def __init__(self, typed: str, language: str | None) -> None:
        self._tokens, self._language = tokens(typed), language
        self.next = self._last = next(self._tokens)

    def _take(self) -> Token:
        self._last, self.next = self.next, next(self._tokens, self.next)
        return self._last

    def _takes(self, *marks: str) -> bool:
        return self.next.mark in marks and bool(self._take())

    def alternatives(self, depth: int) -> Expression:
        parts = [self._run(depth)]
        while self._takes("OR"):
            parts.append(self._run(depth))
        return any_of(*parts)

    def _run(self, depth: int) -> Expression:
        """Parse a run of terms. Punctuation that stands alone is passed over, as in `search`."""
        start, parts = self.next.start, [self._one(depth)]
        while self._takes("AND") or self.next.mark not in ("OR", ")", ""):
            parts.append(self._one(depth))
        if not any(parts):
            _fail(start, "there is no letter or digit to look for")
        return all_of(*filter(None, parts))

    def _one(self, depth: int) -> Expression | None:
        is_negated, outer_language = False, self._language
        while (mark := self.next.mark or "") in ("-", "NOT") or mark.startswith("~"):
            self._take()
            if mark.startswith("~"):
                self._language = mark[1:] or outer_language or "en"
            else:
                is_negated = not is_negated
        before, token = self._last, self._take()
        tree: Expression | None
        if token.mark is None:
            tree = _term(token, self._language) if token.flags is None else _pattern(token)
        elif token.mark == "(":
            if depth == MAX_DEPTH:
                _fail(token.start, f"brackets are nested more than {MAX_DEPTH} deep")
            tree = self.alternatives(depth + 1)
            if not self._takes(")"):
                _fail(token.start, "this bracket is never closed")
        elif token.mark in ("OR", "AND"):
            _fail(token.start, f"{token.mark} needs a term before it")
        elif before is not token:
            _fail(before.start, f"{before.mark} needs a term after it")
        else:
            _fail(token.start, "this bracket was never opened" if token.mark else "it is empty")
        self._language = outer_language
        return negated(tree) if tree and is_negated else tree


def _pattern(token: Token) -> Pattern:
    # A saved view's spaces are tidied in the same way, so it means what its preview did.
    source = one_line(f"/{token.text}/")[1:-1]
    if flags := (token.flags or "").replace("i", ""):
        source = f"(?{flags}){source}"
    try:
        patterns.searcher(source)
    except ValueError as cause:
        _fail(token.start, f"this pattern is not valid: {cause}")
    return Pattern(token.field, source)


def _term(token: Token, language: str | None) -> Expression | None:
    field, text = token.field, one_line(token.text)
    if field and not text:
        _fail(token.start, f'{field}: needs a word or a "phrase" right after the colon')
    if field in NAME_FIELDS and not token.is_quoted and UNCLOSED_PATTERN.match(text):
        _fail(token.start, f"{field}: takes a name and no pattern; join several with OR")
    match field:
        case "folder" if text.endswith("/*"):  # which it means anyway
            return Named(field, text.removesuffix("/*"))
        case "feed" | "folder" | "tag":
            return Named(field, text)
        case "is":
            return STATES[_one_of(token, text, STATES)]
        case "has":
            kinds = (*MEDIA, *(kind for feature in features() for kind in feature.has))
            return vocabulary.phrase(_one_of(token, text, kinds), "has")
        case "after" | "before":
            since = _since(token, text)
            return since if field == "after" else Not(since)
    if not token.is_quoted:
        if UNCLOSED_PATTERN.match(text):
            _fail(token.start, r"this pattern needs a / and then a space at its end, and \/ inside")
        if field != "link" and OTHER_FLAGS.fullmatch(text):
            _fail(token.start, "a pattern's flags are i, m and s; quote this if it is no pattern")
        if text.startswith("~"):  # as in title:~tariffs
            text, language = text[1:], language or "en"
        if language and field in (None, "title", "category") and text.isalpha():
            forms = (vocabulary.phrase(form, field) for form in word_forms.forms_of(text, language))
            if phrases := [*filter(None, forms)]:
                return any_of(*phrases)
    is_prefix = False
    if token.is_prefix and (words := vocabulary.fold(text := text.rstrip("*")).split()):
        if len(words[-1]) < SHORTEST_PREFIX and words[-1].isascii() and text[-1].isalnum():
            _fail(token.start, f"a prefix needs {SHORTEST_PREFIX} letters before the *")
        is_prefix = text[-1] not in "+#"
    sought = unquote(text) if field == "link" else text
    found = vocabulary.phrase(sought, field, is_prefix=is_prefix)
    if field and not found:
        _fail(token.start, f"{field}: needs a letter or digit to look for")
    return found


def _one_of(token: Token, text: str, choices: Collection[str]) -> str:
    if text.lower() not in choices:
        _fail(token.start, f"{token.field}: takes one of {', '.join(choices)}")
    return text.lower()


def _since(token: Token, text: str) -> Expression:
    if age := AGE.fullmatch(text.lower()):
        return Within(timedelta(hours=min(int(age[1]) * HOURS[age[2]], 1000 * HOURS["y"])))
    try:
        return Since(as_utc(datetime.fromisoformat(text)))
    except (ValueError, OverflowError):
        _fail(token.start, f"{token.field}: takes a date such as 2026-03-01, or an age such as 7d")
