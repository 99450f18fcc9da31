from alembic import context

import models.features.listed  # noqa: F401  (they declare tables too)
from models.database.tables import is_declared, metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    include_name=is_declared,
    render_as_batch=True,
)
context.run_migrations()
