"""The command group. Commands import what they need when they run, so that each starts quickly."""

import logging
from typing import TYPE_CHECKING, Any

import click

from models.base import runtime
from models.base.errors import SetupError, UserError
from models.base.version import VERSION

if TYPE_CHECKING:
    from models.database import Database


class _Group(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        runtime.collect_less_often()
        try:
            return super().invoke(ctx)
        except (UserError, SetupError) as error:
            raise click.ClickException(str(error)) from None
        except Exception as error:
            from sqlalchemy.exc import DatabaseError

            from models.base.database_errors import OUTAGES, cause_of

            # A file that is no database, or a role without rights, is the operator's to fix too.
            if isinstance(error, (*OUTAGES, DatabaseError)):
                message = f"The database in DATABASE_URL failed: {cause_of(error)}"
                raise click.ClickException(message) from None
            raise


@click.group(cls=_Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="Feedloom")
def main() -> None:
    """A self-hosted feed aggregator with a GraphQL API. Start with `feedloom serve`."""


def open_database(log_level: int = logging.INFO) -> "Database":
    """Load the models, which is most of a command's start, and open the database."""
    from models import startup

    return startup.open_database(log_level)
