import pytest
from sqlalchemy import text

from models.base.errors import TooComplex
from models.database import time_limits
from models.library.lists import selection
from tests.support.origin import rss

ENDLESS = text("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n")


def test_a_statement_is_stopped_and_its_connection_serves_the_next(loom):
    def run_for_ever(db):
        with db.read() as tx:
            time_limits.timed(tx).seconds = 0
            tx.value(ENDLESS)

    with loom.db.snapshot() as db:
        with pytest.raises(TooComplex, match="took too long"):
            run_for_ever(db)
        with db.read() as tx:
            assert tx.value(text("SELECT 7")) == 7


def test_the_searches_of_a_request_share_an_allowance(loom, reader, origin, monkeypatch):
    reader.add(origin.put("/feed", rss("Spring tide")))
    loom.work()
    monkeypatch.setattr(selection, "SEARCH_SECONDS", -1)
    search = 'articles(filter: {query: "spr*"}) { nodes { id } }'
    assert reader.error(f"{{ a: {search} b: {search} c: {search} }}").code == "TOO_COMPLEX"
    assert reader.titles(query="spring") == ["Spring tide"]
