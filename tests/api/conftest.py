from contextlib import contextmanager

import pytest
from sqlalchemy import Engine, event


@pytest.fixture
def send(loom):
    """Posts a document, and returns the whole HTTP response."""

    def send(query, variables=None, *, token=None, headers=None, address="127.0.0.1", **options):
        bearer = {"Authorization": f"Bearer {token}"} if token else {}
        return loom.app.test_client(use_cookies=False).post(
            "/graphql",
            json={"query": query, "variables": variables},
            headers={**bearer, **(headers or {})},
            environ_base={"REMOTE_ADDR": address},
            **options,
        )

    return send


@pytest.fixture
def recording_sql():
    @contextmanager
    def recording():
        statements = []

        def note(_connection, _cursor, statement, *_):
            statements.append(statement)

        event.listen(Engine, "before_cursor_execute", note)
        try:
            yield statements
        finally:
            event.remove(Engine, "before_cursor_execute", note)

    return recording
