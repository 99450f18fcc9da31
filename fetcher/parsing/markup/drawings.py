"""SVG rebuilt from its shapes and text alone, so that it runs and loads nothing even as a page."""

import re

from lxml import etree
from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing.markup import nesting
from models.base.text.characters import storable
from models.base.text.lenient_xml import Element
from models.base.text.plain_text import text_of

MAX_DEPTH = 100

_SHAPES = ("circle", "ellipse", "line", "path", "polygon", "polyline", "rect", "text", "use")
_OTHERS = """clipPath defs g linearGradient marker mask pattern radialGradient stop style svg
    symbol textPath title tspan"""
_NAMES = {name.lower(): name for name in (*_SHAPES, *_OTHERS.split())} | {"a": "g", "switch": "g"}
_ATTRIBUTE = re.compile(r"(?!on|xmlns|src)[a-z][a-z0-9-]*", re.I | re.A)
# Every way in which CSS can name a file. An escape could spell any of them.
_LOADS = re.compile(r"""\\|@import|url\((?!\s*+["']?#)|(?:image|image-set|src)\(""", re.I)
_FONTS = re.compile(r"@font-face\s*+\{[^{}]*+\}|@import\s*+url\([^()]*+\)\s*+;", re.I)
_EMBEDDED = re.compile(r"data:image/(?:gif|jpeg|png|webp);base64,[\w\s+/=]*+", re.A)
_LENGTH = re.compile(r"-?\d{1,9}(?:\.\d+)?(?=(?:px)?$)")
_EMPTY_ELEMENT = re.compile(r"<(\w++)([^<>]*)/>")
_VIEW_BOX = re.compile(r"\s*+\S+?[\s,]++\S+?[\s,]++([\d.]++)[\s,]++([\d.]++)\s*+")


def inert(svg: str) -> bytes | None:
    """A standalone SVG file, or None if nothing is drawn."""
    paired = _EMPTY_ELEMENT.sub(r"<\1\2></\1>", svg)  # or each would count as nesting
    source = LexborHTMLParser(nesting.simplified(paired)).css_first("svg")
    if source is None:
        return None
    root = etree.Element("svg", xmlns="http://www.w3.org/2000/svg")
    _copy(source, root, MAX_DEPTH)
    _drop_bad_references(root)
    if next(root.iter(*_SHAPES), None) is None:
        return None
    # The page's styles gave it a size. With none, an icon would fill the column.
    box = _VIEW_BOX.fullmatch(root.get("viewBox", "")[:100])
    if box and not (root.get("width") or root.get("height")):
        root.attrib.update({"width": box[1], "height": box[2]})
    return etree.tostring(root, encoding="utf-8")


def _copy(source: LexborNode, target: Element, depth: int) -> None:
    for key, value in source.attributes.items():
        key, value = key.removeprefix("xlink:"), storable(value or "")
        is_local = value.startswith("#") if key.lower() == "href" else not _LOADS.search(value)
        if is_local and _ATTRIBUTE.fullmatch(key):
            target.set(key, value)
    if target.tag == "style":
        rules = _FONTS.sub("", storable(source.text()))
        target.text = "" if _LOADS.search(rules) else rules
        return
    last = None
    for child in source.iter(include_text=True):
        if child.tag == "-text":
            text = storable(child.text_content or "")
            if last is None:
                target.text = (target.text or "") + text
            else:
                last.tail = (last.tail or "") + text
        elif (child.tag or "").lower() == "foreignobject" and source.tag != "switch":
            target.append(last := _label(child))
        elif child.tag == "image" and _EMBEDDED.fullmatch(address := _address(child)):
            _copy(child, last := etree.SubElement(target, "image"), 0)
            last.set("href", address)
        elif depth and (name := _NAMES.get((child.tag or "").lower())):
            last = etree.SubElement(target, name)
            _copy(child, last, depth - 1)


def _address(image: LexborNode) -> str:
    return storable(image.attributes.get("href") or image.attributes.get("xlink:href") or "")


def _label(box: LexborNode) -> Element:
    """Diagram tools write labels as HTML in a box. Return its words as text in the box's middle."""
    lengths = (_LENGTH.match(box.attributes.get(k) or "") for k in ("x", "y", "width", "height"))
    x, y, width, height = (float(length[0]) if length else 0 for length in lengths)
    centred = {"text-anchor": "middle", "dominant-baseline": "central"}
    label = etree.Element("text", centred, x=f"{x + width / 2:g}", y=f"{y + height / 2:g}")
    label.text = " ".join(storable(text_of(box.inner_html or "")).split())
    return label


def _drop_bad_references(root: Element) -> None:
    """A <use> of something absent draws nothing, and copies of copies multiply without bound."""
    uses = list(root.iter("use"))
    holders = {each.get("id") for use in uses for each in (use, *use.iterancestors())}
    sound = {f"#{each.get('id')}" for each in root.iter() if each.get("id") not in holders}
    for use in uses:
        if use.get("href") not in sound and (parent := use.getparent()) is not None:
            parent.remove(use)
