"""An imported article that has been cleaned, as it is handed to the writer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from models.articles.drafts import Draft
from models.articles.page_texts import PageText
from models.features.icons.icons import Picture
from models.workflows.archive.places import Origin


@dataclass(frozen=True)
class Failure:
    """Why an article's page gave no text."""

    reason: str
    html: str | None  # a star's copy of the feed's body


@dataclass(frozen=True)
class Entry:
    """An article, with what the user has done to it."""

    origin: Origin
    draft: Draft
    created_at: datetime | None
    read: bool
    starred: bool
    tags: Sequence[str]
    played_seconds: int | None
    full_text: PageText | Failure | None
    pictures: Mapping[bytes, Picture]  # by the hash of their addresses
    is_muted: bool = False
    is_private: bool | None = None  # None goes by its origin

    @property
    def size(self) -> int:
        texts = (self.draft.fields["html"], self.full_text and self.full_text.html)
        pictures = (picture.content for picture in self.pictures.values())
        return sum(len(part or "") for part in (*texts, *pictures))
