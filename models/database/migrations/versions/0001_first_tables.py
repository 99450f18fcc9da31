"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
SORT_KEY = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

ONLY_ON = {
    "sqlite": [
        # The words arrive folded and separated, and the articles table has the text.
        "CREATE VIRTUAL TABLE article_search"
        " USING fts5(words, content = '', columnsize = 0, tokenize = 'ascii')",
    ],
    "postgresql": [
        "CREATE TABLE article_search (article_id bigint PRIMARY KEY, words tsvector NOT NULL)",
        "CREATE INDEX ix_article_search_words ON article_search USING gin (words)",
        "ALTER TABLE rate_counters SET UNLOGGED",
        # lz4 is many times quicker than the default, where the server was built with it.
        """DO $$ BEGIN
            EXECUTE 'ALTER TABLE articles ALTER description SET COMPRESSION lz4,
                ALTER content SET COMPRESSION lz4, ALTER html SET COMPRESSION lz4';
            EXECUTE 'ALTER TABLE article_search ALTER words SET COMPRESSION lz4';
        EXCEPTION WHEN feature_not_supported OR syntax_error THEN NULL;
        END $$""",
    ],
}


def upgrade() -> None:
    create_tables()
    for statement in ONLY_ON[op.get_bind().dialect.name]:
        op.execute(statement)
    op.execute(
        "INSERT INTO global_settings"
        " (id, fetch_interval_minutes, prune_days, keep_per_feed, broken_retry_hours,"
        " allow_registration) VALUES (1, 30, 30, 10, 24, false)"
    )


def create_tables() -> None:
    op.create_table(
        "blocked_domains",
        sa.Column("domain", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("notes", sa.String(), nullable=True),
        sa.Column("created_by", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("domain", name="pk_blocked_domains"),
    )
    op.create_table(
        "events",
        sa.Column("id", ID, nullable=False),
        sa.Column("type", sa.String(), nullable=False),
        sa.Column("user_id", sa.BigInteger(), nullable=True),
        sa.Column("detail", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_events_type_id", "events", ["type", "id"])

    op.create_table(
        "global_settings",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("fetch_interval_minutes", sa.Integer(), nullable=False),
        sa.Column("prune_days", sa.Integer(), nullable=False),
        sa.Column("keep_per_feed", sa.Integer(), nullable=False),
        sa.Column("broken_retry_hours", sa.Integer(), nullable=False),
        sa.Column("allow_registration", sa.Boolean(), nullable=False),
        sa.Column("last_prune_at", TIME, nullable=True),
        sa.Column("pruning_until", TIME, nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_global_settings"),
    )
    op.create_table(
        "hosts",
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("free_at", TIME, nullable=False),
        sa.Column("holder", sa.BigInteger(), nullable=True),
        sa.Column("has_parked", sa.Boolean(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_hosts"),
    )
    op.create_index("ix_hosts_has_parked_free_at", "hosts", ["has_parked", "free_at"])

    op.create_table(
        "rate_counters",
        sa.Column("subject", sa.String(), nullable=False),
        sa.Column("hits", sa.Integer(), nullable=False),
        sa.Column("resets_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("subject", name="pk_rate_counters"),
    )
    op.create_table(
        "sources",
        sa.Column("id", ID, nullable=False),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=True),
        sa.Column("title_key", SORT_KEY, nullable=False),
        sa.Column("site_url", sa.String(), nullable=True),
        sa.Column("description", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("place", sa.String(32), nullable=False),
        sa.Column("turn", sa.Integer(), nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("lease_token", sa.BigInteger(), nullable=True),
        sa.Column("lease_expires_at", TIME, nullable=True),
        sa.Column("on_trial", sa.Boolean(), nullable=False),
        sa.Column("deaths", sa.Integer(), nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("error_code", sa.String(32), nullable=True),
        sa.Column("error_message", sa.String(), nullable=True),
        sa.Column("error_http_status", sa.Integer(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("strikes", sa.Integer(), nullable=False),
        sa.Column("refusals", sa.Integer(), nullable=False),
        sa.Column("last_fetched_at", TIME, nullable=True),
        sa.Column("last_success_at", TIME, nullable=True),
        sa.Column("asked_at", TIME, nullable=True),
        sa.Column("retry_at", TIME, nullable=True),
        sa.Column("not_before", TIME, nullable=True),
        sa.Column("jitter", sa.Float(), nullable=False),
        sa.Column("cache_seconds", sa.Integer(), nullable=False),
        sa.Column("ttl_seconds", sa.Integer(), nullable=False),
        sa.Column("chosen_minutes", sa.Integer(), nullable=True),
        sa.Column("follows_default", sa.Boolean(), nullable=False),
        sa.Column("interval_seconds", sa.Integer(), nullable=True),
        sa.Column("etag", sa.String(), nullable=True),
        sa.Column("last_modified", sa.String(), nullable=True),
        sa.Column("body_hash", sa.LargeBinary(), nullable=True),
        sa.Column("has_stored", sa.Boolean(), nullable=False),
        sa.Column("listing", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sources"),
        sa.UniqueConstraint("key", name="uq_sources_key"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sources_host_queue", "sources", ["host", "place", "turn", "due_at"])
    op.create_index("ix_sources_queue", "sources", ["place", "turn", "due_at"])

    op.create_table(
        "users",
        sa.Column("id", ID, nullable=False),
        sa.Column("email", sa.String(), nullable=False),
        sa.Column("password_hash", sa.String(), nullable=False),
        sa.Column("is_admin", sa.Boolean(), nullable=False),
        sa.Column("plan", sa.String(32), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_users"),
        sa.UniqueConstraint("email", name="uq_users_email"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "workers",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("seen_at", TIME, nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_workers"),
    )
    op.create_table(
        "articles",
        sa.Column("id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("ordinal", sa.Integer(), nullable=False),
        sa.Column("likeness", sa.BigInteger(), nullable=True),
        sa.Column("traits", sa.LargeBinary(), nullable=False),
        sa.Column("timeline_at", TIME, nullable=False),
        sa.Column("published_at", TIME, nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("guid", sa.String(), nullable=False),
        sa.Column("title", sa.String(), nullable=False),
        sa.Column("link", sa.String(), nullable=True),
        sa.Column("author", sa.String(), nullable=True),
        sa.Column("image_url", sa.String(), nullable=True),
        sa.Column("page_image_url", sa.String(), nullable=True),
        sa.Column("audio_url", sa.String(), nullable=True),
        sa.Column("comment_link", sa.String(), nullable=True),
        sa.Column("description", sa.String(), nullable=True),
        sa.Column("content", sa.String(), nullable=False),
        sa.Column("html", sa.String(), nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_articles_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_articles"),
        sa.UniqueConstraint(
            "source_id", "identity", "ordinal", name="uq_articles_source_id_identity_ordinal"
        ),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_articles_source_id_likeness", "articles", ["source_id", "likeness"])

    op.create_table(
        "feeds",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("title", sa.String(), nullable=True),
        sa.Column("title_key", SORT_KEY, nullable=True),
        sa.Column("interval_minutes", sa.Integer(), nullable=True),
        sa.Column("paused", sa.Boolean(), nullable=False),
        sa.Column("unread_count", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_feeds_source_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_feeds_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_feeds"),
        sa.UniqueConstraint("user_id", "source_id", name="uq_feeds_user_id_source_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_feeds_source_id", "feeds", ["source_id"])

    op.create_table(
        "sync_logs",
        sa.Column("id", ID, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("http_status", sa.Integer(), nullable=True),
        sa.Column("articles_added", sa.Integer(), nullable=False),
        sa.Column("articles_skipped", sa.Integer(), nullable=False),
        sa.Column("duration_ms", sa.Integer(), nullable=False),
        sa.Column("error_code", sa.String(32), nullable=True),
        sa.Column("error_message", sa.String(), nullable=True),
        sa.Column("created_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_sync_logs_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_sync_logs"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_sync_logs_created_at", "sync_logs", ["created_at"])
    op.create_index("ix_sync_logs_source_id_id", "sync_logs", ["source_id", "id"])

    op.create_table(
        "tokens",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("kind", sa.String(32), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("secret_hash", sa.LargeBinary(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("last_used_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_tokens_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tokens"),
        sa.UniqueConstraint("secret_hash", name="uq_tokens_secret_hash"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_tokens_user_id", "tokens", ["user_id"])

    op.create_table(
        "tombstones",
        sa.Column("id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("source_id", ID, nullable=False),
        sa.Column("identity", sa.BigInteger(), nullable=False),
        sa.Column("ordinal", sa.Integer(), nullable=False),
        sa.Column("likeness", sa.BigInteger(), nullable=True),
        sa.Column("traits", sa.LargeBinary(), nullable=False),
        sa.Column("unlisted_at", TIME, nullable=True),
        sa.ForeignKeyConstraint(
            ["source_id"], ["sources.id"], name="fk_tombstones_source_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tombstones"),
    )
    op.create_index("ix_tombstones_source_id_identity", "tombstones", ["source_id", "identity"])
    op.create_index("ix_tombstones_source_id_likeness", "tombstones", ["source_id", "likeness"])

    op.create_table(
        "feed_folders",
        sa.Column("feed_id", ID, nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.ForeignKeyConstraint(
            ["feed_id"], ["feeds.id"], name="fk_feed_folders_feed_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_feed_folders_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("feed_id", "name", name="pk_feed_folders"),
    )
    op.create_index("ix_feed_folders_user_id_name", "feed_folders", ["user_id", "name"])

    op.create_table(
        "marks",
        sa.Column("article_id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("feed_id", ID, nullable=True),
        sa.Column("timeline_at", TIME, nullable=False),
        sa.Column("read", sa.Boolean(), nullable=False),
        sa.Column("starred", sa.Boolean(), nullable=False),
        sa.ForeignKeyConstraint(
            ["article_id"], ["articles.id"], name="fk_marks_article_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["feed_id"], ["feeds.id"], name="fk_marks_feed_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_marks_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("article_id", "user_id", name="pk_marks"),
    )
    # From wide to narrow: of two indexes that look alike, SQLite takes the later.
    op.create_index("ix_marks_feed", "marks", ["feed_id", "timeline_at", "article_id"])
    op.create_index(
        "ix_marks_feed_unread",
        "marks",
        ["feed_id", "timeline_at", "article_id"],
        sqlite_where=sa.text("read = 0"),
        postgresql_where=sa.text("read = false"),
    )
    op.create_index("ix_marks_user", "marks", ["user_id", "timeline_at", "article_id", "feed_id"])
    op.create_index(
        "ix_marks_user_unread",
        "marks",
        ["user_id", "timeline_at", "article_id", "feed_id"],
        sqlite_where=sa.text("read = 0"),
        postgresql_where=sa.text("read = false"),
    )
    op.create_index(
        "ix_marks_starred",
        "marks",
        ["user_id", "timeline_at", "article_id"],
        sqlite_where=sa.text("starred = 1"),
        postgresql_where=sa.text("starred = true"),
    )

    op.create_table(
        "page_lookups",
        sa.Column("article_id", ID, nullable=False),
        sa.Column("host", sa.String(), nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["article_id"], ["articles.id"], name="fk_page_lookups_article_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("article_id", name="pk_page_lookups"),
    )
    op.create_index("ix_page_lookups_due_at", "page_lookups", ["due_at"])

    op.create_table(
        "summaries",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("status", sa.String(32), nullable=False),
        sa.Column("content", sa.String(), nullable=True),
        sa.Column("error", sa.String(), nullable=True),
        sa.Column("article_count", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("due_at", TIME, nullable=True),
        sa.Column("leases", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_summaries_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_summaries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_summaries_due_at", "summaries", ["due_at"])
    op.create_index("ix_summaries_user_id", "summaries", ["user_id"])

    op.create_table(
        "change_heads",
        sa.Column("user_id", sa.BigInteger(), autoincrement=False, nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", name="pk_change_heads"),
    )

    op.create_table(
        "changes",
        sa.Column("user_id", sa.BigInteger(), nullable=False),
        sa.Column("position", sa.BigInteger(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("entries", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("user_id", "position", name="pk_changes"),
    )

    op.create_table(
        "webhooks",
        sa.Column("id", ID, nullable=False),
        sa.Column("user_id", ID, nullable=False),
        sa.Column("url", sa.String(), nullable=False),
        sa.Column("secret", sa.String(), nullable=False),
        sa.Column("feed_ids", sa.LargeBinary(), nullable=True),
        sa.Column("free_at", TIME, nullable=False),
        sa.Column("last_delivered_at", TIME, nullable=True),
        sa.Column("last_error", sa.String(), nullable=True),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name="fk_webhooks_user_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_webhooks"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_webhooks_user_id", "webhooks", ["user_id"])

    op.create_table(
        "deliveries",
        sa.Column("id", ID, nullable=False),
        sa.Column("webhook_id", ID, nullable=False),
        sa.Column("message_id", sa.String(), nullable=False),
        sa.Column("feed_id", sa.BigInteger(), nullable=False),
        sa.Column("article_ids", sa.LargeBinary(), nullable=False),
        sa.Column("tries", sa.Integer(), nullable=False),
        sa.Column("created_at", TIME, nullable=False),
        sa.Column("due_at", TIME, nullable=False),
        sa.ForeignKeyConstraint(
            ["webhook_id"], ["webhooks.id"], name="fk_deliveries_webhook_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_deliveries_webhook_id_due_at", "deliveries", ["webhook_id", "due_at"])
