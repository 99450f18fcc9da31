"""One queue for page look-ups, webhook posts and digests."""

import json
import struct

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

TIME = sa.DateTime(timezone=True)
INSERT = """INSERT INTO jobs
    (kind, subject_id, owner_id, key, details, priority, tries, created_at, due_at)"""


def upgrade() -> None:
    op.create_table(
        "jobs",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        *(sa.Column(name, sa.String(), nullable=False) for name in ("kind", "key", "details")),
        *(sa.Column(name, sa.BigInteger(), nullable=False) for name in ("subject_id", "owner_id")),
        *(sa.Column(name, sa.Integer(), nullable=False) for name in ("priority", "tries")),
        *(sa.Column(name, TIME, nullable=False) for name in ("created_at", "due_at")),
        sa.Column("lease_token", sa.BigInteger()),
    )
    op.create_index("ix_jobs_due", "jobs", ["kind", "due_at"])
    op.create_index("ix_jobs_turns", "jobs", ["kind", "owner_id", "priority", "due_at", "id"])
    op.create_index("ix_jobs_key", "jobs", ["key"])
    op.execute(
        f"""{INSERT} SELECT 'page_image', article_id,
            coalesce((SELECT min(user_id) FROM marks WHERE article_id = p.article_id), 0),
            host, '{{}}', 1, tries, due_at, due_at FROM page_lookups p"""
    )
    op.execute(
        f"""{INSERT} SELECT 'summary', id, user_id, 'summary ' || id, '{{}}', 0, leases,
            created_at, due_at FROM summaries WHERE due_at IS NOT NULL"""
    )
    run = op.get_bind().execute
    post = f"""{INSERT} SELECT 'webhook', w.id, user_id, 'webhook ' || w.id, :details, 1, tries,
        created_at, due_at FROM deliveries d JOIN webhooks w ON w.id = webhook_id
        WHERE d.id = :id"""
    waiting = "SELECT id, message_id, article_ids FROM deliveries ORDER BY id"
    for id_, message_id, packed in run(sa.text(waiting)).all():
        article_ids = struct.unpack(f"<{len(packed) // 8}q", packed)
        details = {"message_id": message_id, "article_ids": article_ids}
        run(sa.text(post), {"id": id_, "details": json.dumps(details)})
    op.execute(
        """INSERT INTO hosts (name, free_at, has_parked)
            SELECT 'webhook ' || id, free_at, false FROM webhooks"""
    )
    op.drop_table("page_lookups")
    op.drop_table("deliveries")
    op.drop_index("ix_summaries_due_at", "summaries")
    for table, column in (
        ("summaries", "due_at"),
        ("summaries", "leases"),
        ("webhooks", "free_at"),
    ):
        op.drop_column(table, column)
    for table, flag in (("summaries", "is_cut_off"), ("webhooks", "is_off")):
        op.add_column(
            table, sa.Column(flag, sa.Boolean(), nullable=False, server_default=sa.false())
        )
