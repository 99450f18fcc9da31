"""Telling a database's outage from a bug."""

from sqlalchemy.exc import DBAPIError, InterfaceError, OperationalError, TimeoutError

# The database is down, full or busy. These pass; any other error is a bug.
OUTAGES = (OperationalError, InterfaceError, TimeoutError)


def cause_of(error: Exception) -> str:
    """The driver's own words on one line, without the statement."""
    return str(error.orig if isinstance(error, DBAPIError) else error).partition("\n")[0]
