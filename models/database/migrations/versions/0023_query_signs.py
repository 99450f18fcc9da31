"""Stored views keep their meaning, though a word that starts with / or ~ now has another."""

from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.execute("INSERT INTO repairs SELECT 'query_signs', max(id) FROM views HAVING count(*) > 0")
