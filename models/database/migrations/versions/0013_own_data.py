"""Full text for each user, private feeds, views that name feeds by identity, and muted marks."""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
SORT_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
FLAGS = {
    "marks": ("is_muted", "is_history", "is_private"),
    "dropped_stars": ("wants_full_text", "is_private"),
    "feeds": ("is_private",),
}
REPAIRS = (
    "page_index",
    "private_feeds",
    "private_stars",
    "borrowed_pages",
    "histories",
    "views",
    "stories",
    "stars",
)


def upgrade() -> None:
    for table, names in FLAGS.items():
        for name in names:
            op.add_column(table, _flag(name))
    op.add_column("feeds", sa.Column("former_title", sa.String()))
    op.add_column("feeds", sa.Column("former_title_key", SORT_KEY))
    op.add_column("views", sa.Column("named_feeds", sa.String()))
    _give_each_user_their_full_text()
    op.create_table(
        "waiting_articles",
        _owner("waiting_articles", "article_id", "articles", primary_key=True),
        _owner("waiting_articles", "user_id", "users", primary_key=True),
        sa.Column("matched_views", sa.LargeBinary(), nullable=False),
        sa.Column("is_news", sa.Boolean(), nullable=False),
    )
    op.create_table(
        "repairs",
        sa.Column("name", sa.String(), primary_key=True),
        sa.Column("up_to", sa.BigInteger(), nullable=False),
    )
    is_postgres = op.get_bind().dialect.name == "postgresql"
    if is_postgres:
        op.add_column("article_search", sa.Column("tail", sa.Text()))
    for name in (*REPAIRS, *["tails"] * is_postgres):
        op.execute(
            f"INSERT INTO repairs SELECT '{name}', {2**62} WHERE EXISTS (SELECT 1 FROM users)"
        )


def _give_each_user_their_full_text() -> None:
    op.create_table(
        "page_texts",
        sa.Column("id", ID, primary_key=True),
        _owner("page_texts", "article_id", "articles", nullable=False, index=True),
        sa.Column("image_url", sa.String()),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("content", "html")),
        sqlite_autoincrement=True,
    )
    op.execute(
        "INSERT INTO page_texts (id, article_id, content, html)"
        " SELECT article_id, article_id, coalesce(content, ''), coalesce(html, '')"
        " FROM full_texts WHERE status = 'READY'"
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute("SELECT setval('page_texts_id_seq', max(id)) FROM page_texts")
    op.execute(
        "CREATE TABLE shared_texts AS SELECT article_id, status, error,"
        " CASE WHEN status != 'READY' THEN html END AS html FROM full_texts"
    )
    op.drop_table("full_texts")
    op.create_table(
        "full_texts",
        _owner("full_texts", "article_id", "articles", primary_key=True),
        _owner("full_texts", "user_id", "users", primary_key=True, index=True),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("error", sa.String()),
        sa.Column("star_html", sa.String()),
    )
    op.execute(
        "UPDATE dropped_stars SET wants_full_text = true"
        " WHERE article_id IN (SELECT article_id FROM shared_texts)"
    )
    for table, has_copy in (("marks", "starred"), ("dropped_stars", "true")):
        op.execute(
            "INSERT INTO full_texts (article_id, user_id, status, error, star_html)"
            " SELECT article_id, user_id, status, error,"
            f" CASE WHEN {has_copy} THEN html END"
            f" FROM shared_texts JOIN {table} USING (article_id) WHERE wants_full_text"
            " ON CONFLICT DO NOTHING"
        )
        op.add_column(table, sa.Column("page_id", sa.BigInteger()))
        op.execute(
            f"UPDATE {table} SET page_id = article_id"
            " WHERE wants_full_text AND article_id IN (SELECT id FROM page_texts)"
        )
    has_page = sa.column("page_id").is_not(None)
    op.create_index(
        "ix_marks_page", "marks", ["user_id"], sqlite_where=has_page, postgresql_where=has_page
    )
    op.drop_table("shared_texts")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())


def _owner(table: str, column: str, of: str, **options: bool) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, autoincrement=False, **options)  # type: ignore[arg-type]
