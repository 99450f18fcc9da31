"""Views, tags and stories."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "views",
        sa.Column("id", ID, primary_key=True),
        _owner("views", "user_id", "users", nullable=False),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("name", "query", "add_tags")),
        *(sa.Column(name, sa.Boolean(), nullable=False) for name in ("mark_read", "star")),
        sa.Column("public_name", sa.String()),
        sa.UniqueConstraint("public_name", name="uq_views_public_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_views_user_id", "views", ["user_id"])
    op.add_column("webhooks", sa.Column("view_id", sa.BigInteger()))
    op.create_table(
        "tags",
        _owner("tags", "article_id", "articles", primary_key=True),
        _owner("tags", "user_id", "users", primary_key=True),
        sa.Column("key", sa.String(), primary_key=True),
        sa.Column("name", sa.String(), nullable=False),
    )
    op.create_index("ix_tags_user", "tags", ["user_id", "key", "article_id"])
    op.add_column(
        "users", sa.Column("fold_copies", sa.Boolean(), nullable=False, server_default=sa.false())
    )


def _owner(table: str, column: str, of: str, **options: bool) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, autoincrement=False, **options)  # type: ignore[arg-type]
