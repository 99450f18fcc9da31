import strawberry
from strawberry import ID, field

from api.graphql.context import Info
from api.graphql.cost import priced
from models.base.inputs import row_id
from models.library.feeds import feeds
from models.library.feeds.refreshing import PassOverReason, Refresh

strawberry.enum(
    PassOverReason,
    description="PAUSED: resume it first. BLOCKED: an admin has blocked its domain. BROKEN: given"
    " up on for a cause that lasts; see `resetFeed`. NOT_FOUND: you have no such feed."
    " NOT_FETCHED: it has saved pages or mail.",
)


@strawberry.type(description="A feed that `refresh` did not queue.")
class PassedOverFeed:
    feed_id: ID
    reason: PassOverReason


@strawberry.type(description="What `refresh` did.")
class RefreshResult:
    queued: int = field(description="Feeds that are now queued.")
    queued_feed_ids: list[ID] = field(description="`feedFetched` gives the result of each.")
    passed_over: list[PassedOverFeed] = field(metadata=priced(length=1000))

    @field(description="How many of the queued feeds have `waitsUntil`.", metadata=priced(flat=500))
    def waiting(self, info: Info) -> int:
        db, ids = info.context.db, [int(id_) for id_ in self.queued_feed_ids]
        return len(feeds.waits(db, feeds.with_ids(db, info.context.user.id, ids)))

    @staticmethod
    def of(done: Refresh, asked_for: list[ID]) -> "RefreshResult":
        known = {*done.queued, *done.passed_over}
        reasons = {ID(str(feed_id)): reason for feed_id, reason in done.passed_over.items()}
        reasons |= {id_: PassOverReason.NOT_FOUND for id_ in asked_for if row_id(id_) not in known}
        return RefreshResult(
            queued=len(done.queued),
            queued_feed_ids=[ID(str(feed_id)) for feed_id in done.queued],
            passed_over=[PassedOverFeed(feed_id=n, reason=why) for n, why in reasons.items()],
        )
