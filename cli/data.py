"""Commands for the database as a whole, and for the schema."""

from contextlib import closing
from pathlib import Path

import click

from cli.group import main, open_database


@main.command()
def migrate() -> None:
    """Bring the database up to date.

    On an empty one, it makes the admin that FEEDLOOM_ADMIN_EMAIL names.
    """
    from models.accounts import first_admin

    db = open_database()
    click.echo("The database is up to date.")
    if db.settings.admin_email and (admin := first_admin.create(db)):
        click.echo(f"Made the admin {admin.user.email}.")
        if admin.generated_password:
            click.echo(f"Password, shown this once: {admin.generated_password}")


@main.command()
def prune() -> None:
    """Delete old articles now, as the worker does daily."""
    from models.workflows import dead_workers, pruning

    db = open_database()
    dead_workers.Lookout(db).release_the_dead()
    click.echo(f"Articles pruned: {pruning.prune(db):,}")


@main.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy a SQLite database, also while it is in use."""
    from models.base.settings import load_settings
    from models.database import Database

    # Not migrated first: the copy to take before an upgrade is one of the old format.
    Database(load_settings()).backend.back_up(file)
    click.echo(f"Copied the database to {file}.")


@main.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from api.graphql.schema import schema

    click.echo(schema.as_str().encode())


@main.command("copy-database")
@click.argument("url")
def copy_database(url: str) -> None:
    """Copy everything in DATABASE_URL to the empty database at URL, and check the copy.

    Either may be SQLite or PostgreSQL. Stop Feedloom first: what it writes later is not copied.
    """
    from pydantic import ValidationError
    from sqlalchemy.exc import DatabaseError

    from models.accounts import users
    from models.base.database_errors import cause_of
    from models.base.settings import Settings
    from models.database import Database
    from models.sources import health
    from models.workflows import copying

    try:
        target = Database(Settings(DATABASE_URL=url))
    except ValidationError:
        problem = "must start with postgresql:// or sqlite:///"
        raise click.BadParameter(problem, param_hint="URL") from None
    with closing(open_database()) as source, closing(target):
        if not users.count(source):
            problem = "The database in DATABASE_URL has no account. Is it the right one?"
            raise click.ClickException(problem)
        with source.read() as tx:
            if health.count_workers(tx):
                warning = "A worker is running. What it writes from now on is not copied."
                click.echo(warning, err=True)
        try:
            copying.copy(source, target, lambda name, rows: click.echo(f"{rows:>12,} {name}"))
        except DatabaseError as error:
            raise click.ClickException(f"Nothing was copied: {cause_of(error)}") from None
    click.echo("The copy is complete and checked. Set DATABASE_URL to it, and start Feedloom.")
