"""Newsletters: their addresses, the mailbox, and what messages bring along."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def _owner(name: str, **options: Any) -> sa.Column[int]:
    owner = sa.ForeignKey(f"{name}s.id", ondelete="CASCADE")
    return sa.Column(f"{name}_id", ID, owner, nullable=False, **options)


def upgrade() -> None:
    op.create_table(
        "mail_addresses",
        sa.Column("tag", sa.String(), primary_key=True),
        sa.Column("key", sa.String(), nullable=False),
        _owner("user"),
        sa.Column("source_key", sa.LargeBinary(), nullable=False, unique=True),
    )
    op.create_table(
        "mailboxes",
        sa.Column("id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("numbering", sa.String(), nullable=False),
        sa.Column("last_uid", sa.BigInteger(), nullable=False),
        sa.Column("error", sa.String()),
    )
    op.create_table(
        "waiting_messages",
        sa.Column("numbering", sa.String(), primary_key=True),
        sa.Column("uid", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("tag", sa.String(), primary_key=True),
        sa.Column("size", sa.BigInteger(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "mail_receipts",
        sa.Column("tag", sa.String(), primary_key=True),
        sa.Column("identity", sa.BigInteger(), primary_key=True, autoincrement=False),
        _owner("user"),
        sa.Column("is_whole", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
    )
    op.create_table(
        "unsubscribe_links",
        _owner("article", primary_key=True),
        _owner("user", primary_key=True),
        sa.Column("url", sa.String(), nullable=False),
    )
    op.create_table(
        "mail_pictures",
        _owner("article", primary_key=True),
        _owner("user", primary_key=True),
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("media_type", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    for table, *columns in (
        ("mail_addresses", "user_id"),
        ("waiting_messages", "tag"),
        ("mail_receipts", "user_id", "created_at"),
        ("unsubscribe_links", "user_id"),
        ("mail_pictures", "user_id", "size"),
    ):
        op.create_index("_".join(["ix", table, *columns]), table, columns)
