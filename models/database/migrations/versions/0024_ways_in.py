"""Fever's keys and item numbers, and identities at an OIDC provider."""

import sqlalchemy as sa
from alembic import op

revision = "0024"
down_revision = "0023"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _owner(name: str, table: str) -> sa.Column[int]:
    return sa.Column(name, ID, sa.ForeignKey(f"{table}.id", ondelete="CASCADE"), nullable=False)


def upgrade() -> None:
    op.add_column("tokens", sa.Column("fever_hash", sa.LargeBinary()))
    op.create_index("ix_tokens_fever_hash", "tokens", ["fever_hash"])
    op.create_table(
        "fever_items",
        sa.Column("id", ID, primary_key=True),
        _owner("user_id", "users"),
        _owner("feed_id", "feeds"),
        _owner("article_id", "articles"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_fever_items_article", "fever_items", ["article_id", "feed_id"], unique=True)
    op.create_index("ix_fever_items_feed", "fever_items", ["feed_id"])
    op.create_index("ix_fever_items_user", "fever_items", ["user_id", "id"])

    op.add_column(
        "users",
        sa.Column("is_email_trusted", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.create_table(
        "identities",
        sa.Column("issuer", sa.String(), primary_key=True),
        sa.Column("subject", sa.String(), primary_key=True),
        _owner("user_id", "users"),
        sa.Column("label", sa.String(), nullable=False),
    )
    op.create_index("ix_identities_user", "identities", ["user_id", "issuer"], unique=True)
