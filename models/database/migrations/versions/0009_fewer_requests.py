"""Subscriptions at WebSub hubs, the adaptive interval, and accounts that are deleted in steps."""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def upgrade() -> None:
    source = sa.ForeignKey("sources.id", name="fk_hub_subscriptions_source_id", ondelete="CASCADE")
    op.create_table(
        "hub_subscriptions",
        sa.Column("source_id", ID, source, primary_key=True, autoincrement=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("hub", sa.String(), nullable=False),
        sa.Column("topic", sa.String(), nullable=False),
        sa.Column("requests", sa.Integer(), nullable=False),
        sa.Column("renew_at", TIME, nullable=False, index=True),
        sa.Column("pushed_at", TIME),
        sa.Column("held_until", TIME, index=True),
        sa.UniqueConstraint("name", name="uq_hub_subscriptions_name"),
    )
    op.add_column("sources", sa.Column("rhythm_since", TIME))
    for table, flag in (("global_settings", "adaptive_interval"), ("users", "is_deleted")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
