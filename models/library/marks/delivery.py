"""Articles on their way to feeds, and what the features are told once they have arrived."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from models.articles.drafts import Draft
from models.base.batches import grouped


class Offer(NamedTuple):
    """An article that a feed is due to get."""

    feed_id: int  # 0 for an imported article that is kept without a feed
    user_id: int
    article_id: int
    timeline_at: datetime


def by_feed(offers: Collection[Offer]) -> dict[int, list[int]]:
    return grouped((offer.feed_id, offer.article_id) for offer in offers)


class Cause(Enum):
    FETCHED = auto()  # they are new in their feed
    FIRST_FETCH = auto()  # their feed listed them when it was first fetched for these users
    OLDER_PAGE = auto()  # a paged feed listed them after its first page
    FOLLOWED = auto()  # the server held them when their feed was added
    MOVED = auto()  # the server held them at their feed's new address
    RESUMED = auto()  # they came while their feed was paused
    IMPORTED = auto()

    @property
    def brings_news(self) -> bool:
        return self in (Cause.FETCHED, Cause.RESUMED)

    @property
    def brings_history(self) -> bool:
        """Whether the articles are too old and too many for their web pages to be fetched."""
        return self in (Cause.OLDER_PAGE, Cause.IMPORTED)


@dataclass
class Delivery:
    cause: Cause
    given: Sequence[Offer]
    # A large backlog is told of in parts. These are the offers of all of its parts.
    whole: Sequence[Offer] = ()
    stored: Mapping[int, Draft] = field(default_factory=dict)  # the articles new to the server

    # What the features have made of it so far, for those that follow. The first two are by user.
    awaiting_text: Mapping[int, Collection[int]] = field(default_factory=dict)
    read: Mapping[int, Collection[int]] = field(default_factory=dict)
    in_view: Callable[[int, int], Collection[int]] = lambda _user_id, _view_id: ()
