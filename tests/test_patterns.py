"""Before 3.11.5, as in Debian 12, Python goes on from the wrong place after `(?:…)*+`.

`(?>…)*+` means the same, and works there.
"""

import importlib
import pkgutil
import re
from re import _constants, _parser

SIMPLE = {"ANY", "ATOMIC_GROUP", "IN", "LITERAL", "NOT_LITERAL"}


def faulty_parts(node):
    if isinstance(node, tuple) and node[:1] == (_constants.POSSESSIVE_REPEAT,) and len(node) == 2:
        body = node[1][2] if isinstance(node[1], tuple) else None
        if body is not None and not (len(body) == 1 and body[0][0].name in SIMPLE):
            yield body
    if isinstance(node, tuple | list | _parser.SubPattern):
        for part in node:
            yield from faulty_parts(part)


def is_faulty(pattern):
    return any(True for _ in faulty_parts(_parser.parse(pattern.pattern, pattern.flags)))


def test_every_possessive_group_is_atomic():
    assert is_faulty(re.compile("(a|(?:b|cd)*+)"))
    found = pkgutil.walk_packages([*importlib.import_module("fetcher").__path__], "fetcher.")
    more = pkgutil.walk_packages([*importlib.import_module("models").__path__], "models.")
    names = [one.name for one in (*found, *more) if not re.search("broker|migrations", one.name)]
    values = (value for name in names for value in vars(importlib.import_module(name)).values())
    assert [one for one in values if isinstance(one, re.Pattern) and is_faulty(one)] == []
