"""A feed's content selector, and hiding it from the list of all that is unread."""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    op.add_column(
        "feeds",
        sa.Column("hide_from_unread", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("feeds", sa.Column("content_selector", sa.String()))
    op.add_column("full_texts", sa.Column("selector", sa.String()))
