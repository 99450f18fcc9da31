"""Room in each page of `sources`, whose rows are rewritten twice for every fetch.

PostgreSQL logs only what differs when a row's new version fits beside the old one.
"""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE sources SET (fillfactor = 40)")
