"""Webhooks' names and triggers, and a flag for those whose view was removed."""

import sqlalchemy as sa
from alembic import op

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    for column in (
        sa.Column("name", sa.String()),
        sa.Column("triggers", sa.String(), nullable=False, server_default="ARRIVED"),
        sa.Column("has_lost_view", sa.Boolean(), nullable=False, server_default=sa.false()),
    ):
        op.add_column("webhooks", column)
    op.execute(
        "UPDATE webhooks SET has_lost_view = TRUE, last_error = NULL"
        " WHERE last_error LIKE 'Its view was removed%'"
    )
