from dataclasses import dataclass, field

import strawberry

from api import credentials
from models.accounts.tokens import Caller
from models.accounts.users import User
from models.database import Database
from models.database.tables.accounts import TokenScope


@dataclass
class Context:
    """One request. Reading `owner` or `admin` guards a field beyond what `guards` does."""

    db: Database
    caller: Caller | None
    client: str
    site: str  # this server's address, as the request has it, with a closing slash
    cookie: str | None = None  # to set on the response; empty to remove it
    committed: list[str] = field(default_factory=list)  # the mutation's fields, by their aliases
    matching_seconds: float = 0  # spent on `Article.matches`

    def __post_init__(self) -> None:
        self.started_at = self.db.now()

    @property
    def signed_in(self) -> Caller:
        return credentials.signed_in(self.caller)

    @property
    def user(self) -> User:
        return self.signed_in.user

    @property
    def owner(self) -> User:
        """The user, for what takes full rights: tokens, secrets and the account."""
        return credentials.signed_in(self.caller, TokenScope.ADMIN).user

    @property
    def admin(self) -> User:
        self.signed_in.require_admin()
        return self.user

    @property
    def admins_db(self) -> Database:
        """The database, for a query across all users."""
        self.signed_in.require_admin()
        return self.db

    def switch_to(self, secret: str, caller: Caller | None) -> None:
        self.cookie, self.caller = secret, caller


Info = strawberry.Info[Context, None]
