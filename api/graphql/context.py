from dataclasses import dataclass

import strawberry

from models.accounts.tokens import Caller
from models.accounts.users import User
from models.base.errors import Forbidden, Unauthenticated
from models.database import Database


@dataclass
class Context:
    """One request. Reading `user` or `admin` is what guards a field."""

    db: Database
    caller: Caller | None
    client: str
    cookie: str | None = None  # to set on the response; empty to remove it

    def __post_init__(self) -> None:
        self.started_at = self.db.now()

    @property
    def signed_in(self) -> Caller:
        if self.caller is None:
            raise Unauthenticated(
                "Sign in, or send a valid token as `Authorization: Bearer TOKEN`."
            )
        return self.caller

    @property
    def user(self) -> User:
        return self.signed_in.user

    @property
    def admin(self) -> User:
        self._require_admin()
        return self.user

    @property
    def admins_db(self) -> Database:
        """The database, for a query across all users."""
        self._require_admin()
        return self.db

    def _require_admin(self) -> None:
        if not self.user.is_admin:
            raise Forbidden("Only admins can do this.")

    def switch_to(self, secret: str, caller: Caller | None) -> None:
        self.cookie, self.caller = secret, caller


Info = strawberry.Info[Context, None]
