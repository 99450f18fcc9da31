"""The selectors of sources that are lists in pages or JSON replies."""

import sqlalchemy as sa
from alembic import op

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    op.add_column("sources", sa.Column("selectors", sa.String()))
    op.execute("DELETE FROM discoveries WHERE status = 'READY'")  # a day's, in an older form
