"""One product for a whole module, for tables of cases that change nothing."""

from contextlib import closing, contextmanager

from tests.support import databases
from tests.support.loom import Clock, Loom
from tests.support.origin import Origin


@contextmanager
def lasting_loom(kind, templates, tmp_path_factory):
    """Yields the product and an origin."""
    folder = tmp_path_factory.mktemp("lasting")
    with databases.scratch(kind, folder, templates[kind]) as url, closing(Origin()) as origin:
        loom = Loom(url, Clock())
        try:
            yield loom, origin
        finally:
            loom.db.close()
