from pathlib import Path

import click


@click.command()
def migrate() -> None:
    """Bring the database up to date.

    On an empty one, it makes the admin that FEEDLOOM_ADMIN_EMAIL names.
    """
    from models.accounts import first_admin
    from models.startup import open_database

    db = open_database()
    click.echo("The database is up to date.")
    if db.settings.admin_email and (admin := first_admin.create(db)):
        click.echo(f"Made the admin {admin.user.email}.")
        if admin.generated_password:
            click.echo(f"Password, shown this once: {admin.generated_password}")


@click.command()
def prune() -> None:
    """Delete old articles now, as the worker does daily."""
    from models.startup import open_database
    from models.workflows import dead_workers, pruning

    db = open_database()
    dead_workers.Lookout(db).release_the_dead()
    click.echo(f"Articles pruned: {pruning.prune(db):,}")


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
def backup(file: Path) -> None:
    """Copy a SQLite database, also while it is in use."""
    from models.base.settings import load_settings
    from models.database import Database

    # Not migrated first: the copy to take before an upgrade is one of the old format.
    Database(load_settings()).backend.back_up(file)
    click.echo(f"Copied the database to {file}.")


@click.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from api.graphql.schema import schema

    click.echo(schema.as_str().encode())


COMMANDS = [migrate, prune, backup, schema]
