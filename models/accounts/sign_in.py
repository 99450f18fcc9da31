"""Signing in, and all else that takes a password. `client` is from `throttle.client_of`."""

from datetime import timedelta

from sqlalchemy import select, update

from models.accounts import passwords, throttle, tokens, users
from models.accounts.tokens import Caller, SignIn
from models.accounts.users import User
from models.base.errors import BadInput, Forbidden, NotFound, Unauthenticated
from models.database import Database, Transaction, from_row
from models.database.tables import users as user_table
from models.database.tables.accounts import TokenKind, TokenScope
from models.system import events, global_settings

RECENT = timedelta(minutes=10)  # for so long, a sign-in stands in for a password that is lacking


def register(db: Database, email: str, password: str, client: str, user_agent: str = "") -> SignIn:
    with db.read() as tx:
        if not global_settings.load(tx).allow_registration:
            raise Forbidden("Registration is closed. Ask an admin for an account.")
    throttle.REGISTRATIONS.spend(db, client)
    user = users.create(db, email, password, is_email_trusted=False)
    return tokens.start_sign_in(db, user, user_agent)


def log_in(db: Database, email: str, password: str, client: str, user_agent: str = "") -> SignIn:
    return tokens.start_sign_in(db, _authenticate(db, email, password, client), user_agent)


def log_in_app(db: Database, email: str, password: str, client: str) -> str:
    return tokens.for_apps(db, _authenticate(db, email, password, client).id, password)


def by_proxy(db: Database, email: str) -> Caller:
    """Sign in the user that a proxy names. A newcomer is added, if that is allowed."""
    email = users.email_key(email)
    theirs = users.QUERY.where(user_table.c.email == email)
    if (user := db.first_as(User, theirs)) is None:
        if not users.is_email(email):
            raise Forbidden("The sign-in proxy must name you by an e-mail address.")
        with db.write(lock="users") as tx:  # a page's first requests come together
            if (user := tx.first_as(User, theirs)) is None:
                check_room_for(tx, email)
                user = users.add(tx, email, "", is_email_trusted=True)
    token = tokens.only_one(db, user.id, TokenKind.PROXY, "Single sign-on", TokenScope.ADMIN)
    return Caller(user, token.id, is_by_proxy=True)


def check_room_for(tx: Transaction, email: str) -> None:
    """Refuse a newcomer from single sign-on, unless they may have an account."""
    is_open = tx.settings.sso_creates_accounts or global_settings.load(tx).allow_registration
    # The first admin is made only while there is no user.
    if not is_open or not tx.count(user_table, user_table.c.is_admin):
        raise Forbidden(f"{email} has no account here. Ask an admin for one.")


def _authenticate(db: Database, email: str, password: str, client: str) -> User:
    user = _user_with_password(db, email, password, client)
    if user is None:
        raise Unauthenticated("The e-mail address or the password is wrong.")
    with db.write() as tx:
        events.record(tx, "user_login", user.id)
    return user


def change_password(db: Database, caller: Caller, current: str, new: str, client: str) -> None:
    confirm_password(db, caller, current, client, field="current")
    set_password(db, caller.user, new, field="new", keep_token=caller.token_id)


def set_password(
    db: Database, user: User, password: str, field: str = "password", keep_token: int | None = None
) -> None:
    password_hash = passwords.hash_new(password, field)
    with db.write() as tx:
        theirs = update(user_table).where(user_table.c.id == user.id)
        tx.run(theirs.values(password_hash=password_hash))
        tokens.end_sign_ins(tx, user.id, but=keep_token)
        events.record(tx, "password_changed", user.id)


def set_users_password(db: Database, admin: Caller, user_id: int, password: str) -> None:
    if not (user := users.with_id(db, user_id)):
        raise NotFound("There is no user with this id.")
    set_password(db, user, password, keep_token=admin.token_id)
    with db.write() as tx:
        events.record(tx, "user_updated", admin.user.id, f"user {user_id}: password")


def confirm_password(
    db: Database, caller: Caller, password: str, client: str, field: str = "password"
) -> None:
    """Make sure that the account's owner is present. A proxy's word needs no password."""
    if (caller.is_by_proxy and not password) or confirm_if_passwordless(db, caller):
        return
    if _user_with_password(db, caller.user.email, password, client) is None:
        raise BadInput(field, "is not your password.")


def confirm_if_passwordless(db: Database, caller: Caller) -> bool:
    """Tell whether the user has no password. If so, refuse unless they have just signed in."""
    with db.read() as tx:
        if users.has_password(tx, caller.user.id):
            return False
        if caller.is_by_proxy or tokens.is_sign_in_since(tx, caller.token_id, tx.now - RECENT):
            return True
    raise Forbidden("You have no password, so sign in again, and then do this within 10 minutes.")


def _user_with_password(db: Database, email: str, password: str, client: str) -> User | None:
    """Find the user, or None. A guess counts until it proves right, so parallel guesses count."""
    if not password:  # a slip, and nobody's password
        return None
    email = users.email_key(email)
    limits = [
        (throttle.GUESSES_AT_ACCOUNT_BY_CLIENT, f"{client} {email}"),
        (throttle.GUESSES_BY_CLIENT, client),
        (throttle.GUESSES_AT_ACCOUNT, email),
    ]
    for limit, who in limits:
        limit.spend(db, who)
    query = select(user_table.c.password_hash, *users.COLUMNS).where(user_table.c.email == email)
    found = db.rows(query)
    if not passwords.matches(password, found[0].password_hash if found else None):
        return None
    for limit, who in limits:
        limit.refund(db, who)
    return from_row(User, found[0])
