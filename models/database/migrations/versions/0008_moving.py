"""Files that wait to be imported."""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    owner = sa.ForeignKey("users.id", name="fk_uploads_user_id", ondelete="CASCADE")
    op.create_table(
        "uploads",
        sa.Column("id", ID, primary_key=True),
        sa.Column("user_id", ID, owner, nullable=False, index=True),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("report", sa.String(), nullable=False),
        sa.Column("error", sa.String()),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sqlite_autoincrement=True,
    )
    upload = sa.ForeignKey("uploads.id", name="fk_upload_parts_upload_id", ondelete="CASCADE")
    op.create_table(
        "upload_parts",
        sa.Column("upload_id", ID, upload, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer(), primary_key=True),
        sa.Column("content", sa.LargeBinary(), nullable=False),
    )
