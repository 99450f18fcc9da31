"""How the protocol spells items, feeds, labels and states."""

import re
from dataclasses import replace

from api.greader import parameters
from models.base import inputs
from models.base.errors import BadInput
from models.database import Database
from models.library.lists import streams
from models.library.lists.selection import ArticleFilter

ITEM = "tag:google.com,2005:reader/item/"
STATE = "user/-/state/com.google/"
READING_LIST, READ, STARRED = (STATE + name for name in ("reading-list", "read", "starred"))
# The mark that each state stands for, and its value.
MARKS = {
    "read": ("read", True),
    "unread": ("read", False),
    "kept-unread": ("read", False),
    "starred": ("starred", True),
}
NOTHING = ArticleFilter(ids=())

DECIMAL = re.compile(r"-?[1-9][0-9]{0,18}")
HEX = re.compile(r"[0-9a-fA-F]{1,16}")
STATE_ID = re.compile(r"user/[^/]+/state/[^/]+/(.+)")
# ReadYou doubles the prefix of a folder that it has just made.
LABEL_ID = re.compile(r"user/[^/]+/label/(?:user/-/label/)?(.*)", re.DOTALL)


def item_id(article_id: int) -> str:
    return f"{ITEM}{article_id:016x}"


def feed_stream(feed_id: int) -> str:
    return f"feed/{feed_id}"


def label(name: str) -> str:
    return f"user/-/label/{name}"


def article_id(text: str) -> int:
    """Read an item's ID. Sixteen digits are always hex, as no decimal ID gets that long."""
    if DECIMAL.fullmatch(text) and len(text) != 16:
        return inputs.row_id(text)
    if HEX.fullmatch(digits := text.removeprefix(ITEM)):
        return inputs.row_id(str(int(digits, 16)))
    raise BadInput("i", f"must be a decimal ID, 16 hex digits, or {ITEM} and 16 hex digits.")


def article_ids() -> list[int]:
    return list(dict.fromkeys(article_id(text.strip()) for text in parameters.filled("i")))


def state_in(stream: str) -> str | None:
    return found[1] if (found := STATE_ID.fullmatch(stream)) else None


def label_in(stream: str) -> str | None:
    return found[1] if (found := LABEL_ID.fullmatch(stream)) else None


def folder_in(field: str, stream: str) -> str:
    if (name := label_in(stream)) is not None:
        return name
    raise BadInput(field, "must be a folder, as in user/-/label/NAME.")


def address_in(stream: str) -> str:
    if not stream.startswith("feed/"):
        raise BadInput("s", "must be a feed, as in feed/ID or feed/URL.")
    return stream.removeprefix("feed/")


def feed_id_in(db: Database, user_id: int, stream: str) -> int:
    """Find the feed that a stream names. An unfollowed URL gives 0, which no feed has."""
    address = address_in(stream)
    if address.isdecimal():
        return inputs.row_id(address)
    return streams.feed_id_at(db, user_id, address) or 0


def filter_of(db: Database, user_id: int, stream: str) -> ArticleFilter:
    if stream.startswith("feed/"):
        return ArticleFilter(feed_ids=[feed_id_in(db, user_id, stream)])
    if (name := label_in(stream)) is not None:
        is_tag = streams.label_kind(db, user_id, name) == "tag"
        return ArticleFilter(tag=name) if is_tag else ArticleFilter(folder=name)
    if state := state_in(stream):
        return narrowed(ArticleFilter(), state, has_it=True)
    raise BadInput("s", f"must be feed/ID, user/-/label/NAME or {STATE}STATE.")


def narrowed(wanted: ArticleFilter, state: str, *, has_it: bool) -> ArticleFilter:
    """Narrow a filter by a state. All are in the reading list, and none in an unknown state."""
    if state not in MARKS:
        return wanted if has_it == (state == "reading-list") else NOTHING
    mark, value = MARKS[state]
    value = value == has_it
    if getattr(wanted, mark) not in (None, value):
        return NOTHING
    return replace(wanted, read=value) if mark == "read" else replace(wanted, starred=value)
