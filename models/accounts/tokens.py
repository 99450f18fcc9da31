"""Issuing and checking bearer tokens. Only hashes are stored; 256 random bits allow fast ones."""

import hashlib
import secrets
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import delete, func, insert, select, update

from models.accounts import browsers, passwords
from models.accounts.users import COLUMNS as USER_COLUMNS
from models.accounts.users import User
from models.base import inputs, mail, urls
from models.base.database_errors import OUTAGES
from models.base.errors import BadInput, Conflict, Forbidden, NotFound
from models.database import Condition, Database, Transaction, from_row
from models.database.tables import tokens, users
from models.database.tables.accounts import Token as Token
from models.database.tables.accounts import TokenKind, TokenScope

PREFIX = "fl_"
MAX_OF_A_KIND = 100
SCOPES = list(TokenScope)
USE_PRECISION = timedelta(minutes=5)  # or every read would be a write
LONGEST_UNUSED = timedelta(days=90)  # of a sign-in
LAST_USE = func.coalesce(tokens.c.last_used_at, tokens.c.created_at)


@dataclass(frozen=True)
class Caller:
    user: User
    token_id: int
    scope: TokenScope = TokenScope.ADMIN
    is_by_proxy: bool = False
    is_by_cookie: bool = False

    @property
    def sees_passwords(self) -> bool:
        return self.scope is not TokenScope.READ

    def shown_url(self, url: str) -> str:
        """Return a feed's address as this caller may see it."""
        return url if self.sees_passwords else urls.masked(url)

    def shown_body(self, guid: str, body: str) -> str:
        """Return an article's HTML or text likewise. A newsletter's links act for its reader."""
        return body if self.sees_passwords else mail.without_links(guid, body)

    def require(self, scope: TokenScope) -> None:
        if SCOPES.index(self.scope) < SCOPES.index(scope):
            raise Forbidden(f"This needs a token of the scope {scope}; yours is {self.scope}.")

    def require_admin(self) -> None:
        if not self.user.is_admin:
            raise Forbidden("Only admins can do this.")
        self.require(TokenScope.ADMIN)


SignIn = tuple[str, Caller]  # the new token's secret, and who now holds it


def _hash(secret: str) -> bytes:
    return hashlib.sha256(secret.encode(errors="replace")).digest()


def is_in_force(tx: Transaction) -> Condition:
    is_abandoned = (tokens.c.kind == TokenKind.SIGN_IN) & (tx.now - LONGEST_UNUSED >= LAST_USE)
    return (tokens.c.expires_at.is_(None) | (tokens.c.expires_at > tx.now)) & ~is_abandoned


def is_sign_in_since(tx: Transaction, token_id: int, time: datetime) -> bool:
    is_recent = (tokens.c.kind == TokenKind.SIGN_IN) & (tokens.c.created_at >= time)
    return bool(tx.count(tokens, tokens.c.id == token_id, is_recent))


def _issue(
    tx: Transaction, user_id: int, kind: TokenKind, name: str, **limits: object
) -> tuple[str, Token]:
    secret = PREFIX + secrets.token_hex(32)
    new = insert(tokens).values(
        user_id=user_id, kind=kind, name=name, secret_hash=_hash(secret), created_at=tx.now
    )
    return secret, tx.all_as(Token, new.values(**limits).returning(tokens))[0]


def create(
    db: Database,
    user_id: int,
    name: str,
    scope: TokenScope = TokenScope.ADMIN,
    expires_at: datetime | None = None,
) -> tuple[str, Token]:
    name = inputs.name("name", name)
    if expires_at is not None and expires_at <= db.now():
        raise BadInput("expiresAt", "must be in the future.")
    with db.write() as tx:
        named = (tokens.c.user_id == user_id, tokens.c.kind == TokenKind.NAMED)
        tx.run(delete(tokens).where(*named, ~is_in_force(tx)))
        if tx.count(tokens, *named) >= MAX_OF_A_KIND:
            raise Conflict(f"An account can have {MAX_OF_A_KIND} tokens. Revoke one first.")
        secret, token = _issue(
            tx, user_id, TokenKind.NAMED, name, scope=scope, expires_at=expires_at
        )
        # Fever apps send this digest of what was typed into them. It is a secret too, so is hashed.
        email = tx.value(select(users.c.email).where(users.c.id == user_id))
        key = hashlib.md5(f"{email}:{secret}".encode(), usedforsecurity=False).hexdigest()
        tx.run(update(tokens).where(tokens.c.id == token.id).values(fever_hash=_hash(key)))
    return secret, token


def start_sign_in(db: Database, user: User, user_agent: str = "") -> SignIn:
    """Start a sign-in and return it with its secret. Past the limit, the longest unused ends."""
    is_sign_in = tokens.c.kind == TokenKind.SIGN_IN
    theirs = select(tokens.c.id).where(tokens.c.user_id == user.id, is_sign_in)
    idle = theirs.order_by(LAST_USE.desc()).offset(MAX_OF_A_KIND - 1)
    with db.write() as tx:
        tx.run(delete(tokens).where(tokens.c.id.in_(idle)))
        secret, token = _issue(tx, user.id, TokenKind.SIGN_IN, browsers.name_of(user_agent))
    return secret, Caller(user, token.id)


def only_one(db: Database, user_id: int, kind: TokenKind, name: str, scope: TokenScope) -> Token:
    """Find or make the user's only token of a kind. Nobody gets its first secret."""
    theirs = select(tokens).where(tokens.c.user_id == user_id, tokens.c.kind == kind)
    if found := db.first_as(Token, theirs):
        return found
    with db.write_for(user_id) as tx:
        return tx.first_as(Token, theirs) or _issue(tx, user_id, kind, name, scope=scope)[1]


def for_apps(db: Database, user_id: int, password: str) -> str:
    """Return the reader apps' secret: the same at each sign-in, since apps never sign out.

    It is derived from the password and the token's own row, so it is not stored, and it does not
    come back once revoked.
    """
    token = only_one(db, user_id, TokenKind.APP, "Reader apps", TokenScope.WRITE)
    salt = _hash(f"{token.id} {token.created_at.timestamp()}")
    secret = PREFIX + passwords.stretch(password, salt).hex()
    with db.write() as tx:
        tx.run(update(tokens).where(tokens.c.id == token.id).values(secret_hash=_hash(secret)))
    return secret


def end_sign_ins(tx: Transaction, user_id: int, but: int | None) -> None:
    theirs = (tokens.c.user_id == user_id, tokens.c.kind != TokenKind.NAMED)
    tx.run(delete(tokens).where(*theirs, tokens.c.id != but))


def revoke(db: Database, user_id: int, token_id: int) -> None:
    with db.write() as tx:
        theirs = delete(tokens).where(tokens.c.id == token_id, tokens.c.user_id == user_id)
        if not tx.run(theirs).rowcount:
            raise NotFound("You have no token with this id.")


def authenticate(db: Database, secret: str) -> Caller | None:
    return _holder(db, tokens.c.secret_hash == _hash(secret))


def authenticate_fever(db: Database, key: str) -> Caller | None:
    return _holder(db, tokens.c.fever_hash == _hash(key.lower()))


def _holder(db: Database, is_the_token: Condition) -> Caller | None:
    query = select(tokens.c.id.label("token_id"), *tokens.c["last_used_at", "scope"], *USER_COLUMNS)
    query = query.join_from(tokens, users).where(is_the_token)
    with db.read() as tx:
        found = tx.rows(query.where(is_in_force(tx), ~users.c.is_deleted))
    if not found:
        return None
    token_id, last_used_at = found[0].token_id, found[0].last_used_at
    if last_used_at is None or db.now() - last_used_at > USE_PRECISION:
        with suppress(*OUTAGES), db.write() as tx:  # reading goes on when the disk is full
            tx.run(update(tokens).where(tokens.c.id == token_id).values(last_used_at=tx.now))
    return Caller(from_row(User, found[0]), token_id, found[0].scope)


def of_user(db: Database, user_id: int) -> list[Token]:
    with db.read() as tx:
        theirs = select(tokens).where(tokens.c.user_id == user_id, is_in_force(tx))
        return tx.all_as(Token, theirs.order_by(tokens.c.id))
