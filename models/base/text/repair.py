"""Textual repairs for the faults that hand-made XML has. Sound XML keeps its meaning.

libxml2's own recovery mode is no substitute: it silently drops the text around a fault.
Every pattern here stops at the next "<" or quote, or runs to the end once, so time is linear.
"""

import re
from html import escape
from html.entities import html5

NAME = r"(?a:[A-Za-z_][\w.-]*+(?>:[A-Za-z_][\w.-]*+)?+)"
# CDATA, comments and processing instructions: what is inside them is not markup.
OPAQUE = r"<!\[CDATA\[.*?(?:\]\]>|\Z)|<!--.*?(?:-->|\Z)|<\?[^<>]*>"

# The text up to the next marker that opens or closes CDATA.
UNMARKED = r"(?>[^<\]]++|<(?!!\[CDATA\[)|\](?!\]>))*+"

_SECTION = rf"<!\[CDATA\[{UNMARKED}\]\]>{UNMARKED}"
# A template that wraps a body in CDATA does not notice the sections that are already in it.
_NESTED_CDATA = re.compile(rf"(?<=<!\[CDATA\[){UNMARKED}(?>{_SECTION}){{1,20}}+(?=\]\]>)")
_ILLEGAL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_REFERENCE = r"&(?:\#[0-9]{1,8};|\#[xX][0-9a-fA-F]{1,8};|[A-Za-z][A-Za-z0-9]{0,31};)?"
# Some writers spell an emoji as the two halves that UTF-16 has for it.
_SURROGATE_PAIR = re.compile(r"&#(xd[89ab]\w\w|5[56]\d{3});&#(xd[c-f]\w\w|5[67]\d{3});", re.I)
_TOKEN = re.compile(
    rf"""{OPAQUE}
    | </{NAME}\s*>
    | <(?P<name>{NAME})
      (?: (?P<sound>(?>\s++{NAME}\s*+=\s*+(?:"[^"]*+"|'[^']*+'))*+)\s*+
        | (?P<loose>\s++{NAME}\s*+=[^<>]*?)
      )(?P<end>/?>)
    | {_REFERENCE} | < | \]\]>""",
    re.S | re.X,
)
_SOUND_ATTRIBUTE = re.compile(rf"""({NAME})\s*=\s*(?:"([^"]*)"|'([^']*)')""")
# Here a quote closes a value only where another attribute or the end of the tag follows.
_LOOSE_ATTRIBUTE = re.compile(
    rf"""(?<![\w.:-])({NAME})\s*+=\s*+(?:
      "(.*?)(?:"(?=(?:\s++{NAME}){{0,5}}?\s*+(?:{NAME}\s*+=|\Z))|\Z)
      | '([^']*)'? | (\S*)
    )""",
    re.S | re.X,
)
_IN_VALUE = re.compile(rf'{_REFERENCE}|[<>"]')
_NOT_IN_NAMESPACE = re.compile(r"[^\w.:/#-]", re.A)
_PREFIX = re.compile(rf'{OPAQUE}|(?:<| (?={NAME}="))([A-Za-z_][\w.-]*+):', re.S)
_MAX_PREFIXES = 1000


def repair(text: str) -> str:
    """Repairs characters, references, stray angle brackets, attributes and namespace prefixes.

    `text` starts at the root element. Tags that do not pair up are left as they are.
    """
    text = _SURROGATE_PAIR.sub(_joined, _ILLEGAL.sub("", text))
    if text.count("]]>") > 1:
        text = _NESTED_CDATA.sub(_without_markers, text)
    for opener, closer in (("<![CDATA[", "]]>"), ("<!--", "-->")):
        closed, last, rest = text.rpartition(closer)
        text = closed + last + rest.replace(opener, "")  # or it would swallow the document
    return _declare_prefixes(_TOKEN.sub(_repair_token, text))


def _without_markers(match: re.Match[str]) -> str:
    return match[0].replace("<![CDATA[", "").replace("]]>", "")


def _repair_token(match: re.Match[str]) -> str:
    token = match[0]
    if match["name"]:
        pattern = _LOOSE_ATTRIBUTE if match["loose"] else _SOUND_ATTRIBUTE
        attributes: dict[str, str] = {}
        for name, *values in pattern.findall(match["loose"] or match["sound"]):
            attributes.setdefault(name, _repair_value(name, "".join(values)))
        written = "".join(f' {name}="{value}"' for name, value in attributes.items())
        return f"<{match['name']}{written}{match['end']}"
    if token.startswith(("<!--", "<?")):
        return ""
    return token if token.startswith(("</", "<![")) else _escaped(match)


def _repair_value(name: str, value: str) -> str:
    if name == "xmlns":
        return _NOT_IN_NAMESPACE.sub("", value)
    if name.startswith("xmlns:"):
        return _NOT_IN_NAMESPACE.sub("", value) or "urn:undeclared"
    return _IN_VALUE.sub(_escaped, value)


def _escaped(match: re.Match[str]) -> str:
    """A reference or a stray character, as XML writes it."""
    token = match[0]
    if not token.startswith("&#"):
        return escape(html5.get(token[1:], token))
    code = _code(token[2:-1])
    return "" if code > 0x10FFFF or _ILLEGAL.match(chr(code)) else f"&#{code};"


def _joined(match: re.Match[str]) -> str:
    try:
        halves = "".join(chr(_code(half)) for half in match.groups())
        return halves.encode("utf-16", "surrogatepass").decode("utf-16")
    except ValueError:
        return match[0]


def _code(digits: str) -> int:
    return int(digits[1:], 16) if digits[0] in "xX" else int(digits)


def _declare_prefixes(text: str) -> str:
    """Declares every prefix on the root; an inner declaration still overrides it."""
    root = re.match(rf"(<{NAME})[^>]*", text)
    if not root:
        return text
    declared = {"xml", "xmlns", *re.findall(r" xmlns:([^=]+)=", root[0])}
    used = dict.fromkeys(match[1] for match in _PREFIX.finditer(text) if match[1])
    missing = [prefix for prefix in used if prefix not in declared]
    added = "".join(f' xmlns:{name}="urn:undeclared:{name}"' for name in missing[:_MAX_PREFIXES])
    return root[1] + added + text[root.end(1) :]
