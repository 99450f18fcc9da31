"""Telling whether a feed's address holds a secret, such as a member's token. Pure."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

from models.sources.addresses import Address

SHORTEST_TOKEN, SHORTEST_IN_A_HOST, SHORTEST_IN_A_QUERY = 12, 20, 8
SECRET_NAME = re.compile(
    r"(?:^|[\W_])(?:access|auth|hash|jwt|pass|private|pw|pwd|sid|sig)(?:$|[\W_])"
    r"|(?:auth|key|secret|token)s?$|passw|session|signature",
    re.IGNORECASE,
)
# A hash, a UUID, a number that is too long for a counter, or letters that nobody could say.
NO_WORD = re.compile(
    r"(?=\d*[a-f])[\da-f]{16}|[\da-f]{8}(?:-[\da-f]{4}){3}|\d{20}"
    r"|(?=[a-z\d]{16})[a-z\d]*[b-df-hj-np-tv-xz]{7}",
    re.IGNORECASE,
)
CODE = re.compile(r"\d[a-z]|[a-z]\d|\d{6}", re.IGNORECASE)  # enough after a word such as "token"
UNBROKEN = re.compile(r"[a-z\d]{12,}")
# Neighbours that words seldom have, even where two are written as one.
ODD_PAIR = re.compile(
    r"(?=q[^u]|[^aeiounrs\d][jqx]|[jvx][^aeiouptm\d]|(?!ck|[cfp]t|m[bp]|tw|tz|cz|dg)([bcdfgkmptwz])(?!\1)[bcdfgkmptvwz])"
)
BETWEEN_LETTER_AND_DIGIT = re.compile(r"(?<=[A-Za-z])(?=\d)|(?<=\d)(?=[A-Za-z])")
SMALL_THEN_CAPITAL = re.compile(r"[a-z][A-Z]")
PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]")
SYLLABLE = re.compile(r"(?=.*[aeiouy])..|[AI]$", re.IGNORECASE)
# Matches the part of a host, path and query that names something public, however random it looks.
PUBLIC_IDS = re.compile(
    r"""(?:[\w-]+\.)*(?:
        youtube\.com/(?:xml/)?feeds/videos\.xml\?(?:channel|playlist)_id=[\w-]+
        |youtube\.com/(?:channel/|playlist\?list=)[\w-]+
        |bsky\.app/profile/[^/?]+
        |(?:github\.com|reddit\.com|medium\.com|feedburner\.com|anchor\.fm|soundcloud\.com)/[^?]*
        |acast\.com/public/shows/[\w-]+
        |omnycontent\.com/d/playlist(?:/[\w-]+){3}
        |feeds\.(?:megaphone\.fm|simplecast\.com|redcircle\.com)/[\w-]+
    )""",
    re.VERBOSE,
)


def holds_secret(address: Address) -> bool:
    """Whether the address has headers, a password, or a part that looks like a token."""
    return bool(address.headers) or any(secrets_in(address.url))


def secrets_in(url: str) -> Iterator[str]:
    """Yield the URL's password, and each of its parts that looks like a token."""
    parts = urlsplit(url)
    if userinfo := parts.password or parts.username:
        yield unquote(userinfo)
    host = parts.hostname or ""
    for label in host.split("."):
        if len(label) >= SHORTEST_IN_A_HOST and "--" not in label and _looks_random(label):
            yield label
    rest = f"{parts.path}?{parts.query}"
    if public := PUBLIC_IDS.match(host + rest):
        rest = (host + rest)[public.end() :]
    path, _, query = rest.partition("?") if "?" in rest else ("", "", rest)
    for before, segment in pairwise(["", *map(unquote, path.split("/"))]):
        is_named_secret = SECRET_NAME.search(before) and CODE.search(segment)
        if is_named_secret or _looks_random(segment):
            yield segment
    for name, value in parse_qsl(query, keep_blank_values=True):
        text = value or name
        if (value and SECRET_NAME.search(name)) or _looks_random(text, SHORTEST_IN_A_QUERY):
            yield text


def _looks_random(text: str, shortest: int = SHORTEST_TOKEN) -> bool:
    """Tell a token, which keeps changing between kinds of character, from names and dates."""
    if len(text) < shortest:
        return False
    if NO_WORD.search(text) or len(SMALL_THEN_CAPITAL.findall(text)) >= max(6, len(text) / 4):
        return True
    for run in UNBROKEN.findall(text):
        oddities = len(ODD_PAIR.findall(run)) + len(BETWEEN_LETTER_AND_DIGIT.findall(run))
        if oddities >= max(4, len(run) / 6):
            return True
    switches = len(BETWEEN_LETTER_AND_DIGIT.findall(text))
    # An acronym is one word, so only capitals that stand among small letters count.
    pieces = PIECE.findall(re.sub(r"(?<![a-z])[A-Z]{2,}(?![a-z])|(?<=[a-z])[A-Z]{3}\b", "", text))
    scraps = sum(not SYLLABLE.match(piece) for piece in pieces if piece[0].isupper())
    return switches + scraps >= max(4, 2 * len(re.findall(r"[-_ ]", text)))
