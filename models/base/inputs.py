"""Checks on what people type."""

from collections.abc import Sequence
from enum import Enum
from typing import Final

from models.base.errors import BadInput
from models.base.text.characters import one_line

MAX_NAME = 255
MAX_ID = 2**63 - 1
MAX_IDS, MAX_FEED_IDS = 1000, 10_000  # in one list


class Keep(Enum):
    """In an update, a field that stays as it is; None would clear it."""

    KEEP = 0


KEEP: Final = Keep.KEEP


def line(field: str, text: str | None, limit: int = MAX_NAME) -> str | None:
    """One line of text with its white space folded, or None if nothing is left."""
    folded = one_line(text or "")
    if len(folded) > limit:
        raise BadInput(field, f"is {len(folded):,} characters long; the limit is {limit:,}.")
    return folded or None


def name(field: str, text: str) -> str:
    if (folded := line(field, text)) is None:
        raise BadInput(field, "must not be blank.")
    return folded


def shortened(text: str | None) -> str | None:
    """A name from an import, where a long one is no reason to turn anything away."""
    return line("name", " ".join((text or "").split(maxsplit=MAX_NAME)[:MAX_NAME])[:MAX_NAME])


def within(field: str, number: int, low: int, high: int) -> int:
    if not low <= number <= high:
        raise BadInput(field, f"must be from {low:,} to {high:,}, not {number:,}.")
    return number


def row_id(text: str) -> int:
    """Text that is no ID gives 0, which no row has, so that it behaves like any unknown ID."""
    is_id = text.isascii() and text.isdigit() and len(text) < 20 and int(text) <= MAX_ID
    return int(text) if is_id else 0


def check_ids(name: str, ids: Sequence[int], most: int = MAX_IDS) -> None:
    if len(ids) > most:
        raise BadInput(name, f"holds {len(ids):,} IDs; the limit is {most:,}.")
