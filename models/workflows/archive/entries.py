"""An imported article that has been cleaned, as it is handed to the writer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from models.articles.drafts import Draft
from models.workflows.archive.places import Origin


@dataclass(frozen=True)
class Entry:
    """An article, with what the user has done to it."""

    origin: Origin
    draft: Draft
    size: int  # roughly, in bytes
    created_at: datetime | None
    read: bool
    starred: bool
    tags: Sequence[str]
    extras: Mapping[str, Any]  # the values of the features' fields
    # Columns of its mark, which are set where the user has nothing in them.
    filled: Mapping[str, datetime | int]
    is_muted: bool = False
    is_private: bool | None = None  # None goes by its origin
