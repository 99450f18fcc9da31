"""Full text, enclosures, categories, playback positions and kept pictures."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.add_column("articles", sa.Column("categories", sa.String()))
    op.add_column("articles", sa.Column("enclosures", sa.String()))
    op.add_column("marks", sa.Column("shown_at", sa.DateTime(timezone=True)))
    op.add_column("marks", sa.Column("played_seconds", sa.Integer()))
    for table, flag, default in (
        ("marks", "wants_full_text", sa.false()),
        ("feeds", "full_text", sa.false()),
        ("global_settings", "keep_starred_pages", sa.true()),
    ):
        op.add_column(table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=default))
    op.create_table(
        "full_texts",
        _owner("full_texts", "article_id", "articles"),
        sa.Column("status", sa.String(32), nullable=False),
        *(sa.Column(name, sa.String()) for name in ("error", "content", "html")),
    )
    op.create_table(
        "pictures",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("media_type", sa.String(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
    op.create_table(
        "kept_pictures",
        _owner("kept_pictures", "article_id", "articles"),
        _owner("kept_pictures", "user_id", "users"),
        sa.Column("url_key", sa.LargeBinary(), primary_key=True),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
    )
    for column in ("user_id", "name"):
        op.create_index(f"ix_kept_pictures_{column}", "kept_pictures", [column])
    # Stored articles gain their enclosures and categories at their feeds' next fetches.
    op.execute("UPDATE sources SET reread = true WHERE has_stored")


def _owner(table: str, column: str, of: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, primary_key=True, autoincrement=False)
