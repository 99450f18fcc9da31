from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from models.base.batches import grouped


class Offer(NamedTuple):
    """An article that a feed is due to get."""

    feed_id: int  # 0 for an imported article that is kept without a feed
    user_id: int
    article_id: int
    timeline_at: datetime


def by_feed(offers: Collection[Offer]) -> dict[int, list[int]]:
    return grouped((offer.feed_id, offer.article_id) for offer in offers)
