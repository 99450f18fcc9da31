from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple


class Offer(NamedTuple):
    """An article that a feed is due to get."""

    feed_id: int  # 0 for an imported article that is kept without a feed
    user_id: int
    article_id: int
    timeline_at: datetime


def by_feed(offers: Collection[Offer]) -> dict[int, list[int]]:
    ids = defaultdict(list)
    for offer in offers:
        ids[offer.feed_id].append(offer.article_id)
    return ids
