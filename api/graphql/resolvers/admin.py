import strawberry
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.accounts import User
from api.graphql.types.admin import (
    BlockedDomain,
    BlockPreview,
    Event,
    FetcherStats,
    GlobalSettings,
    GlobalSettingsInput,
    Source,
)
from api.graphql.types.paging import Connection, paged
from models.accounts import sign_in, users
from models.base.inputs import row_id
from models.base.paging import Window
from models.database import Database
from models.database.tables.accounts import Plan
from models.database.tables.source import FeedStatus
from models.features.mail import mailbox
from models.sources import blocklist, health, sources
from models.sources.queue import schedule
from models.system import events, global_settings
from models.workflows import erasing


def _settings(db: Database) -> GlobalSettings:
    with db.read() as tx:
        last_fetch_at = health.last_fetch_at(tx)
        return bind(GlobalSettings, global_settings.load(tx), last_fetch_at=last_fetch_at)


@strawberry.type
class Queries:
    @field(description="Admins only.")
    def global_settings(self, info: Info) -> GlobalSettings:
        return _settings(info.context.admins_db)

    @field(description="Admins only. By name.", metadata=priced(length=100))
    def blocked_domains(self, info: Info) -> list[BlockedDomain]:
        return [bind(BlockedDomain, row) for row in blocklist.listed(info.context.admins_db)]

    @field(
        description="Admins only. What `blockDomain` would do with this text.",
        metadata=priced(flat=2000),
    )
    def block_preview(self, info: Info, domain: str) -> BlockPreview:
        return bind(BlockPreview, blocklist.preview(info.context.admins_db, domain))

    @field(description="Admins only.")
    def fetcher_stats(self, info: Info) -> FetcherStats:
        measured = health.measure(db := info.context.admins_db)
        problems = measured.problems + mailbox.problems(db)
        return bind(FetcherStats, measured, problems=problems, healthy=not problems)

    @field(
        description="Admins only. Every user's sources; `status: BROKEN` lists the dead letters."
    )
    @paged
    def sources(
        self, info: Info, *, status: FeedStatus | None = None, part: Window
    ) -> Connection[Source]:
        page = sources.page(info.context.admins_db, status, part)
        return Connection.of(page, [Source.of(row) for row in page.rows])

    @field(description="Admins only. Oldest first. `search` is a part of the e-mail address.")
    @paged
    def users(self, info: Info, part: Window, search: str | None = None) -> Connection[User]:
        page = users.page(info.context.admins_db, part, search)
        return Connection.of(page, User.all_of(page.rows))

    @field(description="Admins only. Newest first.")
    @paged
    def events(self, info: Info, *, type: str | None = None, part: Window) -> Connection[Event]:
        page = events.page(info.context.admins_db, type, part)
        return Connection.of(page, [bind(Event, row) for row in page.rows])


@strawberry.type
class Mutations:
    @field(description="Admins only.")
    def update_global_settings(self, info: Info, input: GlobalSettingsInput) -> GlobalSettings:
        changes = {name: value for name, value in vars(input).items() if value is not None}
        schedule.change_settings(info.context.db, info.context.admin.id, changes)
        return _settings(info.context.db)

    @field(
        description="Admins only. `example.com`, `www.example.com` and `*.example.com` each cover"
        " the domain and its subdomains. Blocking it again replaces the reason and the notes."
    )
    def block_domain(
        self, info: Info, domain: str, reason: str | None = None, notes: str | None = None
    ) -> BlockedDomain:
        admin = info.context.admin
        blocked = blocklist.block(info.context.db, admin.id, admin.email, domain, reason, notes)
        return bind(BlockedDomain, blocked)

    @field(description="Admins only. The domain's feeds resume.")
    def unblock_domain(self, info: Info, domain: str) -> bool:
        blocklist.unblock(info.context.db, info.context.admin.id, domain)
        return True

    @field(description="Admins only. Like `resetFeed`, for any source.")
    def reset_source(self, info: Info, id: ID) -> Source:
        return Source.of(sources.reset(info.context.db, info.context.admin.id, row_id(id)))

    @field(description="Admins only.", metadata=priced(takes_password=True))
    def create_user(self, info: Info, email: str, password: str, is_admin: bool = False) -> User:
        return User.of(users.create(info.context.admins_db, email, password, is_admin=is_admin))

    @field(
        description="Admins only. Ends the user's sign-ins. Their tokens from `createToken` stay.",
        metadata=priced(takes_password=True),
    )
    def set_user_password(self, info: Info, id: ID, password: str) -> bool:
        context = info.context
        sign_in.set_users_password(context.admins_db, context.signed_in, row_id(id), password)
        return True

    @field(description="Admins only. An absent argument stays as it is. The last admin stays one.")
    def update_user(
        self, info: Info, id: ID, plan: Plan | None = None, is_admin: bool | None = None
    ) -> User:
        changed = users.change(info.context.db, info.context.admin, row_id(id), plan, is_admin)
        return User.of(changed)

    @field(description="Admins only. Deletes the user's feeds and marks too. The last admin stays.")
    def delete_user(self, info: Info, id: ID) -> bool:
        erasing.delete_account(info.context.db, info.context.admin, row_id(id))
        return True
