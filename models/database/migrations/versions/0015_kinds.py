"""Kinds of source and of change, the times of marks, and 1.0.0's repairs among the others."""

import struct
from collections.abc import Iterator
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0015"
down_revision = "0014"

TIME = sa.DateTime(timezone=True)
ARRIVED = 2**62  # was added to the ID of an article that had just arrived
ROWS_AT_ONCE = 2000
changes = sa.table(
    "changes", *map(sa.column, ("user_id", "position", "created_at", "kind", "entries"))
)


def upgrade() -> None:
    for table, default in (("sources", "FEED"), ("changes", "ARTICLE")):
        kind = sa.Column("kind", sa.String(32), nullable=False, server_default=default)
        op.add_column(table, kind)
    op.execute("UPDATE sources SET kind = 'RETIRED' WHERE url = ''")  # a repair finds the imports
    op.add_column(
        "sources",
        sa.Column("leads_to_secret", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    _give_changes_kinds()
    for table, name in (
        ("marks", "read_at"),
        ("marks", "starred_at"),
        ("dropped_stars", "read_at"),
    ):
        op.add_column(table, sa.Column(name, TIME))
    was_read = sa.column("read_at").is_not(None)
    op.create_index(
        "ix_marks_read_at",
        "marks",
        ["user_id", "read_at", "article_id"],
        sqlite_where=was_read,
        postgresql_where=was_read,
    )
    op.execute(
        f"INSERT INTO repairs SELECT 'doubled_feeds', {2**62} FROM global_settings"
        " WHERE has_duplicate_feeds UNION ALL"
        " SELECT 'first_index', reindex_up_to FROM global_settings WHERE reindex_up_to > 0"
    )
    for name in ("has_duplicate_feeds", "reindex_up_to"):
        op.execute(f"ALTER TABLE global_settings DROP COLUMN {name}")


def _give_changes_kinds() -> None:
    """Cut each run where its entries change kind. Every entry keeps its position."""
    connection, key = op.get_bind(), sa.tuple_(changes.c.user_id, changes.c.position)
    ordered = sa.select(changes).order_by(*key.clauses).limit(ROWS_AT_ONCE)
    last = (0, 0)
    while rows := connection.execute(ordered.where(key > last)).all():
        first, last = last, (rows[-1].user_id, rows[-1].position)
        connection.execute(sa.delete(changes).where(key > first, key <= last))
        connection.execute(sa.insert(changes), [run for row in rows for run in _runs(row)])


def _runs(row: Any) -> Iterator[dict[str, Any]]:
    def kind_of(entry: int) -> str:
        if entry > 0:
            return "ARRIVAL" if entry > ARRIVED else "ARTICLE"
        return "FEED" if entry else "VIEWS"

    entries = struct.unpack(f"<{len(row.entries) // 8}q", row.entries)
    position = row.position - len(entries)
    for kind, run in groupby(entries, kind_of):
        ids = [abs(entry) % ARRIVED or row.user_id for entry in run]
        position += len(ids)
        packed = struct.pack(f"<{len(ids)}q", *ids)
        yield row._asdict() | {"position": position, "kind": kind, "entries": packed}
