from datetime import datetime
from enum import StrEnum

from sqlalchemy import Index
from sqlmodel import Field

from models.database.tables.columns import Declared, Numbered, added_flag, belongs_to, one_of


class Plan(StrEnum):
    FREE = "FREE"
    PRO = "PRO"


class TokenKind(StrEnum):
    SIGN_IN = "SIGN_IN"  # got with the password or by OIDC, and ended by a new password
    APP = "APP"  # a sign-in that all of a user's Google Reader apps share
    PROXY = "PROXY"  # stands for the requests that an authenticating proxy vouches for
    NAMED = "NAMED"  # lasts until it is revoked


class TokenScope(StrEnum):
    """Each allows all that those before it do."""

    READ = "READ"
    WRITE = "WRITE"
    ADMIN = "ADMIN"


class User(Numbered, table=True):
    """Whoever writes a user's feeds or marks locks this row first."""

    email: str = Field(unique=True)  # in lower case
    password_hash: str  # empty if the user has no password
    is_admin: bool
    plan: Plan = one_of(Plan)
    created_at: datetime
    fold_copies: bool = added_flag()
    is_deleted: bool = added_flag()  # and the row goes once all that it owns has
    # An admin or single sign-on gave the address, so an identity with that address may join.
    is_email_trusted: bool = added_flag()


class Token(Numbered, table=True):
    user_id: int = belongs_to("users", index=True)
    kind: TokenKind = one_of(TokenKind)
    name: str
    secret_hash: bytes = Field(unique=True)
    created_at: datetime
    last_used_at: datetime | None
    scope: TokenScope = one_of(TokenScope, default=TokenScope.ADMIN)
    expires_at: datetime | None
    fever_hash: bytes | None = Field(index=True)  # of the key that Fever apps derive from it


class Identity(Declared, table=True):
    """A person at an OIDC provider, who signs in to this account."""

    __table_args__ = (Index("ix_identities_user", "user_id", "issuer", unique=True),)

    issuer: str = Field(primary_key=True)
    subject: str = Field(primary_key=True)
    user_id: int = belongs_to("users")
    label: str  # only to show: their address there when they were connected


class PersistedQuery(Declared, table=True):
    """A GraphQL document that its user may send by hash."""

    user_id: int = belongs_to("users", primary_key=True, autoincrement=False)
    sha256: str = Field(primary_key=True)
    query: str
    created_at: datetime


class RateCounter(Declared, table=True):
    """Disposable: unlogged on PostgreSQL, and kept in a file of its own beside SQLite's."""

    subject: str = Field(primary_key=True)
    hits: int
    resets_at: datetime
