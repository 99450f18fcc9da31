"""Watches every write of every test for a table that is written from outside its package."""

import sys
from functools import cache, wraps

from sqlalchemy import Engine, event
from sqlmodel.main import default_registry

from models.database.postgres import PostgresTransaction
from models.database.sqlite import SqliteTransaction
from models.feature import features

CORE = {  # by the module that declares a table
    "accounts": "models.accounts",
    "article": "models.articles",
    "job": "models.jobs",
    "library": "models.library",
    "repair": "models.workflows.backfill",
    "source": "models.sources",
    "system": "models.system",
    "upload": "models.workflows.archive",
}
# These go through the tables of all packages. Tests and benchmarks may set up what they need.
FREE = ("models.upgrades", "models.workflows.copying", "models.workflows.erasing")
PRODUCT = ("api.", "cli.", "fetcher.", "models.")
trespasses = []


@cache
def owners():
    features()  # they declare tables too
    mappers = default_registry.mappers
    declared = {mapper.local_table.name: mapper.class_.__module__ for mapper in mappers}
    return {
        table: CORE[module.split(".")[-1]]
        if module.startswith("models.database.")
        else module.removesuffix(".tables")
        for table, module in declared.items()
    }


def _check(table):
    frame = sys._getframe(2)
    while frame and (writer := frame.f_globals.get("__name__", "")).startswith(
        (
            "sqlalchemy.",
            "models.database.backend",
            "models.database.postgres",
            "models.database.sqlite",
            __name__,
        )
    ):
        frame = frame.f_back
    is_checked = writer.startswith(PRODUCT) and not writer.startswith(FREE)
    if is_checked and not writer.startswith(owners().get(table.name, "")):
        trespasses.append(f"{writer} writes {table.name}")


def _checking(method):
    @wraps(method)
    def checked(tx, table, *rest):
        _check(table)
        return method(tx, table, *rest)

    return checked


def install():
    @event.listens_for(Engine, "before_execute")
    def check_statement(_connection, statement, *_):
        if getattr(statement, "is_dml", False):
            _check(statement.table)

    for kind in (PostgresTransaction, SqliteTransaction):
        for name in ("insert_many", "update_many"):
            setattr(kind, name, _checking(getattr(kind, name)))
