"""From typed text to a tree. Pure; docs/queries.md describes the language."""

import re
from collections.abc import Callable, Collection, Iterator
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple, NoReturn
from urllib.parse import unquote

from models.base.errors import BadInput
from models.base.expressions import Expression, Not, all_of, any_of, negated
from models.base.text.characters import one_line
from models.base.times import as_utc
from models.feature import features
from models.search import vocabulary
from models.search.terms import Marked, Named, Since, Within

MAX_LENGTH, MAX_DEPTH, MAX_TERMS = 1000, 10, 100
SHORTEST_PREFIX = 2
# As phones, word processors and East Asian keyboards write them.
LOOK_ALIKES = str.maketrans("“”„‟＂（）：＊－–−｜ＯＲ\ufeff\u200b", '"""""():*---|OR  ')
PREFIXES = "title|author|category|link|feed|folder|tag|is|has|after|before"
TOKEN = re.compile(
    rf"""(?P<mark>[()]|-(?=[^\s)-])|(?:OR|AND|NOT|\|\|?)(?![^\s()"]))
    |(?:(?P<field>(?i:{PREFIXES})):)?(?:
        "(?P<quoted>[^"]*)(?P<end>"\*?)?
        |(?P<word>[^\s"()]+(?:\([^\s"()]*\)[^\s"()]*)*)  # an address may hold brackets
        |(?<=:)
    )""",
    re.VERBOSE | re.ASCII,
)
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


def _fail(at: int, cause: str) -> NoReturn:
    error = BadInput("query", f"cannot be read at character {at + 1}: {cause}.")
    error.details["position"] = at + 1
    raise error


def tokens(typed: str) -> Iterator[Token]:
    plain = re.sub(r"\s", " ", typed.translate(LOOK_ALIKES))
    for found in TOKEN.finditer(plain):
        part = "word" if found["quoted"] is None else "quoted"
        if part == "quoted" and not found["end"]:
            _fail(found.start(part) - 1, "this quotation mark is never closed")
        if found["mark"] or found["field"] or found[part] is not None:
            text = typed[found.start(part) : found.end(part)] if found[part] else ""
            is_prefix = found[0].endswith("*")
            field = found["field"] and found["field"].lower()
            mark = "OR" if found["mark"] in ("|", "||") else found["mark"]
            yield Token(*found.span(), mark, field, text, is_prefix)
    yield Token(len(typed), len(typed), "")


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


@lru_cache(4096)
def parse(typed: str) -> Expression:
    if len(typed) > MAX_LENGTH:
        raise BadInput("query", f"is {len(typed):,} characters long; the limit is {MAX_LENGTH:,}.")
    if (count := count_terms(typed)) > MAX_TERMS:
        raise BadInput("query", f"has {count} terms; the limit is {MAX_TERMS}.")
    parser = _Parser(typed)
    tree = parser.alternatives(0)
    if parser.next.mark == ")":
        _fail(parser.next.start, "this bracket was never opened")
    return tree


class _Parser:
    """A method for each level: OR binds least, then a space or AND, then a minus or NOT."""

    def __init__(self, typed: str) -> None:
        self._tokens = tokens(typed)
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
        is_negated = False
        while self._takes("-", "NOT"):
            is_negated = not is_negated
        before, token = self._last, self._take()
        tree: Expression | None
        if token.mark is None:
            tree = _term(token)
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
        return negated(tree) if tree and is_negated else tree


def _term(token: Token) -> Expression | None:
    field, text = token.field, one_line(token.text)
    if field and not text:
        _fail(token.start, f'{field}: needs a word or a "phrase" right after the colon')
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
