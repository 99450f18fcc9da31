"""The pace that a host has taught the workers by its refusals."""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.add_column("hosts", sa.Column("pause_seconds", sa.Float()))
    op.add_column("hosts", sa.Column("replies_since", sa.Integer()))
    op.add_column("hosts", sa.Column("refused_at", sa.DateTime(timezone=True)))
