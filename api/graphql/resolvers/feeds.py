import strawberry
from strawberry import ID, UNSET, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.discovery import Discovery
from api.graphql.types.folders import Folder
from api.graphql.types.inputs import (
    AddFeedInput,
    FeedFilter,
    HeaderInput,
    UpdateFeedInput,
    UpdateFeedsInput,
    pairs,
    row_ids,
)
from api.graphql.types.opml import ImportResult, RejectedFeed
from api.graphql.types.paging import After, Before, Connection, Last, PageSize, window
from api.graphql.types.reading import Feed
from api.graphql.types.refreshing import RefreshResult
from api.graphql.types.selectors import FeedKind, SelectorsInput, source_kind, unchecked
from models.base.inputs import KEEP, row_id
from models.features.discoveries import discoveries
from models.library.feeds import feeds, folders, refreshing
from models.sources import addresses
from models.workflows import newsletters
from models.workflows.following import feed_edits
from models.workflows.following.opml import export_feeds, import_feeds


@strawberry.type
class Queries:
    @field(description="Null if you have no such feed.")
    def feed(self, info: Info, id: ID) -> Feed | None:
        found = feeds.with_ids(info.context.db, info.context.user.id, [row_id(id)])
        return Feed.of(found[0]) if found else None

    @field(description="Null if you have no such search.")
    def discovery(self, info: Info, id: ID) -> Discovery | None:
        found = discoveries.with_id(info.context.db, info.context.user.id, row_id(id))
        return Discovery.of(found, info.context.signed_in) if found else None

    @field(description="By title.")
    def feeds(
        self,
        info: Info,
        filter: FeedFilter | None = None,
        first: PageSize = 20,
        after: After = None,
        last: Last = None,
        before: Before = None,
    ) -> Connection[Feed]:
        db, user_id = info.context.db, info.context.user.id
        given = filter or FeedFilter()
        ids, sees_passwords = row_ids(given.ids), info.context.signed_in.sees_passwords
        wanted = feeds.FeedFilter(given.search, given.status, given.folder, ids, sees_passwords)
        page = feeds.page(db, user_id, wanted, window(first, after, last, before))
        return Connection(
            nodes=Feed.all_of(page.rows), page=page, count=lambda: feeds.count(db, user_id, wanted)
        )

    @field(
        description="By name. With `nested`, `Tech/Python` follows `Tech`, which is listed even if"
        " no feed carries it, and whose counts take in each feed under it once.",
        metadata=priced(length=100),
    )
    def folders(self, info: Info, nested: bool = False) -> list[Folder]:
        found = folders.listed(info.context.db, info.context.user.id, nested=nested)
        return Folder.all_of(found, nested)

    @field(
        description="The caller's subscriptions as an OPML document. Without `withSecrets` it has"
        " no passwords, and no feeds whose address holds a token; a comment in it counts them."
        " `withSecrets` needs a token of the scope ADMIN.",
        metadata=priced(flat=10_000),
    )
    def opml(self, info: Info, with_secrets: bool = False) -> str:
        user = info.context.owner if with_secrets else info.context.user
        return export_feeds(info.context.db, user.id, with_secrets=with_secrets).document


@strawberry.type
class Mutations:
    @field(
        description="Starts a search for the feeds of a site, a profile or a handle; watch"
        " `discovery`. With the `kind` PAGE or JSON it finds the lists at the address, or previews"
        " the list that `selectors` pick. With `feedId` it sends that feed's headers. It subscribes"
        " to nothing. At most 20 searches and 100 previews in five minutes."
    )
    def discover(
        self,
        info: Info,
        url: str,
        headers: list[HeaderInput] | None = None,
        kind: FeedKind | None = None,
        selectors: SelectorsInput | None = None,
        feed_id: ID | None = None,
    ) -> Discovery:
        address = addresses.checked(url, pairs(headers), source_kind(kind), unchecked(selectors))
        like = None if feed_id is None else row_id(feed_id)
        started = discoveries.request(info.context.db, info.context.user.id, address, like)
        return Discovery.of(started, info.context.signed_in)

    @field(
        description="Returns at once; the worker fetches the feed within seconds. A URL that you"
        " follow is a CONFLICT. One that turns out to lead to a feed that you follow is merged"
        " into it."
    )
    def add_feed(self, info: Info, input: AddFeedInput) -> Feed:
        db, user_id, names = info.context.db, info.context.user.id, input.folders or ()
        return Feed.of(
            feed_edits.add(
                db,
                user_id,
                input.url,
                input.title,
                names,
                input.interval_minutes,
                pairs(input.headers),
                bool(input.full_text),
                input.is_private,
                input.content_selector,
                bool(input.hide_from_unread),
                source_kind(input.kind),
                unchecked(input.selectors),
            )
        )

    @field(
        description="Makes a private feed of the mail that is sent to its `mailAddress`."
        " UNAVAILABLE unless `server.mailEnabled`."
    )
    def add_mail_feed(self, info: Info, title: str, folders: list[str] | None = None) -> Feed:
        return Feed.of(newsletters.add(info.context.db, info.context.user.id, title, folders or ()))

    @field(description="A new URL is fetched at once. The feed keeps its articles and marks.")
    def update_feed(self, info: Info, id: ID, input: UpdateFeedInput) -> Feed:
        changed = feed_edits.change(
            info.context.db,
            info.context.user.id,
            row_id(id),
            url=input.url,
            title=KEEP if input.title is UNSET else input.title,
            refile=None if input.folders is None else lambda _: input.folders or (),
            keep_days=KEEP if input.keep_days is UNSET else input.keep_days,
            interval_minutes=KEEP if input.interval_minutes is UNSET else input.interval_minutes,
            selectors=KEEP if input.selectors is UNSET else unchecked(input.selectors),
            paused=input.paused,
            full_text=input.full_text,
            is_private=input.is_private,
            content_selector=KEEP if input.content_selector is UNSET else input.content_selector,
            hide_from_unread=input.hide_from_unread,
            headers=None if input.headers is None else pairs(input.headers),
        )
        return Feed.of(changed)

    @field(description="Its articles with a star, tag or note stay, read or unread as they are.")
    def remove_feed(self, info: Info, id: ID) -> bool:
        feed_edits.remove(info.context.db, info.context.user.id, row_id(id))
        return True

    @field(
        description="At most 200 ids; unknown ones are passed over. Returns the feeds as they now"
        " are.",
        metadata=priced(flat=20_000, length_of="ids"),
    )
    def update_feeds(self, info: Info, ids: list[ID], input: UpdateFeedsInput) -> list[Feed]:
        db, user_id, wanted = info.context.db, info.context.user.id, [row_id(id_) for id_ in ids]
        added = input.add_folders or ()
        days = KEEP if input.keep_days is UNSET else input.keep_days
        changed = feed_edits.change_many(
            db, user_id, wanted, input.paused, input.folders, added, days
        )
        return Feed.all_of(changed)

    @field(
        description="Like `removeFeed`. At most 200 ids; unknown ones are passed over. Returns"
        " those that were removed.",
        metadata=priced(flat=20_000),
    )
    def remove_feeds(self, info: Info, ids: list[ID]) -> list[ID]:
        db, user_id, wanted = info.context.db, info.context.user.id, [row_id(id_) for id_ in ids]
        return [ID(str(id_)) for id_ in feed_edits.remove_many(db, user_id, wanted)]

    @field(
        description="Follows the feeds of an OPML document. Importing twice changes nothing.",
        metadata=priced(flat=10_000),
    )
    def import_opml(self, info: Info, opml: str) -> ImportResult:
        done = import_feeds(info.context.db, info.context.user.id, opml)
        rejected = [bind(RejectedFeed, row) for row in done.rejected]
        left_behind = [bind(RejectedFeed, row) for row in done.left_behind]
        return bind(ImportResult, done, rejected=rejected, left_behind=left_behind)

    @field(
        description="If a folder called `to` exists, the two are merged. With `nested`, the folders"
        " under it move with it."
    )
    def rename_folder(self, info: Info, name: str, to: str, nested: bool = False) -> Folder:
        db, user_id = info.context.db, info.context.user.id
        return Folder.all_of([folders.rename(db, user_id, name, to, nested=nested)], nested)[0]

    @field(description="Its feeds stay. With `nested`, the folders under it go too.")
    def remove_folder(self, info: Info, name: str, nested: bool = False) -> bool:
        folders.remove(info.context.db, info.context.user.id, name, nested=nested)
        return True

    @field(
        description="Queues these feeds, or all the caller's, and returns at once. Blocked and"
        " paused feeds are passed over, and so are broken ones unless the cause may have passed."
        " One fetched a moment ago waits a little.",
        metadata=priced(flat=500),
    )
    def refresh(self, info: Info, feed_ids: list[ID] | None = None) -> RefreshResult:
        done = refreshing.refresh(info.context.db, info.context.user.id, row_ids(feed_ids))
        return RefreshResult.of(done, feed_ids or [])

    @field(
        description="Clears a feed's failures and queues it. A blocked feed stays blocked, and"
        " `waitingBecause` tells if anything else holds it up."
    )
    def reset_feed(self, info: Info, id: ID) -> Feed:
        return Feed.of(feed_edits.reset(info.context.db, info.context.user.id, row_id(id)))
