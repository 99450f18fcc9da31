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
    _make_room_for_stories()


def _make_room_for_stories() -> None:
    op.add_column("articles", sa.Column("story_keys", sa.LargeBinary()))
    op.add_column("marks", sa.Column("story_id", sa.BigInteger()))
    in_story = sa.column("story_id").is_not(None)
    op.create_index(
        "ix_marks_story",
        "marks",
        ["user_id", "story_id", "read", "feed_id", "article_id"],
        sqlite_where=in_story,
        postgresql_where=in_story,
    )
    op.create_table(
        "story_keys",
        *(sa.Column(name, sa.BigInteger(), primary_key=True) for name in ("key", "source_id")),
        sa.Column("article_id", sa.BigInteger(), nullable=False),
        sa.Column("is_shared", sa.Boolean(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.add_column("global_settings", sa.Column("reindex_up_to", sa.BigInteger()))
    op.execute("UPDATE global_settings SET reindex_up_to = (SELECT max(id) FROM articles)")


def _owner(table: str, column: str, of: str, **options: bool) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, autoincrement=False, **options)  # type: ignore[arg-type]
