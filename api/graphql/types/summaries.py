"""Digests, their topics and schedules, and the preferences that rank the topics."""

from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Context, Info
from api.graphql.cost import priced
from api.graphql.types.fetching import Problem
from api.graphql.types.paging import After, Connection, PageSize, window
from api.graphql.types.reading import Article
from api.graphql.types.views import View
from models.database.tables.job import JobStatus
from models.features.digests import schedules, summaries, topics
from models.features.views import views
from models.library.lists import articles

WEEKDAYS, TIME = "1 is Monday.", "As 07:30."


@strawberry.enum(description="PENDING until the worker has the topics, and the model's answer.")
class SummaryStatus(StrEnum):
    """The schema's name for a digest's `JobStatus`, whose members equal these."""

    PENDING = "PENDING"
    READY = "READY"
    FAILED = "FAILED"


@strawberry.type(description="Some of the model's words, with the articles that they draw on.")
class Passage:
    text: str = field(description="Plain text; never show it as HTML.")
    articles: list[Article] = field(metadata=priced(length=2))


@strawberry.type(description="The reports of one event. It hides nothing, and marks nothing.")
class Topic:
    articles: list[Article] = field(
        description="The best one to read comes first.", metadata=priced(length=3)
    )
    feed_count: int
    interest: float = field(description="How like it is to what you have kept. Higher is closer.")
    reasons: list[str] = field(description="Why it stands where it does, in words.")
    is_top: bool = field(description="It is among the first 12, and something speaks for it.")
    passages: list[Passage] = field(description="`text`, in parts.", metadata=priced(length=2))

    @field(description="The headline of its best article.")
    def title(self, info: Info) -> str:
        return str(self.articles[0].headline(info))

    @field(description="What the language model wrote of it, if there is one. Plain text.")
    def text(self) -> str | None:
        return " ".join(passage.text for passage in self.passages) or None

    @staticmethod
    def all_of(context: Context, rows: Sequence[topics.Topic]) -> list["Topic"]:
        cited = (ids for row in rows for _, ids in row.passages)
        wanted = {id_ for ids in (*(row.article_ids for row in rows), *cited) for id_ in ids}
        found = articles.with_ids(context.db, context.user.id, sorted(wanted))
        by_id = {article.row.id: article for article in Article.all_of(found)}

        def named(ids: list[int]) -> list[Article]:
            return [by_id[id_] for id_ in ids if id_ in by_id]

        return [
            bind(
                Topic,
                row,
                articles=named(row.article_ids),
                passages=[Passage(text=text, articles=named(ids)) for text, ids in row.passages],
            )
            for row in rows
        ]


def _view(info: Info, view_id: int | None) -> View | None:
    theirs = views.listed(info.context.db, info.context.user.id) if view_id else ()
    return next((View.of(row) for row in theirs if row.id == view_id), None)


@strawberry.type(description="A digest: the articles of a period, as ranked topics.")
class Summary:
    id: ID
    status: SummaryStatus
    content: str | None = field(
        description="Once READY: what the model wrote, or else the first topics' headlines. Plain"
        " text; never show it as HTML."
    )
    error: str | None = field(description="Why it FAILED. If the model failed, the topics stand.")
    problem: Problem | None = field(description="`error`, in its parts.")
    waiting_because: str | None = field(description="Why the model is to be asked again later.")
    article_count: int = field(description="How many articles it covers.")
    left_out_count: int = field(
        description="Of the period's articles past the first 20,000: the busiest feeds' oldest."
    )
    is_cut_off: bool = field(description="The model reached its limit; `content` ends in […].")
    uses_model: bool
    since: datetime | None = field(description="Null, as `until` is, in a digest of 1.1.0.")
    until: datetime | None
    created_at: datetime
    row: strawberry.Private[summaries.Summary]

    @field(description="Null for a digest of all your feeds.")
    def view(self, info: Info) -> View | None:
        return _view(info, self.row.view_id)

    @field(
        description="The most important first. Every article of the period is in exactly one, but"
        " for those that a rule muted. They are there before the model has answered.",
        metadata=priced(flat=2000),
    )
    def topics(self, info: Info, first: PageSize = 20, after: After = None) -> Connection[Topic]:
        every = topics.present(info.context.db, info.context.user.id, self.row.id)
        page = topics.page(every, window(first, after))
        return Connection.of(page, Topic.all_of(info.context, page.rows))

    @field(description="Articles that have come since `until`.", metadata=priced(flat=1000))
    def newer_count(self, info: Info) -> int:
        return summaries.count_newer(info.context.db, self.row)

    @staticmethod
    def of(row: summaries.Summary) -> "Summary":
        problem, is_pending = Problem.read(row.error), row.status is JobStatus.PENDING
        return bind(
            Summary,
            row,
            row=row,
            problem=None if is_pending else problem,
            error=None if is_pending or not problem else problem.message,
            waiting_because=problem.cause if is_pending and problem else None,
            left_out_count=row.left_out_count or 0,
        )


@strawberry.type(description="A time at which a digest is made, from where the last one ended.")
class SummarySchedule:
    id: ID
    time: str = field(description=TIME)
    time_zone: str
    weekdays: list[int] = field(description=WEEKDAYS)
    instructions: str | None
    language: str | None
    next_at: datetime
    view_id: strawberry.Private[int | None]

    @field(description="Null for a digest of all your feeds.")
    def view(self, info: Info) -> View | None:
        return _view(info, self.view_id)

    @staticmethod
    def of(row: schedules.SummarySchedule) -> "SummarySchedule":
        return bind(SummarySchedule, row, weekdays=[*map(int, row.weekdays)])


@strawberry.input(description="A new schedule.")
class SummaryScheduleInput:
    time: str = field(description=TIME)
    time_zone: str = field(description="As Europe/Paris.")
    view_id: ID | None = None
    weekdays: list[int] | None = field(default=None, description=f"{WEEKDAYS} All by default.")
    instructions: str | None = field(default=None, description="For the model: 1,000 characters.")
    language: str | None = field(default=None, description="For the model to write in.")


@strawberry.type(description="A topic of which you have asked for more or less.")
class TopicPreference:
    id: ID
    title: str
    wants_more: bool
    created_at: datetime
