"""Signing in through an OIDC provider. Authlib is loaded only when somebody does."""

import strawberry
from flask import request
from strawberry import field

from api.graphql.context import Info
from api.graphql.cost import priced
from api.graphql.types.accounts import OidcReturn, OidcStart, SignIn, User
from models.accounts import identities, sign_in
from models.base.errors import Forbidden
from models.base.settings import Settings
from models.database.tables.accounts import TokenScope

ONCE_IN_A_REQUEST = priced(takes_password=True)


def _settings(info: Info) -> Settings:
    if not info.context.db.settings.oidc_issuer:
        raise Forbidden("This server has no OIDC provider.")
    return info.context.db.settings


def _person(info: Info, given: OidcReturn) -> identities.Person:
    settings = _settings(info)
    from api import oidc

    return oidc.finish(settings, given.secret, given.state, given.code)


@strawberry.type
class Mutations:
    @field(
        description="The first step of `loginWithOidc` and `linkOidc`.", metadata=ONCE_IN_A_REQUEST
    )
    def start_oidc(self, info: Info) -> OidcStart:
        settings = _settings(info)
        from api import oidc

        url, secret = oidc.start(settings)
        return OidcStart(url=url, secret=secret)

    @field(description="Signs in as the provider's user.", metadata=ONCE_IN_A_REQUEST)
    def login_with_oidc(self, info: Info, input: OidcReturn) -> SignIn:
        context, person = info.context, _person(info, input)
        browser = request.user_agent.string
        secret, caller = identities.log_in(context.db, person, context.client, browser)
        context.switch_to(secret, caller)
        return SignIn(token=secret, user=User.of(caller.user))

    @field(description="Lets the provider's user into your account.", metadata=ONCE_IN_A_REQUEST)
    def link_oidc(self, info: Info, input: OidcReturn) -> bool:
        db, user = info.context.db, info.context.owner
        sign_in.confirm_if_passwordless(db, info.context.signed_in)
        identities.link(db, user.id, _person(info, input))
        return True

    @field(description="Undoes `linkOidc`, and ends your other sign-ins. You need a password.")
    def unlink_oidc(self, info: Info) -> bool:
        info.context.signed_in.require(TokenScope.ADMIN)
        identities.unlink(info.context.db, info.context.signed_in)
        return True
