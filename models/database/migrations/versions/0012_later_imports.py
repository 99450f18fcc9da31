"""What an import may still do to a feed that is already followed."""

import sqlalchemy as sa
from alembic import op

revision = "0012"
down_revision = "0011"


def upgrade() -> None:
    op.add_column("feeds", sa.Column("turned_off", sa.String()))
    op.add_column("feeds", sa.Column("read_before", sa.DateTime(timezone=True)))
