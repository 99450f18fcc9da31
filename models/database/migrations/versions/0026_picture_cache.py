"""The cache of articles' pictures, and the dimensions of those that stars keep."""

import io

import sqlalchemy as sa
from alembic import op

revision = "0026"
down_revision = "0025"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    import imagesize  # not above, since every start loads every migration

    op.create_table(
        "cached_pictures",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_id", ID, sa.ForeignKey("users.id", ondelete="CASCADE"), nullable=False),
        sa.Column("url_key", sa.LargeBinary(), nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("is_awaited", sa.Boolean(), nullable=False),
        sa.Column("asked_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        *(sa.Column(name, sa.Integer()) for name in ("width", "height")),
        sa.Column("media_type", sa.String()),
        sa.Column("content", sa.LargeBinary()),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_cached_pictures_url", "cached_pictures", ["user_id", "url_key"], unique=True
    )
    for name in ("width", "height"):
        op.add_column("pictures", sa.Column(name, sa.Integer()))
    database = op.get_bind()
    content_of = sa.text("SELECT content FROM pictures WHERE name = :name")
    measure = sa.text("UPDATE pictures SET width = :width, height = :height WHERE name = :name")
    for name in database.scalars(sa.text("SELECT name FROM pictures")).all():
        width, height = imagesize.get(io.BytesIO(database.scalar(content_of, {"name": name})))
        if 0 < width < 2**20 and 0 < height < 2**20:
            database.execute(
                measure, {"name": name, "width": round(width), "height": round(height)}
            )
