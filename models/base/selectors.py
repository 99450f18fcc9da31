"""The selectors with which users point at parts of a page or of a JSON reply. Pure."""

import json
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from lxml import etree

from models.base.errors import BadInput
from models.base.inputs import line

MAX_LENGTH = 500
XPATH_PREFIX = "xpath:"
_AXES = "ancestor|attribute|child|descendant|following|parent|preceding|self"
_PLAINLY_XPATH = re.compile(rf"[/(@]|\.\.?(?:/|$)|(?:{_AXES})[a-z-]*::")


@dataclass(frozen=True, slots=True)
class Selectors:
    """All but `item` start from an item. The reader guesses a field that has no selector."""

    item: str
    title: str | None = None
    link: str | None = None
    date: str | None = None
    content: str | None = None

    @property
    def stored(self) -> str:
        return json.dumps({name: value for name, value in asdict(self).items() if value})

    @property
    def are_short_enough(self) -> bool:
        """Tell whether a user could follow these, if a reader were to propose them."""
        return all(len(value or "") <= MAX_LENGTH for value in asdict(self).values())

    @staticmethod
    def read(stored: str | None) -> "Selectors | None":
        return Selectors(**json.loads(stored)) if stored else None


def is_xpath(selector: str) -> bool:
    return selector.startswith(XPATH_PREFIX) or bool(_PLAINLY_XPATH.match(selector))


def jmespath_key(key: str) -> str:
    """Return an object's key as JMESPath has it written."""
    if re.fullmatch(r"[A-Za-z_]\w*", key, re.ASCII):
        return key
    return json.dumps(key).replace("  ", r"\u0020\u0020")  # or `checked` would fold the spaces


def for_css(selector: str) -> etree.XPath:
    """Compile a CSS selector. As with the two below, a ValueError names the fault's place."""
    import cssselect  # few feeds have a selector

    try:
        # A namespace translates, and fails only once a page has an element to try it on.
        if bar := re.match(r"""(?>[^|"'\\]|\|=|\\.|"[^"]*"|'[^']*')*+\|""", selector):
            raise cssselect.SelectorError(f"Namespaces are not supported at {bar.end() - 1}")
        return etree.XPath(cssselect.HTMLTranslator().css_to_xpath(selector))
    except (cssselect.SelectorError, etree.XPathError, ValueError) as error:
        # The library tells the place only in its message: as an offset, or by a name.
        offset, name = re.search(r" at (\d+)>?\)?$", str(error)), re.search(r":[\w-]+", str(error))
        at = int(offset[1]) if offset else max(0, selector.lower().find(name[0] if name else ":"))
        raise _fault("a CSS selector", selector, at) from None


def for_page(selector: str) -> etree.XPath:
    """Compile a CSS selector or an XPath."""
    if not is_xpath(selector):
        return for_css(selector)
    path = selector.removeprefix(XPATH_PREFIX)
    try:
        compiled = etree.XPath(path, regexp=False)
        compiled(etree.Element("html"))
    except etree.XPathError as error:
        at = last.column if (last := error.error_log.last_error) else 0
        raise _fault("an XPath", selector, len(selector) - len(path) + at) from None
    return compiled


def for_json(selector: str) -> Callable[[Any], Any]:
    """Compile a JMESPath expression."""
    import jmespath  # few servers follow a JSON reply
    from jmespath.exceptions import ParseError
    from jmespath.functions import Functions

    try:
        compiled = jmespath.compile(selector)
    except ParseError as error:
        at = getattr(error, "lexer_position", None) or error.lex_position
        raise _fault("a JMESPath expression", selector, at) from None
    nodes: list[Any] = [compiled.parsed]
    for node in nodes:  # the library would notice an unknown function only when it calls it
        if node["type"] == "function_expression" and node["value"] not in Functions.FUNCTION_TABLE:
            raise _fault("a JMESPath expression", selector, selector.find(node["value"]))
        nodes += [child for child in node["children"] if isinstance(child, dict)]
    search: Callable[[Any], Any] = compiled.search
    return search


def _fault(language: str, selector: str, at: int) -> ValueError:
    rest = f'"{selector[at : at + 20]}"' if selector[at:] else "it ends too soon"
    return ValueError(f"is not {language} that Feedloom can use. See character {at + 1}: {rest}.")


def checked(label: str, selector: str | None, compile_: Callable[[str], object]) -> str | None:
    """Return a selector as it is stored, or None for a blank one. Raises `BadInput`."""
    try:
        if selector := line(label, selector, MAX_LENGTH):
            compile_(selector)
    except ValueError as error:
        raise BadInput(label, str(error)) from None
    except RecursionError:
        raise BadInput(label, "nests too deep.") from None
    return selector


def check_css(label: str, selector: str | None) -> str | None:
    return checked(label, selector, for_css)
