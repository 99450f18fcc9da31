import sys
from contextlib import closing

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import inspect, text

from models.base.errors import SetupError
from models.base.settings import Settings
from models.database import Database, migration
from models.database.tables import is_declared, metadata, users
from tests.support.processes import Commands


def test_migrations_build_the_declared_tables(loom):
    options = {"include_name": is_declared, "compare_server_default": True}
    with loom.db.backend.reading() as connection:
        assert (
            compare_metadata(MigrationContext.configure(connection, opts=options), metadata) == []
        )


def test_the_format_is_the_last_migration():
    assert ScriptDirectory.from_config(migration.alembic_config()).get_heads() == [migration.FORMAT]


@pytest.mark.parametrize("kind", ["sqlite"])
def test_migrations_keep_sqlite_from_reusing_ids(loom):
    declared = {name for name, t in metadata.tables.items() if t.kwargs.get("sqlite_autoincrement")}
    with loom.db.read() as tx:
        built = tx.column(text("SELECT name FROM sqlite_master WHERE sql LIKE '%AUTOINCREMENT%'"))
    assert set(built) == declared >= {"users", "tokens", "sources", "feeds", "articles"}


# Loads everything before it forks, so that the two really meet.
RACERS = """
import multiprocessing, sys
import alembic.command, models.startup
import models.accounts.first_admin, models.database.postgres
from cli.main import main
forking = multiprocessing.get_context("fork")
racers = [forking.Process(target=main, args=[["migrate"]]) for _ in range(2)]
for step in ("start", "join"):
    for racer in racers:
        getattr(racer, step)()
sys.exit(any(racer.exitcode for racer in racers))
"""


def test_two_processes_can_migrate_at_once(empty_database_url, tmp_path):
    with closing(Commands(tmp_path, empty_database_url)) as commands:
        race = commands.start(
            "-c", RACERS, program=[sys.executable], FEEDLOOM_ADMIN_EMAIL="a@example.com"
        )
        status, output = race.wait(120), race.log.read_text()
    assert status == 0, output
    assert (output.count("up to date"), output.count("Made the admin")) == (2, 1)
    with closing(Database(Settings(DATABASE_URL=empty_database_url))) as db, db.read() as tx:
        assert tx.count(users) == 1


def test_failed_migration_leaves_nothing_behind(empty_database_url, monkeypatch):
    upgrade = command.upgrade

    def upgrade_and_fail(*arguments):
        upgrade(*arguments)
        raise KeyboardInterrupt

    with closing(Database(Settings(DATABASE_URL=empty_database_url))) as db:
        monkeypatch.setattr(command, "upgrade", upgrade_and_fail)
        with pytest.raises(KeyboardInterrupt):
            migration.migrate(db)
        with db.backend.reading() as connection:
            assert inspect(connection).get_table_names() == []


def test_database_of_a_later_release_is_refused(loom):
    with loom.db.write() as tx:
        tx.run(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SetupError, match="later release"):
        migration.ensure_migrated(loom.db)
