"""Which account a person at the OIDC provider gets into. `api.oidc` has proved who they are."""

from dataclasses import dataclass

from sqlalchemy import delete, insert, select, update

from models.accounts import sign_in, throttle, tokens, users
from models.accounts.tokens import Caller, SignIn
from models.accounts.users import User
from models.base.errors import Conflict, Forbidden
from models.database import Database, Transaction
from models.database.tables import identities
from models.database.tables import users as user_table
from models.system import events

identity, account = identities.c, user_table.c


@dataclass(frozen=True)
class Person:
    """Somebody at the provider. Only the subject identifies them, as an address can change."""

    subject: str
    email: str
    is_email_verified: bool


def log_in(db: Database, person: Person, client: str, user_agent: str) -> SignIn:
    with db.read() as tx:
        user = _holder(tx, person)
    if user is None:
        throttle.NEW_IDENTITIES.spend(db, client)
    with db.write(lock="users") as tx:
        if (user := _holder(tx, person)) is None:
            user = _account_for_newcomer(tx, person)
            _add(tx, user.id, person)
        events.record(tx, "user_login", user.id)
    return tokens.start_sign_in(db, user, user_agent)


def _account_for_newcomer(tx: Transaction, person: Person) -> User:
    """Find the account that a new identity may join by its address, or make one."""
    email = users.email_key(person.email)
    if not users.is_email(email):
        raise Forbidden("The sign-in provider must tell Feedloom your e-mail address.")
    # Lowering the case turns some other letters into ASCII ones, and so into another's address.
    is_verified = person.is_email_verified and (person.email.isascii() or person.email == email)
    user = tx.first_as(User, users.QUERY.where(account.email == email))
    if user is None:
        sign_in.check_room_for(tx, email)
        return users.add(tx, email, "", is_email_trusted=is_verified)
    # Whoever registered the address might not own it, and would still have the password.
    is_trusted = tx.value(select(account.is_email_trusted).where(account.id == user.id))
    if is_verified and is_trusted and not user.is_admin and not label_of(tx, user.id):
        return user
    raise Conflict(
        f"{email} has an account already. Sign in with its password, and connect it under Account."
        " If you cannot, ask an admin."
    )


def link(db: Database, user_id: int, person: Person) -> None:
    with db.write(lock="users") as tx:
        holder = _holder(tx, person)
        if holder and holder.id != user_id:
            raise Conflict("That sign-in belongs to another account here.")
        if holder is None:
            if label_of(tx, user_id):
                raise Conflict("Your account is connected already. Disconnect it first.")
            _add(tx, user_id, person)


def unlink(db: Database, caller: Caller) -> None:
    """Disconnect the user's identity, and end the other sign-ins, which it may have started."""
    user_id = caller.user.id
    with db.write(lock="users") as tx:
        if not users.has_password(tx, user_id):
            raise Conflict("This is your only way to sign in. Set a password first.")
        if tx.run(delete(identities).where(identity.user_id == user_id)).rowcount:
            # Or the identity's next sign-in would join the account again.
            tx.run(update(user_table).where(account.id == user_id).values(is_email_trusted=False))
            tokens.end_sign_ins(tx, user_id, but=caller.token_id)
            events.record(tx, "user_updated", user_id, f"user {user_id}: OIDC disconnected")


def label_of(tx: Transaction, user_id: int) -> str | None:
    """Return what to call the user's identity at the present provider, if they have one."""
    theirs = (identity.user_id == user_id, identity.issuer == tx.settings.oidc_issuer)
    label: str | None = tx.value(select(identity.label).where(*theirs))
    return label


def _holder(tx: Transaction, person: Person) -> User | None:
    is_theirs = (identity.issuer == tx.settings.oidc_issuer, identity.subject == person.subject)
    return tx.first_as(User, users.QUERY.join(identities).where(*is_theirs))


def _add(tx: Transaction, user_id: int, person: Person) -> None:
    label = users.email_key(person.email)[: users.MAX_EMAIL] or person.subject
    row = {"issuer": tx.settings.oidc_issuer, "subject": person.subject, "label": label}
    tx.run(insert(identities).values(**row, user_id=user_id))
    events.record(tx, "user_updated", user_id, f"user {user_id}: OIDC connected")
