"""Tokens' scopes and expiry, persisted queries, and the counters of /metrics."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    scope = sa.Column("scope", sa.String(32), nullable=False, server_default="ADMIN")
    op.add_column("tokens", scope)
    op.add_column("tokens", sa.Column("expires_at", sa.DateTime(timezone=True)))
    owner = sa.ForeignKey("users.id", name="fk_persisted_queries_user_id", ondelete="CASCADE")
    op.create_table(
        "persisted_queries",
        sa.Column("user_id", ID, owner, primary_key=True, autoincrement=False),
        sa.Column("sha256", sa.String(), primary_key=True),
        sa.Column("query", sa.String(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "tallies",
        sa.Column("series", sa.String(), primary_key=True),
        sa.Column("total", sa.BigInteger(), nullable=False),
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("ALTER TABLE tallies SET UNLOGGED")
