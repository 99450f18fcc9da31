from datetime import datetime

import strawberry
from strawberry import ID, field

from api.graphql.batch_loader import Batched, BatchLoader
from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.node import Node
from api.graphql.types.views import Fold
from models.accounts import identities, tokens, users
from models.database.tables.accounts import Plan, TokenScope
from models.library.feeds import feeds
from models.library.lists.unread_counts import UnreadCopies

FOLD_COPIES = "Reading one copy of a story reads all, and a copy of a read story arrives read."
strawberry.enum(
    Plan, description="Requests a minute: by default 60 on FREE, 300 on PRO. Admins start on PRO."
)
strawberry.enum(
    TokenScope,
    description="READ: queries and subscriptions. WRITE: mutations too. Neither reaches tokens,"
    " the password, the account or a field for admins. ADMIN: all that the token's user may do.",
)


@strawberry.type(description="A sign-in or an API token. Its secret is not stored.")
class Token:
    id: ID
    name: str = field(description='A sign-in is named after its browser: "Firefox on Linux".')
    created_at: datetime
    last_used_at: datetime | None = field(description="To within five minutes.")
    scope: TokenScope
    expires_at: datetime | None = field(
        description="Null is never. A sign-in also ends after 90 unused days."
    )

    @field(description="Whether this request came with it.")
    def is_current(self, info: Info) -> bool:
        return info.context.caller is not None and info.context.caller.token_id == int(self.id)


@strawberry.type(description="How a user can sign in.")
class WaysIn:
    has_password: bool
    oidc_label: str | None = field(description="Who they are at the OIDC provider, if connected.")


@strawberry.type(description="An account.")
class User(Node, Batched):
    id: ID
    email: str = field(description="In lower case; it matches in any case.")
    is_admin: bool
    plan: Plan
    created_at: datetime
    fold_copies: bool = field(description=FOLD_COPIES)
    loader: strawberry.Private[BatchLoader[users.User]]

    @field(
        description="Unread articles in the feeds that the user follows. Those with"
        " `hideFromUnread` count only `withHidden`."
    )
    def unread_count(self, info: Info, fold: Fold = None, with_hidden: bool = False) -> int:
        db, user_id = info.context.db, int(self.id)
        counts = self.loader.load(
            ("unread", with_hidden),
            lambda rows: feeds.unread_counts(db, [row.id for row in rows], with_hidden),
        )
        return counts[user_id] - (UnreadCopies(db, user_id, with_hidden).among() if fold else 0)

    @field(
        description="Your own sign-ins and tokens, with the scope ADMIN. Empty for any other user.",
        metadata=priced(length=20),
    )
    def tokens(self, info: Info) -> list[Token]:
        caller = info.context.caller
        if caller is None or caller.user.id != int(self.id):
            return []
        return [bind(Token, row) for row in tokens.of_user(info.context.db, info.context.owner.id)]

    @field(description="Your own. Null for any other user.")
    def ways_in(self, info: Info) -> WaysIn | None:
        caller = info.context.caller
        if caller is None or caller.user.id != int(self.id):
            return None
        with info.context.db.read() as tx:
            label = identities.label_of(tx, caller.user.id)
            return WaysIn(has_password=users.has_password(tx, caller.user.id), oidc_label=label)


@strawberry.type(description="A browser also gets the token as a cookie, and need not keep it.")
class SignIn:
    token: str = field(description="Send it as `Authorization: Bearer TOKEN`.")
    user: User


@strawberry.type(description="The start of a trip to the OIDC provider.")
class OidcStart:
    url: str = field(description="Send the browser there. It comes back to the dashboard.")
    secret: str = field(description="Keep it in that browser until then.")


@strawberry.input(description="The trip's secret, and what the provider sent back.")
class OidcReturn:
    secret: str
    state: str
    code: str


@strawberry.type(description="The secret is shown this once.")
class NewToken:
    secret: str = field(description="Send it as `Authorization: Bearer SECRET`.")
    token: Token


@strawberry.input(description="An absent field stays as it is.")
class UpdateAccountInput:
    fold_copies: bool | None = field(default=None, description=FOLD_COPIES)
