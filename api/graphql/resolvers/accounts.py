from collections.abc import Callable
from datetime import datetime

import strawberry
from flask import request
from strawberry import ID, field

from api.graphql.binding import bind
from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.accounts import NewToken, SignIn, Token, UpdateAccountInput, User
from api.graphql.types.admin import Server
from api.graphql.types.inputs import in_utc
from models.accounts import sign_in, tokens, users
from models.accounts.tokens import Caller
from models.base.inputs import row_id
from models.base.version import VERSION
from models.database.tables.accounts import TokenScope
from models.sources import health
from models.system import global_settings
from models.workflows import erasing


def _start_session(info: Info, enter: Callable[..., tuple[str, Caller]], *given: str) -> SignIn:
    """Sign in with an e-mail address and a password, and act as that user from here on."""
    secret, caller = enter(info.context.db, *given, info.context.client, request.user_agent.string)
    info.context.switch_to(secret, caller)
    return SignIn(token=secret, user=User.of(caller.user))


@strawberry.type
class Queries:
    @field(description="The account that the token belongs to.")
    def me(self, info: Info) -> User:
        return User.of(info.context.user)

    @field(description="The one query that needs no token.")
    def server(self, info: Info) -> Server:
        with info.context.db.read() as tx:
            return Server(
                version=VERSION,
                now=info.context.started_at,
                allow_registration=global_settings.load(tx).allow_registration,
                signed_in_by_proxy=bool(info.context.caller and info.context.caller.is_by_proxy),
                oidc_name=tx.settings.oidc_name if tx.settings.oidc_issuer else None,
                has_worker=health.count_workers(tx) > 0,
                summaries_enabled=tx.settings.has_model,
                mail_enabled=bool(tx.settings.mail_url),
            )


@strawberry.type
class Mutations:
    @field(
        description="Open only while `allowRegistration` is on. Passwords need 8 characters.",
        metadata=priced(takes_password=True),
    )
    def register(self, info: Info, email: str, password: str) -> SignIn:
        return _start_session(info, sign_in.register, email, password)

    @field(
        description="After five wrong passwords, it is RATE_LIMITED for up to five minutes.",
        metadata=priced(takes_password=True),
    )
    def login(self, info: Info, email: str, password: str) -> SignIn:
        return _start_session(info, sign_in.log_in, email, password)

    @field(description="Changes your own preferences.")
    def update_account(self, info: Info, input: UpdateAccountInput) -> User:
        user = info.context.user
        if input.fold_copies is not None:
            user = users.set_folding(info.context.db, user, input.fold_copies)
        return User.of(user)

    @field(description="Revokes the token that this request came with.")
    def logout(self, info: Info) -> bool:
        tokens.revoke(info.context.db, info.context.user.id, info.context.signed_in.token_id)
        info.context.switch_to("", None)
        return True

    @field(
        description="Ends the user's other sign-ins. Tokens from `createToken` stay."
        " Without a password, leave `current` empty, within 10 minutes of signing in.",
        metadata=priced(takes_password=True),
    )
    def change_password(self, info: Info, current: str, new: str) -> bool:
        context = info.context
        context.signed_in.require(TokenScope.ADMIN)
        sign_in.change_password(context.db, context.signed_in, current, new, context.client)
        return True

    @field(description="A token for a script or an app. It lasts until it expires or is revoked.")
    def create_token(
        self,
        info: Info,
        name: str,
        scope: TokenScope | None = TokenScope.ADMIN,
        expires_at: datetime | None = None,
    ) -> NewToken:
        db, user_id, until = info.context.db, info.context.owner.id, in_utc("expiresAt", expires_at)
        secret, token = tokens.create(db, user_id, name, scope or TokenScope.ADMIN, until)
        return NewToken(secret=secret, token=bind(Token, token))

    @field(description="Ends one of `me.tokens`.")
    def revoke_token(self, info: Info, id: ID) -> bool:
        tokens.revoke(info.context.db, info.context.owner.id, row_id(id))
        return True

    @field(
        description="Deletes the account with its feeds and marks. The last admin cannot."
        " Without a password, send an empty one, within 10 minutes of signing in.",
        metadata=priced(takes_password=True),
    )
    def delete_account(self, info: Info, password: str) -> bool:
        db, user = info.context.db, info.context.owner
        sign_in.confirm_password(db, info.context.signed_in, password, info.context.client)
        erasing.delete_account(db, user, user.id)
        info.context.switch_to("", None)
        return True
