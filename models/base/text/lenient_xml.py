"""Reads XML as it is found: strictly at first, and again after repair if that fails.

The prolog never reaches libxml2, so it has no DTD to load and no entity to expand.
"""

import re
from collections.abc import Collection

from lxml import etree

from models.base.text.repair import NAME, OPAQUE, repair

Element = etree._Element

MAX_DEPTH = 256
MAX_NODES = 1_500_000
MAX_ENTITY_CHARACTERS = 1_000_000
MAX_NAMESPACE_BYTES = 2048
MAX_ATTRIBUTES = 100

_PROLOG_TOKEN = re.compile(
    rf"""<!--.*?(?:-->|\Z)
    | <!ENTITY\s++(?P<entity>{NAME})\s++(?:"(?P<double>[^"]*+)"|'(?P<single>[^']*+)')?
    | <(?P<tag>{NAME})(?=[\s/>]|\Z)""",
    re.S | re.X,
)
_ENTITY_USE = re.compile(rf"{OPAQUE}|&(?!(?:amp|lt|gt|quot|apos);)({NAME});", re.S)
_MAX_JUNK_TAGS = 500
# lxml copies the namespace into the name of each element that is in it.
_LONG_NAMESPACE = re.compile(
    rb"""xmlns(?::[^\s=:]*+)?\s*+=\s*+(?:"[^"<]{%d}|'[^'<]{%d})"""
    % (MAX_NAMESPACE_BYTES + 1, MAX_NAMESPACE_BYTES + 1)
)
_IS_TOO_DEEP = etree.XPath(f"boolean({'/*' * (MAX_DEPTH + 1)})")


class XmlError(ValueError):
    """The text is not well-formed, even after repair."""


class WrongRoot(XmlError):
    """None of the expected root elements was found. `first_tag` is None if no tag was."""

    def __init__(self, first_tag: str | None) -> None:
        super().__init__("the root element is missing")
        self.first_tag = first_tag


class UnclosedRoot(XmlError):
    """The root element never closes."""


class LimitExceeded(ValueError):
    """A limit was passed; the message says which. No repair helps, so it is no `XmlError`."""


def root_text(text: str, roots: Collection[str]) -> str:
    """The root element alone, without junk around it and with declared entities expanded.

    `roots` are the expected names, in lower case and without a prefix.
    """
    entities: dict[str, str] = {}
    junk: list[str] = []
    room = MAX_ENTITY_CHARACTERS
    for token in _PROLOG_TOKEN.finditer(text):
        if name := token["entity"]:
            value = _expand(token["double"] or token["single"] or "", entities, room)
            room -= len(value)
            entities.setdefault(name, value)
        elif name := token["tag"]:
            if name.rpartition(":")[2].lower() in roots:
                element = _through_end_tag(text, token.start(), name)
                return _expand(element, entities, MAX_ENTITY_CHARACTERS)
            junk.append(name.lower())
            if len(junk) > _MAX_JUNK_TAGS:
                break
    raise WrongRoot(junk[0] if junk else None)


def parse(element: str) -> Element:
    """The tree of one element's text, as `root_text` gives it."""
    if len(element) > MAX_NODES and element.count("<") + element.count("=") > MAX_NODES:
        raise LimitExceeded(f"it has more than {MAX_NODES:,} tags and attributes")
    try:
        return _parse_strictly(element)
    except XmlError:
        return _parse_strictly(repair(element))


def attributes_of(element: Element) -> dict[str, str]:
    """By name in lower case. Only the first are read, as lxml searches the list for each."""
    names = element.keys()[:MAX_ATTRIBUTES]
    return {str(name).lower(): element.get(name, "") for name in names}


def _through_end_tag(text: str, start: int, name: str) -> str:
    """An article may quote the end tag, and a second copy of the document may follow it."""
    end_tag = rf"</{re.escape(name)}\s*>"
    first = re.compile(end_tag).search(text, start)
    if first and not (text[first.end() :].strip() and _is_quoted(text, first.start())):
        return text[start : first.end()]
    for token in re.compile(rf"{OPAQUE}|({end_tag})", re.S | re.I).finditer(text, start):
        if token[1]:
            return f"{text[start : token.start()]}</{name}>"
    if first and "<![CDATA[" not in text:  # a comment that a later one seems to close
        return text[start : first.end()]
    if empty := re.compile(r"<[^<>]*/>").match(text, start):
        return empty[0]
    raise UnclosedRoot("the root element never closes")


def _is_quoted(text: str, position: int) -> bool:
    return any(
        text.rfind(opener, 0, position) > text.rfind(closer, 0, position)
        and text.find(closer, position) > 0
        for opener, closer in (("<![CDATA[", "]]>"), ("<!--", "-->"))
    )


def _expand(text: str, entities: dict[str, str], room: int) -> str:
    def value_of(use: re.Match[str]) -> str:
        nonlocal room
        if use[1] not in entities:
            return use[0]
        room -= len(entities[use[1]])
        if room < 0:
            raise LimitExceeded(f"its entities expand past {MAX_ENTITY_CHARACTERS:,} characters")
        return entities[use[1]]

    return _ENTITY_USE.sub(value_of, text) if entities else text


def _parse_strictly(element: str) -> Element:
    too_deep = f"its elements nest more than {MAX_DEPTH} deep"
    encoded = element.encode("utf-8", "ignore")
    if _LONG_NAMESPACE.search(encoded):
        raise LimitExceeded(f"it has a namespace of more than {MAX_NAMESPACE_BYTES:,} bytes")
    parser = etree.XMLParser(  # not shared, because a parser holds a lock while it works
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        huge_tree=True,  # or one 10 MB article would cost the feed; the limits are ours
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    try:
        root = etree.fromstring(encoded, parser)
    except etree.XMLSyntaxError as error:
        if "Excessive depth" in error.msg:
            raise LimitExceeded(too_deep) from None
        raise XmlError(error.msg) from None
    if _IS_TOO_DEEP(root):
        raise LimitExceeded(too_deep)
    return root
