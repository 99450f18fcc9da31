from datetime import timedelta
from types import SimpleNamespace

import pytest

from tests.api.greader.protocol import App
from tests.support.loom import START
from tests.support.origin import item, rss


@pytest.fixture
def app(loom, reader):
    app = App(loom)
    assert app.log_in().status_code == 200
    return app


@pytest.fixture
def shelf(loom, reader, origin):
    """Newest first: Tide (read), Comet, Gale (starred), Orbit (read and starred)."""

    def feed(title, **days_old):
        items = [item(name, date=START - timedelta(days=n)) for name, n in days_old.items()]
        return origin.put(f"/{title}", rss(*items, title=title))

    sea = reader.add(feed("Sea", Tide=1, Gale=3), folders=["Nature", "Daily"])
    sky = reader.add(feed("Sky", Comet=2, Orbit=4), folders=["Nature"])
    loom.work()
    reader.mark(reader.ids("Tide", "Orbit"), read=True)
    reader.mark(reader.ids("Gale", "Orbit"), starred=True)
    return SimpleNamespace(sea=sea, sky=sky)
