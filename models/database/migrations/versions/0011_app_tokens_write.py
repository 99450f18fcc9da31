"""The token that reader apps share loses the rights over its account and the server."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("UPDATE tokens SET scope = 'WRITE' WHERE kind = 'APP'")
