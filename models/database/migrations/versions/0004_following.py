"""Headers, icons, discoveries, and when a source was last fetched in full."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    columns: list[sa.Column[Any]] = [
        sa.Column("full_fetch_at", TIME),
        sa.Column("asks_since_full_fetch", sa.Integer()),
        sa.Column("has_stuck_validators", sa.Boolean(), nullable=False, server_default=sa.false()),
        *(sa.Column(name, sa.String()) for name in ("headers", "image_url", "icon_name")),
        sa.Column("icon_sought_at", TIME),
    ]
    for column in columns:
        op.add_column("sources", column)
    op.execute("UPDATE sources SET full_fetch_at = last_success_at")
    op.create_table(
        "icons",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("content_hash", sa.LargeBinary(), nullable=False),
        sa.Column("media_type", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.Column("found_at", TIME, nullable=False),
        sa.UniqueConstraint("content_hash", name="uq_icons_content_hash"),
    )
    owner = sa.ForeignKey("users.id", name="fk_discoveries_user_id", ondelete="CASCADE")
    op.create_table(
        "discoveries",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_id", ID, owner, nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("result", sa.String(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_discoveries_user_id", "discoveries", ["user_id"])
