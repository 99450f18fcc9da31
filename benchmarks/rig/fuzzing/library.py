"""A small library on each database, for the targets that ask the server. No worker runs on it."""

import atexit
import tempfile
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path

from tests.support import databases
from tests.support.loom import Client, Clock, Loom
from tests.support.origin import Origin, item, rss

TEXTS = ("spring tide and C++", "neap tide café 水車", "ASP.NET, mill race 12:30")


@cache
def libraries() -> list[tuple[Loom, Client]]:
    stack, made = ExitStack(), []
    atexit.register(stack.close)
    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
    for kind in ("sqlite", "postgres")[: 1 + bool(databases.POSTGRES)]:
        loom = Loom(stack.enter_context(databases.migrated(kind, folder)), Clock())
        reader = loom.user("reader@example.com")
        with closing(Origin()) as origin:
            feed = rss(*(item(text[:9], text=text) for text in TEXTS))
            reader.add(origin.put("/feed", feed), folders=["Sea"])
            loom.work()
        made.append((loom, reader))
    return made
