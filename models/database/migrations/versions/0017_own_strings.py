"""Have each feed read in full once, which converts the fingerprints of the articles it lists."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.execute("UPDATE sources SET reread = true WHERE has_stored AND kind = 'FEED'")
