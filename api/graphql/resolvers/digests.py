"""Digests, their schedules, and preferences among topics."""

from datetime import datetime

import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.inputs import in_utc, optional_id
from api.graphql.types.paging import First
from api.graphql.types.summaries import (
    Summary,
    SummarySchedule,
    SummaryScheduleInput,
    TopicPreference,
)
from models.base.inputs import row_id
from models.features.digests import preferences, schedules, summaries


@strawberry.type
class Queries:
    @field(description="Null if you have no such digest.")
    def summary(self, info: Info, id: ID) -> Summary | None:
        found = summaries.with_id(info.context.db, info.context.user.id, row_id(id))
        return Summary.of(found) if found else None

    @field(description="Your newest digest, of any view.")
    def latest_summary(self, info: Info) -> Summary | None:
        found = summaries.newest(info.context.db, info.context.user.id, 1)
        return Summary.of(found[0]) if found else None

    @field(description="Your newest digest of this view, or else of all your feeds.")
    def summary_of_view(self, info: Info, view_id: ID | None = None) -> Summary | None:
        found = summaries.newest_of_view(
            info.context.db, info.context.user.id, optional_id(view_id)
        )
        return Summary.of(found) if found else None

    @field(description="Newest first, so that a failed try hides no earlier digest.")
    def summaries(self, info: Info, first: First = 10) -> list[Summary]:
        found = summaries.newest(info.context.db, info.context.user.id, first)
        return [Summary.of(row) for row in found]

    @field(description="Oldest first.", metadata=priced(length=schedules.MAX_SCHEDULES))
    def summary_schedules(self, info: Info) -> list[SummarySchedule]:
        return [*map(SummarySchedule.of, schedules.listed(info.context.db, info.context.user.id))]

    @field(description="Newest first.", metadata=priced(length=preferences.MAX_PREFERENCES))
    def topic_preferences(self, info: Info) -> list[TopicPreference]:
        found = preferences.listed(info.context.db, info.context.user.id)
        return [bind(TopicPreference, row) for row in found]


@strawberry.type
class Mutations:
    @field(
        description="Queues a digest, by default of the last 24 hours; watch `summary`. While the"
        " same is pending, that is returned. NOT_FOUND without articles. If a model is set up, it"
        " writes of the top topics, and past its daily cap that is RATE_LIMITED; with `withModel`"
        " false it is not asked. It goes to the webhooks for digests unless `send` is false.",
        metadata=priced(flat=1000),
    )
    def generate_summary(
        self,
        info: Info,
        view_id: ID | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        with_model: bool | None = None,
        send: bool | None = None,
    ) -> Summary:
        db, user_id = info.context.db, info.context.user.id
        period = (optional_id(view_id), in_utc("since", since), in_utc("until", until))
        return Summary.of(
            summaries.request(db, user_id, *period, with_model is not False, send is not False)
        )

    @field(description="An account can have 20.")
    def add_summary_schedule(self, info: Info, input: SummaryScheduleInput) -> SummarySchedule:
        db, user_id, plan = info.context.db, info.context.user.id, bind(schedules.Plan, input)
        return SummarySchedule.of(schedules.add(db, user_id, optional_id(input.view_id), plan))

    @field(description="The digests that it has made stay.")
    def remove_summary_schedule(self, info: Info, id: ID) -> bool:
        schedules.remove(info.context.db, info.context.user.id, row_id(id))
        return True

    @field(description="Lifts or sinks topics like these articles, in later digests.")
    def add_topic_preference(
        self, info: Info, article_ids: list[ID], wants_more: bool
    ) -> TopicPreference:
        db, user_id, ids = info.context.db, info.context.user.id, [*map(row_id, article_ids)]
        return bind(TopicPreference, preferences.ask(db, user_id, ids, wants_more))

    @field(description="Later digests are ranked as if it had never been given.")
    def remove_topic_preference(self, info: Info, id: ID) -> bool:
        preferences.remove(info.context.db, info.context.user.id, row_id(id))
        return True
