"""Arrival times, missed articles, former sources, and one source for each URL."""

import hashlib
import re
import struct

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
TIME = sa.DateTime(timezone=True)
AT_ONCE = 500
TIMELINE = ("timeline_at", "article_id")
UNREAD, STARRED = sa.column("read") == sa.false(), sa.column("starred") == sa.true()
# Of indexes that seem equally good, SQLite takes the last that was made.
MARK_INDEXES = [
    ("ix_marks_arrival", ["user_id", "arrived_at", *TIMELINE], None),
    ("ix_marks_feed", ["feed_id", *TIMELINE], None),
    ("ix_marks_feed_unread", ["feed_id", *TIMELINE], UNREAD),
    ("ix_marks_user", ["user_id", *TIMELINE, "feed_id"], None),
    ("ix_marks_user_unread", ["user_id", *TIMELINE, "feed_id"], UNREAD),
    ("ix_marks_starred", ["user_id", *TIMELINE], STARRED),
]


def upgrade() -> None:
    _add_tables()
    _extend_settings()
    _extend_marks()
    _extend_feeds_and_sources()
    _extend_traits()


def _owner(table: str, column: str, of: str) -> sa.Column[int]:
    key = sa.ForeignKey(f"{of}.id", name=f"fk_{table}_{column}", ondelete="CASCADE")
    return sa.Column(column, ID, key, nullable=False, primary_key=True)


def _add_tables() -> None:
    op.create_table(
        "former_sources",
        _owner("former_sources", "feed_id", "feeds"),
        _owner("former_sources", "source_id", "sources"),
        sa.Column("last_article_id", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "missed_articles",
        _owner("missed_articles", "feed_id", "feeds"),
        sa.Column("article_id", sa.BigInteger(), primary_key=True),
    )
    op.create_table(
        "dropped_stars",
        _owner("dropped_stars", "article_id", "articles"),
        _owner("dropped_stars", "user_id", "users"),
        sa.Column("timeline_at", TIME, nullable=False),
        sa.Column("read", sa.Boolean(), nullable=False),
        sa.Column("arrived_at", TIME, nullable=False),
        sa.Column("feed_title", sa.String()),
        sa.Column("feed_url_key", sa.LargeBinary()),
        sa.Column("dropped_at", TIME, nullable=False),
    )
    op.create_table(
        "arrivals",
        sa.Column("id", ID, primary_key=True),
        sa.Column("started_at", TIME, nullable=False),
        sa.Column("arrived_at", TIME, nullable=False),
        sa.Column("committed_at", TIME),
    )
    for table, column in (
        ("former_sources", "source_id"),
        ("missed_articles", "article_id"),
        ("dropped_stars", "user_id"),
        ("arrivals", "arrived_at"),
    ):
        op.create_index(f"ix_{table}_{column}", table, [column])


def _extend_settings() -> None:
    op.add_column("global_settings", sa.Column("keep_unread_days", sa.Integer()))
    op.add_column("global_settings", sa.Column("has_duplicate_feeds", sa.Boolean()))
    op.execute(
        """UPDATE global_settings SET keep_unread_days = 180, has_duplicate_feeds = EXISTS (
            SELECT 1 FROM feeds JOIN sources ON sources.id = source_id
            GROUP BY user_id, url HAVING count(*) > 1)"""
    )
    with op.batch_alter_table("global_settings") as table:
        table.alter_column("keep_unread_days", nullable=False)
        table.alter_column("has_duplicate_feeds", nullable=False)


def _extend_marks() -> None:
    for name, _, _ in MARK_INDEXES[1:]:
        op.drop_index(name, "marks")
    op.add_column("marks", sa.Column("arrived_at", TIME))
    op.add_column("marks", sa.Column("feed_title", sa.String()))
    op.add_column("marks", sa.Column("feed_url_key", sa.LargeBinary()))
    op.execute(
        """UPDATE marks SET arrived_at = (
            SELECT CASE WHEN f.created_at > a.created_at THEN f.created_at ELSE a.created_at END
            FROM articles a LEFT JOIN feeds f ON f.id = marks.feed_id
            WHERE a.id = marks.article_id)"""
    )
    of_source = "FROM articles a JOIN sources s ON s.id = a.source_id WHERE a.id = marks.article_id"
    op.execute(
        f"""UPDATE marks SET feed_title = (SELECT s.title {of_source}),
            feed_url_key = (SELECT s.key {of_source}) WHERE feed_id IS NULL"""
    )
    with op.batch_alter_table("marks") as table:
        table.alter_column("arrived_at", nullable=False)
    for name, columns, only in MARK_INDEXES:
        op.create_index(name, "marks", columns, sqlite_where=only, postgresql_where=only)


def _extend_feeds_and_sources() -> None:
    """A source that has moved gives up its first URL's key, which its feeds remember instead."""
    op.add_column("feeds", sa.Column("keep_days", sa.Integer()))
    op.add_column("feeds", sa.Column("address_key", sa.LargeBinary()))
    op.add_column(
        "sources", sa.Column("reread", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.execute("UPDATE feeds SET address_key = (SELECT key FROM sources WHERE id = source_id)")
    run = op.get_bind().execute
    moved = [
        {"id": id_, "key": _sha256(f"moved {id_}"), "url_key": _sha256(url)}
        for id_, key, url in run(sa.text("SELECT id, key, url FROM sources WHERE url != ''")).all()
        if key != _sha256(url)
    ]
    if moved:
        run(sa.text("UPDATE sources SET key = :key WHERE id = :id"), moved)
        stars = """UPDATE marks SET feed_url_key = :url_key WHERE feed_id IS NULL
            AND article_id IN (SELECT id FROM articles WHERE source_id = :id)"""
        run(sa.text(stars), moved)


def _extend_traits() -> None:
    """An article with audio gains separate hashes of its text and of its file's address."""
    run, last = op.get_bind().execute, 0
    episodes = sa.text(
        f"""SELECT id, traits, content, html, image_url, audio_url FROM articles
            WHERE id > :last AND audio_url IS NOT NULL ORDER BY id LIMIT {AT_ONCE}"""
    )
    while rows := run(episodes, {"last": last}).all():
        extended = []
        for last, traits, content, html, image_url, audio_url in rows:
            file = re.sub(r"(?i)^https?://|[?#].*", "", audio_url)
            more = struct.pack("<2q", _trait(content or html or image_url), _trait(file))
            extended.append({"id": last, "traits": bytes(traits) + more})
        run(sa.text("UPDATE articles SET traits = :traits WHERE id = :id"), extended)


def _sha256(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


def _trait(text: str | None) -> int:
    return int.from_bytes(_sha256(text)[:8], "big", signed=True) if text else 0
