from dataclasses import dataclass

from models.accounts import passwords, users
from models.base.errors import BadInput, Conflict, SetupError
from models.database import Database

DEFAULT_EMAIL = "admin@example.com"


@dataclass(frozen=True)
class FirstAdmin:
    user: users.User
    generated_password: str | None


def create(db: Database) -> FirstAdmin | None:
    """On a database without users, make the admin that the settings describe."""
    if users.count(db):
        return None
    given = db.settings.admin_password
    password = given.get_secret_value() if given else passwords.generate()
    email = db.settings.admin_email or DEFAULT_EMAIL
    try:
        user = users.create(db, email, password, is_admin=True, only_first=True)
    except Conflict:  # another process has just done it
        return None
    except BadInput as error:
        raise SetupError(f"FEEDLOOM_ADMIN_{error.field.upper()}: {error.problem}") from None
    return FirstAdmin(user, None if given else password)
