import pytest
from hypothesis import settings

from tests import network_guard

network_guard.install()

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def stays_on_this_machine():
    """Catches what a thread tried, where the guard's exception reached nobody."""
    yield
    refused = network_guard.refused[:]
    network_guard.refused.clear()
    assert not refused
