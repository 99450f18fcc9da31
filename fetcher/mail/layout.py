"""A message's HTML without its layout tables and tracking pixels. The result is not yet safe."""

import re
from collections.abc import Callable
from contextlib import suppress
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from fetcher.parsing.markup.tags import VOID, start_tag
from models.base import mail

Style = dict[str, str]
_UNSEEN = {"head", "script", "style", "title", "colgroup", "-comment"}
_TABLE_PARTS = {"table", "caption", "thead", "tbody", "tfoot", "tr", "td", "th"}
_BLOCKS = "table, div, p, center, ul, ol, dl, pre, blockquote, hr, h1, h2, h3, h4, h5, h6"
_SHORT = 40  # characters of a cell that may share a line with its neighbours
_PADDING = " \t\r\n\xa0\xad\u034f\u200b\u200c\u2007\ufeff"
_COMMENT_OR_AT_RULE = re.compile(r"/\*.*?\*/|@[^{};]*+(?:;|\{(?>[^{}]++|\{[^{}]*+\})*+\})", re.S)
_PIXELS = re.compile(r"(\d*\.?\d+)(?:px|pt)?")
_COUNTS_OPENS = re.compile(
    r"/(?:wf|track|tracking|trk|e)/o(?:pen)?\b|/(?:open|pixel|beacon)\.(?:aspx|gif|php)\b", re.I
)


def simplified(html: str, source_for: Callable[[str], str]) -> tuple[str, str]:
    """Return the body's HTML and its base. `source_for` gives a picture's address, or none."""
    tree = LexborHTMLParser(html)
    rules = _sheet_rules(tree)
    for image in tree.css("img"):
        source = source_for((image.attributes.get("src") or "").strip())
        if source and not _is_pixel(image, rules):
            image.attrs["src"] = source
        else:
            image.replace_with(image.attributes.get("alt") or "" if not source else "")
    base = tree.css_first("base[href]")
    body = _children(tree.body, in_layout=False) if tree.body else ""
    return body, (base.attributes["href"] or "") if base else ""


def _declarations(text: str | None) -> Style:
    pairs = (part.partition(":") for part in (text or "").lower().split(";"))
    return {name.strip(): value.partition("!")[0].strip() for name, _, value in pairs}


def _sheet_rules(tree: LexborHTMLParser) -> dict[int, Style]:
    """Map elements to what the message's style sheets say of them on every screen."""
    found: dict[int, Style] = {}
    for sheet in tree.css("style"):
        for rule in _COMMENT_OR_AT_RULE.sub("", sheet.text()).split("}"):
            selector, _, block = rule.partition("{")
            with suppress(SelectolaxError):
                for node in tree.css(selector.strip()) if block else ():
                    found.setdefault(node.mem_id, {}).update(_declarations(block))
    return found


def _is_pixel(image: LexborNode, rules: dict[int, Style]) -> bool:
    """Tell whether a picture is too small to see, or hidden, and so only reports its loading."""
    node: LexborNode | None = image
    while node and node.tag != "html":
        own = node.attributes
        style = rules.get(node.mem_id, {}) | _declarations(own.get("style"))
        sizes = [style.get(name) for name in ("width", "height", "max-width", "max-height")]
        if node is image:
            sizes += [own.get("width"), own.get("height")]
        is_tiny = any(
            float(n[1]) <= 2 for s in sizes if (n := _PIXELS.fullmatch((s or "").strip()))
        )
        if (
            (is_tiny and (node is image or style.get("overflow") == "hidden"))
            or style.get("display") == "none"
            or style.get("visibility") in ("hidden", "collapse")
            or style.get("opacity") in ("0", "0.0", "0%")
        ):
            return True
        node = node.parent
    own = image.attributes
    return not own.get("alt") and bool(_COUNTS_OPENS.search(own.get("src") or ""))


def _has_inside(node: LexborNode, selector: str) -> bool:
    return any(child.css_first(selector) for child in node.iter() if child.is_element_node)


def _holds_data(table: LexborNode) -> bool:
    """Tell a table of figures, which is a grid of plain cells, from one that arranges the page."""
    if table.attributes.get("role") in ("presentation", "none") or _has_inside(table, "table"):
        return False
    rows = [row.css("td, th") for row in table.css("tr")]
    if sum(len(row) > 1 for row in rows) < 2:
        return False
    if table.css_first("thead, caption") or (table.css_first("th") and table.css_first("td")):
        return True
    lengths = [len(cell.text().strip(_PADDING)) for row in rows for cell in row]
    is_grid = len({len(row) for row in rows}) == 1 and not table.css_first("img")
    return is_grid and all(0 < length <= _SHORT for length in lengths)


def _is_one_line(row: LexborNode) -> bool:
    """Tell whether a row's cells belong side by side, as a bullet and its text or icons do."""
    long_cells = sum(len(cell.text().strip()) > _SHORT for cell in row.iter())
    return long_cells <= 1 and not _has_inside(row, _BLOCKS)


def _children(node: LexborNode, in_layout: bool, is_line: bool = False) -> str:
    return "".join([_written(child, in_layout, is_line) for child in node.iter(include_text=True)])


def _written(node: LexborNode, in_layout: bool, in_line: bool) -> str:
    name = node.tag or ""
    if node.is_text_node:
        return escape(mail.masked(node.text()), quote=False)
    if name in _UNSEEN or not node.is_element_node:
        return ""
    if name == "svg":
        return node.html or ""
    attributes = {key: value or "" for key, value in node.attributes.items()}
    if name in VOID:
        return start_tag(name, attributes)
    if name == "table":
        in_layout = not _holds_data(node)
    if not (in_layout and name in _TABLE_PARTS):
        return f"{start_tag(name, attributes)}{_children(node, in_layout)}</{name}>"
    is_line = name == "tr" and _is_one_line(node)
    if not (inner := _children(node, in_layout, is_line)).strip(_PADDING):
        return ""  # a spacer
    is_text = is_line or (name in ("td", "th") and not _has_inside(node, _BLOCKS))
    name = "span" if in_line else "p" if is_text else "div"
    return f"{start_tag(name, attributes)}{inner}</{name}> "
