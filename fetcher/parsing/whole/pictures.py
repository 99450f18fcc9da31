"""Turning the pictures that a page shows through scripts into plain ones, each of them once."""

import re
from html import escape

from selectolax.lexbor import LexborHTMLParser, LexborNode

from fetcher.parsing.markup import embeds

CAPTIONS = "figcaption, .wp-caption-text, .caption"
AMP_PICTURE = re.compile(r"<amp-(?:img|anim)(?=[\s/>])", re.I)
AMP_PLAYER = re.compile(r"(</?)amp-(audio|video|iframe)(?=[\s/>])", re.I)
AMP_VIDEOS = {
    "amp-youtube": "https://www.youtube.com/embed/",
    "amp-vimeo": "https://player.vimeo.com/video/",
}
FALLBACK = "data-is-fallback"  # our mark on the copy for readers without scripts
STAND_IN_FILE = re.compile(
    r"(?:1x1|blank|gr[ae]y|lazy(?:load)?|load(?:er|ing)|pixel|spacer|spinner|transparent)"
    r"|.*(?:placeholder|lqip).*"
)
STAND_IN_STYLE = re.compile(r"placeholder|lqip|blur|low-?res", re.I)
SIZE = re.compile(r"(?:[-_@.](?:\d+x\d*|\d+w|large|medium|small|thumb|tiny|full|scaled|blur))+$")
SHORTEST_EMBEDDED = 2000  # characters of a `data:` address; a shorter one only holds a place
SMALLEST_DIAGRAM = 100  # pixels wide
SHAPES = "circle, ellipse, line, path, polygon, polyline, rect"
ICON = re.compile(r"icon|logo", re.I)


def without_amp(source: str) -> str:
    """Give AMP's pictures and players the names that HTML has for them."""
    return AMP_PLAYER.sub(r"\1\2", AMP_PICTURE.sub("<img", source))


def replace(node: LexborNode, html: str) -> None:
    if (body := LexborHTMLParser(f"<body>{html}").body) and body.first_child:
        node.insert_before(body.first_child)
    node.remove(recursive=False)


def make_plain(page: LexborHTMLParser) -> None:
    """Give every picture its real address, and remove stand-ins, copies and icons."""
    for tag, player in AMP_VIDEOS.items():
        for video in page.css(f"{tag}[data-videoid]"):
            address = player + (video.attributes["data-videoid"] or "")
            replace(video, f'<iframe src="{escape(address)}"></iframe>')
    for drawing in page.css('object[data*=".svg"], embed[src*=".svg"]'):
        address = drawing.attributes.get("data") or drawing.attributes.get("src") or ""
        replace(drawing, f'<img src="{escape(address)}">')
    for image in page.css("noscript img"):
        image.attrs[FALLBACK] = "1"
    embedded = [(image, image.attributes["src"] or "") for image in page.css('img[src^="data:"]')]
    embeds.show_real_images(page)
    for image, address in embedded:
        if not image.attributes.get("src") and len(address) >= SHORTEST_EMBEDDED:
            image.attrs["src"] = address
    for wrapper in page.css("noscript"):
        if not wrapper.css_first(CAPTIONS):  # which has yet to be matched with its picture
            for image in wrapper.css("img"):
                image.remove(recursive=False)
    inner = {drawing.mem_id for drawing in page.css("svg svg")}
    icons = [svg for svg in page.css("svg") if svg.mem_id not in inner and not _is_diagram(svg)]
    for icon in icons:
        icon.remove(recursive=False)
    for image in _surplus(page):
        image.remove(recursive=False)


def _surplus(page: LexborHTMLParser) -> list[LexborNode]:
    """Of two pictures that are one, with no words between them, list the one that can go."""
    unseen = page.css("noscript, noscript *, script, style, figcaption, figcaption *")
    skipped = {node.mem_id for node in unseen}
    surplus, last = [], None
    for node in page.body.traverse(include_text=True) if page.body else ():
        if node.parent and node.parent.mem_id in skipped:
            continue
        if node.tag == "-text" and (node.text_content or "").strip():
            last = None
        elif node.tag == "img" and _is_visible(node):
            if not (last and (real := _real_one(last, node))):
                last = node
                continue
            # The page's own element stays, since its caption and link are around it.
            last, copy = (node, last) if FALLBACK in last.attributes else (last, node)
            last.attrs["alt"] = real.attributes.get("alt") or last.attributes.get("alt") or ""
            last.attrs["src"] = real.attributes["src"] or ""
            last.attrs["class"] = last.attrs["style"] = ""  # it is no stand-in any more
            for name in last.attributes.keys() & embeds.LAZY_ATTRIBUTES:
                del last.attrs[name]
            surplus.append(copy)
    return surplus


def _is_visible(image: LexborNode) -> bool:
    own = image.attributes
    return bool(own.get("src")) and "1" not in (own.get("width"), own.get("height"))


def _real_one(first: LexborNode, second: LexborNode) -> LexborNode | None:
    """If two neighbours show the same picture, return the one with the better address."""
    one, other = first.attributes, second.attributes
    if one["src"] == other["src"] or other.keys() & {"fallback", "placeholder"}:  # as in AMP
        return first
    if (FALLBACK in one) != (FALLBACK in other):
        fallback, shown = (first, second) if FALLBACK in one else (second, first)
        described = [[own.get(key) for key in ("alt", "width", "height")] for own in (one, other)]
        if (
            _file_name(first) == _file_name(second)
            or _is_stand_in(shown)
            or (described[0] == described[1] and any(described[0]))
            or (shown is first and _are_alone(first, second))
        ):
            return fallback
    elif _is_stand_in(first) != _is_stand_in(second) and _are_alone(first, second):
        return second if _is_stand_in(first) else first
    return None


def _file_name(image: LexborNode) -> str:
    """Return the name of a picture's file, without its type and any mark of its size."""
    name = (image.attributes["src"] or "").partition("?")[0].rpartition("/")[2][-200:].lower()
    return SIZE.sub("", name.rpartition(".")[0] or name)


def _is_stand_in(image: LexborNode) -> bool:
    own = image.attributes
    return not any(map(own.get, embeds.LAZY_ATTRIBUTES)) and bool(
        STAND_IN_FILE.fullmatch(_file_name(image))
        or STAND_IN_STYLE.search(f"{own.get('class')} {own.get('style')}")
        or (own["src"] or "").startswith("data:")
    )


def _are_alone(first: LexborNode, second: LexborNode) -> bool:
    """Tell whether two pictures have a close wrapper to themselves, without other pictures."""
    wrapper = first.parent
    for _ in range(3):
        if not wrapper or len(wrapper.css("p")) > 1:
            break
        inside = [image.mem_id for image in wrapper.css("img")]
        if second.mem_id in inside:
            return len(inside) == 2
        wrapper = wrapper.parent
    return False


def _is_diagram(drawing: LexborNode) -> bool:
    """Tell an inline SVG that illustrates the text from an icon."""
    own, parent = drawing.attributes, drawing.parent
    width = re.fullmatch(r"(\d{1,9})(?:\.\d*)?(?:px|pt)?", own.get("width") or "")
    if ICON.search(own.get("class") or "") or not parent or parent.tag == "button":
        return False
    if width:
        return int(width[1]) >= SMALLEST_DIAGRAM and parent.tag != "a"
    is_decoration = own.get("aria-hidden") == "true" or parent.tag in ("a", "i", "span")
    return bool(drawing.css_first("text, foreignObject")) or (
        not is_decoration and (parent.tag == "figure" or len(drawing.css(SHAPES)) > 8)
    )
