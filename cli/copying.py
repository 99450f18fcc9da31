import click


@click.command("copy-database")
@click.argument("url")
def copy_database(url: str) -> None:
    """Copy everything in DATABASE_URL to the empty database at URL, and check the copy.

    Either may be SQLite or PostgreSQL. Stop Feedloom first: what it writes later is not copied.
    """
    from contextlib import closing

    from pydantic import ValidationError
    from sqlalchemy.exc import DatabaseError

    from models.accounts import users
    from models.base.database_errors import cause_of
    from models.base.settings import Settings
    from models.database import Database
    from models.sources import health
    from models.startup import open_database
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


COMMANDS = [copy_database]
