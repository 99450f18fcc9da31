"""A digest's topics as they are stored, and as a user reads them later."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace

from sqlalchemy import select

from models.base import inputs
from models.base.paging import MAX_FIRST, Keyset, Page, Window
from models.base.reports import Topic as Ranked
from models.database import Database, Transaction
from models.database.tables import marks
from models.features.digests.tables import summaries

MOST_TOP = 12
Passage = tuple[str, list[int]]  # some of the model's words, and the articles that they cite


@dataclass(frozen=True)
class Topic:
    position: int
    article_ids: list[int]  # the best to read first
    feed_count: int
    interest: float
    reasons: list[str]
    is_top: bool
    passages: list[Passage] = field(default_factory=list)


BY_RANK = Keyset[Topic]("topics", (int,), lambda topic: (topic.position,))


def placed(ranked: Sequence[Ranked], earlier: Sequence[Topic]) -> list[Topic]:
    """Number a period's topics. What the model wrote of `earlier` ones stays with the articles."""
    numbered = [
        Topic(
            position,
            topic.article_ids,
            topic.feed_count,
            round(topic.interest, 6),
            topic.reasons,
            is_top=position < MOST_TOP and topic.score > 0,
        )
        for position, topic in enumerate(ranked)
    ]
    return with_text_of(numbered, earlier)


def with_text_of(topics: Sequence[Topic], earlier: Sequence[Topic]) -> list[Topic]:
    """Give each topic the text of the earlier one whose best article it holds."""
    written = {topic.article_ids[0]: topic.passages for topic in earlier if topic.passages}
    return [
        replace(topic, passages=next(filter(None, map(written.get, topic.article_ids)), []))
        for topic in topics
    ]


def packed(topics: Sequence[Topic]) -> str:
    return json.dumps([[*asdict(topic).values()] for topic in topics], separators=(",", ":"))


def stored(tx: Transaction, summary_id: int) -> list[Topic]:
    text = tx.value(select(summaries.c.topics).where(summaries.c.id == summary_id))
    return [Topic(*values) for values in json.loads(text or "[]")]


def present(db: Database, user_id: int, summary_id: int) -> list[Topic]:
    """Return a digest's topics without the articles that the user no longer has."""
    with db.read() as tx:
        topics = stored(tx, summary_id)
        listed = [id_ for topic in topics for id_ in topic.article_ids]
        held = set(tx.column(select(marks.c.article_id).where(tx.of_user(marks, user_id, listed))))
    left = ((topic, [id_ for id_ in topic.article_ids if id_ in held]) for topic in topics)
    return [replace(topic, article_ids=ids) for topic, ids in left if ids]


def page(topics: Sequence[Topic], window: Window) -> Page[Topic]:
    size = inputs.within("first", window.size, 1, MAX_FIRST)
    after = (-1,) if window.after is None else BY_RANK.read(window.after)
    rest = [topic for topic in topics if (topic.position,) > after]
    return replace(BY_RANK.within(window, rest[: size + 1]), count=topics.__len__)
