"""What goes into the grouping of a digest's articles, and what comes out. Pure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

LONGEST_TEXT = 1000  # characters of an article that are compared


class Report(NamedTuple):
    """An article, or what was kept of one, as it is compared with others."""

    id: int
    title: str
    text: str
    feed_id: int = 0
    site: str = ""  # the host of its link, by which a feed of links has many voices
    story_id: int = 0  # shared by copies
    hours: float = 0  # its date, from any one moment


@dataclass(frozen=True)
class Period:
    """One user's articles of a period, and what is known of that user and their feeds."""

    reports: Sequence[Report]
    earlier: Sequence[Report] = ()  # a few of each feed's, which show the words that it always uses
    kept: Sequence[Report] = ()  # starred, tagged, noted or saved
    more: Sequence[Report] = ()  # the topics of which the user has asked for more
    less: Sequence[Report] = ()
    quiet_days: Mapping[int, int] = field(default_factory=dict)  # by feed, until it spoke


class Topic(NamedTuple):
    article_ids: list[int]  # the best to read first
    feed_count: int
    interest: float
    reasons: list[str]
    score: float  # 0 where nothing speaks for it or against it
