import signal
from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from cli import signals
from cli.main import main
from models.base import telemetry
from tests.support.loom import TEST_SETTINGS


@pytest.fixture
def clock(clock):
    """Commands go by the system's clock."""
    clock.now = datetime.now(UTC)
    return clock


@pytest.fixture
def run_bare(tmp_path, monkeypatch):
    """Runs a command in this process, and checks its exit status."""
    monkeypatch.chdir(tmp_path)
    handlers = {number: signal.getsignal(number) for number in signals.STOP_SIGNALS}
    level = telemetry.log.level

    def run(*words, stdin=None, status=0, **env):
        settings = {f"FEEDLOOM_{name.upper()}": str(v) for name, v in TEST_SETTINGS.items()}
        result = CliRunner().invoke(main, words, stdin, settings | env, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    yield run
    telemetry.log.setLevel(level)
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture
def run(run_bare, database_url):
    return lambda *words, **options: run_bare(*words, **{"DATABASE_URL": database_url, **options})
