"""The kinds of feed, and the selectors of those that are lists."""

from enum import Enum

import strawberry
from strawberry import enum_value, field

from api.graphql.binding import bind
from models.base import selectors
from models.database.tables.source import SourceKind

ABOUT = (
    "CSS selectors or XPath for a PAGE, and JMESPath for JSON. All but `item` start from an item,"
    " and a field that has none is guessed."
)
ITEM = "Matches each item of the list."


@strawberry.enum(description="Where a feed's articles come from.")
class FeedKind(Enum):
    FEED = enum_value("FEED", description="RSS, Atom or JSON Feed.")
    PAGE = enum_value("PAGE", description="A list on a web page.")
    JSON = enum_value("JSON", description="A list in any JSON reply.")
    MAIL = enum_value("MAIL", description="The messages to `mailAddress`.")
    SAVED = enum_value("SAVED", description="The pages that you have saved.")


def source_kind(kind: FeedKind | None) -> SourceKind:
    return SourceKind[kind.name] if kind else SourceKind.FEED


@strawberry.type(description=ABOUT)
class Selectors:
    item: str = field(description=ITEM)
    title: str | None
    link: str | None
    date: str | None
    content: str | None

    @staticmethod
    def of(found: selectors.Selectors | None) -> "Selectors | None":
        return bind(Selectors, found) if found else None


@strawberry.input(description=f"{ABOUT} Each has at most 500 characters.")
class SelectorsInput:
    item: str = field(description=ITEM)
    title: str | None = None
    link: str | None = None
    date: str | None = None
    content: str | None = None


def unchecked(given: SelectorsInput | None) -> selectors.Selectors | None:
    return selectors.Selectors(**vars(given)) if given else None
