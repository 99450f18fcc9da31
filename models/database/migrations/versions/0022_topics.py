"""Digests with topics, their schedules, and what users want more or less of."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)


def _owner(name: str, table: str, nullable: bool = False) -> sa.Column[Any]:
    return sa.Column(name, ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=nullable)


def upgrade() -> None:
    for table, flag in (("marks", "is_news"), ("summaries", "uses_model")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
    op.execute("UPDATE summaries SET uses_model = TRUE")
    for name in ("since", "until"):
        op.add_column("summaries", sa.Column(name, TIME))
    op.add_column("summaries", sa.Column("left_out_count", sa.Integer()))
    op.add_column("summaries", sa.Column("topics", sa.String()))
    op.add_column("summaries", sa.Column("view_id", sa.BigInteger()))
    op.create_table(
        "summary_schedules",
        sa.Column("id", ID, primary_key=True),
        _owner("user_id", "users"),
        _owner("view_id", "views", nullable=True),
        *(
            sa.Column(name, sa.String(), nullable=False)
            for name in ("time", "time_zone", "weekdays")
        ),
        *(sa.Column(name, sa.String()) for name in ("instructions", "language")),
        sa.Column("next_at", TIME, nullable=False),
        sa.Column("covered_until", TIME),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "topic_preferences",
        sa.Column("id", ID, primary_key=True),
        _owner("user_id", "users"),
        sa.Column("wants_more", sa.Boolean(), nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("title", "text")),
        sa.Column("created_at", TIME, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_summary_schedules_next_at", "summary_schedules", ["next_at"])
    for table in ("summary_schedules", "topic_preferences"):
        op.create_index(f"ix_{table}_user_id", table, ["user_id"])
