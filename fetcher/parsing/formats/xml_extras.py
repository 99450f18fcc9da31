"""What an RSS or Atom item has outside its hash: its full picture, categories and files."""

import re
from collections.abc import Callable, Sequence

from fetcher.parsing.fields import attachments
from fetcher.parsing.formats.elements import Children, local_name, string_of
from fetcher.parsing.items import Attachment, File
from models.base.text.lenient_xml import Element, attributes_of

LARGE_ENOUGH = 640  # pixels across

_THUMBNAIL = 300  # the width assumed for one that states none
_WIDTH = re.compile(r"[0-9]{1,5}")
_WIDTH_IN_NAME = re.compile(r"[-_]([0-9]{2,4})x[0-9]{2,4}\.\w+(?:\?|$)")


def full_pictures(files: Sequence[tuple[Attachment, Element]]) -> tuple[str, ...]:
    """The widest picture, if the first is small. With no size given, the feed's order stands."""
    pictures = [pair for pair in files if attachments.is_of_kind("image", pair[0])]
    stated = [_stated_width(*pair) for pair in pictures] if len(pictures) > 1 else []
    if not any(stated):
        return ()
    widths = [
        width or (_THUMBNAIL if local_name(element) == "thumbnail" else LARGE_ENOUGH)
        for width, (_, element) in zip(stated, pictures, strict=True)
    ]
    widest = widths.index(max(widths))
    return (pictures[widest][0].url,) if widest and widths[0] < LARGE_ENOUGH else ()


def _stated_width(file: Attachment, element: Element) -> int:
    if width := _WIDTH.match(element.get("width", "")):
        return int(width[0])
    return int(width[1]) if (width := _WIDTH_IN_NAME.search(file.url)) else 0


def categories(entry: Children) -> tuple[str, ...]:
    elements = entry.all("category", "atom:category", "dc:subject")
    return tuple([each.get("label") or each.get("term") or string_of(each) for each in elements])


def files(
    entry: Children, links: list[Element], owners: list[Children], url_of: Callable[[Element], str]
) -> tuple[File, ...]:
    """`links` are its Atom enclosures, and `owners` the item and its media groups."""
    media = [each for owner in owners for each in owner.all("media:content")]
    return tuple([_file(url_of(each), each) for each in (*entry.all("enclosure"), *links, *media)])


def _file(url: str, element: Element) -> File:
    said = {name.rpartition("}")[2]: value for name, value in attributes_of(element).items()}
    return File(
        url,
        said.get("type") or said.get("medium", ""),
        said.get("length") or said.get("filesize", ""),
        said.get("duration", ""),
    )
