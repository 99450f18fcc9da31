"""The categories and files of an RSS or Atom item."""

from collections.abc import Callable

from fetcher.parsing.formats.elements import Children, string_of
from fetcher.parsing.items import File
from models.base.text.lenient_xml import Element, attributes_of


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
