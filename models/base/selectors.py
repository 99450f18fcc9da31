"""Checks on the selectors with which users point at a part of a page."""

import re

from lxml import etree

from models.base.errors import BadInput
from models.base.inputs import line

MAX_LENGTH = 500


def check_css(label: str, selector: str | None) -> str | None:
    """Return a CSS selector as it is stored, or None for a blank one. A fault names its place."""
    import cssselect  # few feeds have a selector

    if not (selector := line(label, selector, MAX_LENGTH)):
        return None
    try:
        # A namespace translates, and fails only once a page has an element to try it on.
        if bar := re.match(r"""(?:[^|"'\\]|\|=|\\.|"[^"]*"|'[^']*')*+\|""", selector):
            raise cssselect.SelectorError(f"Namespaces are not supported at {bar.end() - 1}")
        etree.XPath(as_xpath(selector))
    except (cssselect.SelectorError, etree.XPathError, RecursionError, ValueError) as error:
        # The library tells the place only in its message: as an offset, or by a name.
        offset, name = re.search(r" at (\d+)>?\)?$", str(error)), re.search(r":[\w-]+", str(error))
        at = int(offset[1]) if offset else max(0, selector.lower().find(name[0] if name else ":"))
        rest = f'"{selector[at : at + 20]}"' if selector[at:] else "it ends too soon"
        problem = f"is not a CSS selector that Feedloom can use. See character {at + 1}: {rest}."
        raise BadInput(label, problem) from None
    return selector


def as_xpath(selector: str) -> str:
    import cssselect

    return cssselect.HTMLTranslator().css_to_xpath(selector)
