"""What it takes to see that a worker has died, and that it was the one that pruned."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("workers", sa.Column("session", sa.Integer()))
    op.add_column("global_settings", sa.Column("pruning_by", sa.BigInteger()))
