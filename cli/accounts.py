import sys
from datetime import timedelta

import click

from cli.group import main, open_database

password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    if not sys.stdin.isatty():
        raise click.UsageError("There is no terminal to ask on. Use --password-stdin.")
    return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))


@main.group()
def user() -> None:
    """Add accounts and set their passwords."""


@user.command()
@click.argument("email")
@click.option("--admin", is_flag=True, help="Make the user an admin.")
@password_stdin
def add(email: str, admin: bool, password_stdin: bool) -> None:
    """Add an account."""
    from models.accounts import users

    added = users.create(open_database(), email, _password(password_stdin), is_admin=admin)
    click.echo(f"Added {added.email}{' as an admin' if admin else ''}.")


@user.command()
@click.argument("email")
@password_stdin
def password(email: str, password_stdin: bool) -> None:
    """Set a new password, and end the user's sign-ins."""
    from models.accounts import sign_in, users

    db = open_database()
    owner = users.with_email(db, email)
    sign_in.set_password(db, owner, _password(password_stdin))
    click.echo(f"Changed the password of {owner.email}.")


@main.command()
@click.argument("email")
@click.option("--name", default="Command line", help="What the token is listed as.")
@click.option(
    "--scope",
    type=click.Choice(["READ", "WRITE", "ADMIN"], case_sensitive=False),
    default="ADMIN",
    help="read changes nothing; write only feeds and marks; admin, the default, has no limit.",
)
@click.option("--days", type=click.IntRange(1, 36_500), help="Until it expires. Default: never.")
def token(email: str, name: str, scope: str, days: int | None) -> None:
    """Print a new API token."""
    from models.accounts import tokens, users
    from models.database.tables.accounts import TokenScope

    db = open_database()
    owner = users.with_email(db, email)
    expires_at = db.now() + timedelta(days=days) if days else None
    click.echo(tokens.create(db, owner.id, name, TokenScope(scope), expires_at)[0])
