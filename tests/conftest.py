import gc
import os
from contextlib import ExitStack, closing

import pytest
from argon2 import PasswordHasher, profiles
from hypothesis import settings

from models.accounts import passwords
from tests.support import choosing, databases, mail, network_guard, ownership, statements
from tests.support.loom import Clock, Loom
from tests.support.origin import Origin
from tests.support.processes import Commands
from tests.support.programs import lacking
from tests.support.publishers import SPACING

network_guard.install()
ownership.install()
statements.compile_once()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

passwords.hasher = PasswordHasher.from_parameters(profiles.CHEAPEST)

for name in list(os.environ):
    if name.startswith("FEEDLOOM_") or name in ("DATABASE_URL", "PORT", "SENTRY_DSN", "DYNO"):
        del os.environ[name]

if choosing.FOLDER:
    choosing.watch()


def pytest_collection_modifyitems(items):
    if choosing.FOLDER and databases.POSTGRES:
        items[:] = choosing.still_to_run(items)
    # These mostly wait for a host's spacing. Left until last, they would leave the cores idle.
    items.sort(key=lambda item: "shipped" not in item.name)


def pytest_collection_finish():
    gc.freeze()  # or each full collection walks every module and test again
    gc.set_threshold(20_000)


def pytest_runtest_setup(item):
    kind = hasattr(item, "callspec") and item.callspec.params.get("kind")
    if kind == "postgres" and not databases.POSTGRES:
        lacking("PostgreSQL at TEST_POSTGRES_URL")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if choosing.FOLDER and not databases.POSTGRES:
        choosing.record(report)
    return report


def pytest_terminal_summary(terminalreporter):
    if not databases.POSTGRES:
        terminalreporter.write_line(
            "Only the SQLite half ran. Set TEST_POSTGRES_URL, or use .ci/run, for PostgreSQL too.",
            yellow=True,
        )


@pytest.fixture(autouse=True)
def stays_on_this_machine():
    """Catches what a thread tried, where the guard's exception reached nobody."""
    yield
    refused = network_guard.refused[:]
    network_guard.refused.clear()
    assert not refused


@pytest.fixture(autouse=True)
def tables_are_written_by_their_owners():
    yield
    found = set(ownership.trespasses)
    ownership.trespasses.clear()
    assert not found


@pytest.fixture(params=databases.KINDS)
def kind(request):
    """A test that gains nothing from both can narrow this with `parametrize("kind", ...)`."""
    return request.param


@pytest.fixture(scope="session")
def templates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("templates")
    with ExitStack() as stack:
        yield {k: stack.enter_context(databases.migrated(k, folder)) for k in databases.KINDS}


@pytest.fixture
def database_url(kind, templates, tmp_path):
    with databases.scratch(kind, tmp_path, templates[kind]) as url:
        yield url


@pytest.fixture
def empty_database_url(kind, tmp_path):
    with databases.scratch(kind, tmp_path) as url:
        yield url


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def loom(database_url, clock):
    loom = Loom(database_url, clock)
    yield loom
    loom.db.close()


@pytest.fixture
def admin(loom):
    return loom.user("admin@example.com", is_admin=True)


@pytest.fixture
def reader(loom):
    return loom.user("reader@example.com")


@pytest.fixture
def other(loom):
    return loom.user("other@example.com")


@pytest.fixture
def make_origin():
    with ExitStack() as stack:
        yield lambda *args, **options: stack.enter_context(closing(Origin(*args, **options)))


@pytest.fixture
def origin(make_origin):
    return make_origin()


@pytest.fixture
def elsewhere(make_origin):
    """An origin on another host."""
    return make_origin("127.0.0.2")


@pytest.fixture(scope="session")
def dovecot():
    with mail.dovecot() as server:
        yield server


@pytest.fixture
def imap_account(dovecot):
    with (account := mail.Mailbox(*dovecot)).client:
        yield account


@pytest.fixture
def mailbox(loom, imap_account):
    loom.configure(**imap_account.settings)
    return imap_account


@pytest.fixture
def commands(database_url, tmp_path):
    with closing(Commands(tmp_path, database_url)) as commands:
        yield commands


@pytest.fixture
def shipped(loom, commands):
    """Host spacing and page images are on, in this process and in those that it starts."""
    loom.configure(host_spacing_seconds=SPACING, og_images=True)
    commands.use_shipped_settings()


@pytest.fixture(params=["quick", "shipped"])
def either_settings(request):
    if request.param == "shipped":
        request.getfixturevalue("shipped")
