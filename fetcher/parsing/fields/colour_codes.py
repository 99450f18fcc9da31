"""A terminal's escape sequences, which build logs and commit messages bring into feeds."""

import re

_ESCAPE = r"(?:\x1b|&#0*27;|&#[xX]0*1[bB];)"
_AFTER_ESCAPE = r"\[[0-9;:?]{0,40}[A-Za-z]|\(B"
_CODE = re.compile(rf"{_ESCAPE}(?:({_AFTER_ESCAPE})|\][^\x07\x1b]{{0,2000}}(?:\x07|\x1b\\))")
# Not where a text spells out the escape, as a tutorial does.
_REMAINS = re.compile(rf"(?<!\\[eE])(?<!033)(?<![x0]1[bB])(?:{_AFTER_ESCAPE})")
_ESCAPED = re.compile(r"&#(?:0*27|[xX]0*1[bB]);")
_MAX_KINDS = 100


def found_in(document: str) -> tuple[str, ...]:
    """What the codes in an XML document will leave behind once repair has removed their escapes."""
    if "\x1b" not in document and not _ESCAPED.search(document):
        return ()
    return tuple(filter(None, dict.fromkeys(_CODE.findall(document))))[:_MAX_KINDS]


def removed(text: str, remains: tuple[str, ...]) -> str:
    if "\x1b" in text or ("[" in text and _ESCAPED.search(text)):
        text = _CODE.sub("", text)
    if not remains:
        return text
    return _REMAINS.sub(lambda code: "" if code[0] in remains else code[0], text)
