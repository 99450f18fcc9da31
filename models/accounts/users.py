import re
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import insert, select, update

from models.accounts import passwords
from models.base import inputs
from models.base.errors import BadInput, Conflict, NotFound
from models.base.paging import Keyset, Page, Window
from models.base.text.characters import storable
from models.database import Database, Transaction, columns_for
from models.database.tables import users
from models.database.tables.accounts import Plan
from models.system import events

EMAIL = re.compile(r"[^@\s]+@[^@\s]+")
MAX_EMAIL = 254


@dataclass(frozen=True)
class User:
    id: int
    email: str
    is_admin: bool
    plan: Plan
    created_at: datetime
    fold_copies: bool


COLUMNS = columns_for(User, users)
QUERY = select(*COLUMNS).where(~users.c.is_deleted)
BY_ID = Keyset[User]("users", (int,), lambda user: (user.id,))


def email_key(email: str) -> str:
    return storable(email).strip().lower()


def is_email(email: str) -> bool:
    return len(email) <= MAX_EMAIL and bool(EMAIL.fullmatch(email))


def create(
    db: Database,
    email: str,
    password: str,
    *,
    is_admin: bool = False,
    only_first: bool = False,
    is_email_trusted: bool = True,
) -> User:
    """Add a user. With `only_first`, a database that has a user already is a conflict."""
    email = email_key(email)
    if not is_email(email):
        raise BadInput("email", "must be an address such as name@example.com.")
    password_hash = passwords.hash_new(password)
    with db.write(lock="users") as tx:
        if tx.count(users, ~users.c.is_deleted if only_first else users.c.email == email):
            raise Conflict(f"email {email} has an account already.", field="email")
        return add(tx, email, password_hash, is_admin=is_admin, is_email_trusted=is_email_trusted)


def add(
    tx: Transaction,
    email: str,
    password_hash: str,
    *,
    is_email_trusted: bool,
    is_admin: bool = False,
) -> User:
    """Store a user whose address the caller has found free, under the lock "users"."""
    new = insert(users).values(email=email, password_hash=password_hash, created_at=tx.now)
    plan = Plan.PRO if is_admin else Plan.FREE
    new = new.values(is_admin=is_admin, plan=plan, is_email_trusted=is_email_trusted)
    [user] = tx.all_as(User, new.returning(*COLUMNS))
    events.record(tx, "user_registered", user.id)
    return user


def has_password(tx: Transaction, user_id: int) -> bool:
    return bool(tx.value(select(users.c.password_hash).where(users.c.id == user_id)))


def with_email(db: Database, email: str) -> User:
    if user := db.first_as(User, QUERY.where(users.c.email == email_key(email))):
        return user
    raise NotFound(f"No user has the address {email_key(email)}.")


def with_id(db: Database, user_id: int) -> User | None:
    return db.first_as(User, QUERY.where(users.c.id == user_id))


def page(db: Database, window: Window, search: str | None = None) -> Page[User]:
    query = QUERY
    if typed := inputs.line("search", search):
        query = query.where(users.c.email.contains(email_key(typed), autoescape=True))
    return db.page(User, query, BY_ID, window, users.c.id)


def count(db: Database) -> int:
    return db.count(QUERY)


def change(db: Database, by: User, user_id: int, plan: Plan | None, is_admin: bool | None) -> User:
    with db.write() as tx:
        user = _lock(tx, user_id, loses_admin=is_admin is False)
        plan = plan or user.plan
        is_admin = user.is_admin if is_admin is None else is_admin
        tx.run(update(users).where(users.c.id == user_id).values(plan=plan, is_admin=is_admin))
        events.record(tx, "user_updated", by.id, f"user {user_id}: {plan}, admin {is_admin}")
        return replace(user, is_admin=is_admin, plan=plan)


def set_folding(db: Database, user: User, fold_copies: bool) -> User:
    with db.write() as tx:
        tx.run(update(users).where(users.c.id == user.id).values(fold_copies=fold_copies))
    return replace(user, fold_copies=fold_copies)


def close(tx: Transaction, by: User, user_id: int) -> None:
    """Mark an account as deleted, which frees its address. `workflows.erasing` does the rest."""
    _lock(tx, user_id, loses_admin=True)
    tx.lock_rows(users, [user_id])
    nobody = {"email": f"deleted {user_id}", "password_hash": "", "is_admin": False}
    tx.run(update(users).where(users.c.id == user_id).values(**nobody, is_deleted=True))
    events.record(tx, "user_deleted", by.id, f"user {user_id}")


def _lock(tx: Transaction, user_id: int, *, loses_admin: bool) -> User:
    tx.lock_name("users")
    user = tx.first_as(User, QUERY.where(users.c.id == user_id))
    if user is None:
        raise NotFound("There is no user with this id.")
    if loses_admin and user.is_admin and tx.count(users, users.c.is_admin) == 1:
        raise Conflict("This is the last admin. Make another user an admin first.")
    return user
