from itertools import islice

import pytest

from fetcher.worker.maintenance import Maintenance
from models.accounts import tokens
from models.accounts import users as accounts
from models.base.errors import NotFound
from models.database.tables import articles, feeds, marks, sources, tags, users
from models.workflows import erasing, pruning
from models.workflows.following import lists, subscriptions
from tests.support.loom import PASSWORD
from tests.support.origin import rss

LOG_IN = "mutation($e: String!, $p: String!) { login(email: $e, password: $p) { token } }"
DELETE = "mutation($id: ID!) { deleteUser(id: $id) }"


@pytest.mark.parametrize(
    ("steps", "finish"), [(1, pruning.prune), (6, lambda db: Maintenance(db).finish_deletions())]
)
def test_a_deletion_that_breaks_off_holds_at_once_and_is_finished_later(
    loom, admin, reader, other, origin, monkeypatch, steps, finish
):
    monkeypatch.setattr(erasing, "MARKS_AT_ONCE", 2)
    monkeypatch.setattr(erasing, "FEEDS_AT_ONCE", 1)
    monkeypatch.setattr(subscriptions, "ARTICLES_IN_A_STEP", 2)
    reader.add(origin.put("/own", rss("A", "B", "C")))
    for user in (reader, other):
        user.add(origin.put("/shared", rss("Tides")))
    loom.work()
    reader.tag(reader.ids("A"), add=["Mine"])
    with monkeypatch.context() as patch:
        whole = erasing.erase
        patch.setattr(erasing, "erase", lambda *given: islice(whole(*given), steps))
        assert admin(DELETE, id=reader.id) is True

    def left():
        with loom.db.read() as tx:
            return [tx.count(table) for table in (users, feeds, sources, articles, marks, tags)]

    assert left()[0] == 3
    late = loom.client(tokens.create(loom.db, reader.id, "A sign-in that was under way")[0])
    assert {user.error("{ me { id } }").code for user in (reader, late)} == {"UNAUTHENTICATED"}
    for email in ("reader@example.com", f"deleted {reader.id}"):
        assert loom.client().error(LOG_IN, e=email, p=PASSWORD).code == "UNAUTHENTICATED"
    listed = admin("{ users { totalCount nodes { id } } }")
    assert (listed["totalCount"], len(listed["nodes"])) == (2, 2)
    assert admin.error(DELETE, id=reader.id).code == "NOT_FOUND"
    assert loom.user("reader@example.com").feeds() == []
    finish(loom.db)
    assert (left(), other.titles()) == ([3, 1, 1, 1, 1, 0], ["Tides"])


@pytest.mark.parametrize("kind", ["sqlite"])
@pytest.mark.parametrize("is_erased", [False, True])
def test_an_import_stops_when_its_account_is_deleted(loom, reader, origin, is_erased):
    def rows():
        yield lists.Listed(url=origin.url)
        owner = accounts.with_id(loom.db, reader.id)
        with loom.db.write() as tx:
            accounts.close(tx, owner, reader.id)
        if is_erased:
            list(erasing.erase(loom.db, reader.id))

    with pytest.raises(NotFound, match="deleted"):
        lists.follow(loom.db, reader.id, rows())
