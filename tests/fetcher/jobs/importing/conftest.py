import io

import pytest

from fetcher.jobs.importing import cleaning, files, servers
from models.workflows.archive.writer import Writer
from tests.support.other_readers import LOGIN, PASSWORD, Miniflux


@pytest.fixture
def bring(loom):
    """Imports a file's bytes, or from the server at an address."""

    def bring(user, what, *, into=loom, login=LOGIN, password=PASSWORD, keeps_all=False):
        if isinstance(what, bytes):
            stream = files.records_in(io.BytesIO(what))
        else:
            stream = servers.records_at(into.db.settings, what, login, password)
        return Writer(into.db, user.id, keeps_all, lambda _: None).write(cleaning.cleaned(stream))

    return bring


@pytest.fixture
def miniflux(elsewhere):
    return Miniflux(elsewhere)
