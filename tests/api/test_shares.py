"""How a web process is shared. `tests/cli/test_web_worker.py` has the cases that need sockets."""

import threading
from concurrent.futures import ThreadPoolExecutor

from api.shares import Shares
from models.library.lists import scanning
from tests.support.loom import until

SEARCH = {"query": '{ articles(filter: {query: "/slow/"}) { totalCount } }'}


def test_one_users_slow_searches_leave_a_connection_for_others(loom, reader, other, monkeypatch):
    def slow(*given, **options):
        running.append(1)
        assert may_end.wait(60)
        return matches(*given, **options)

    def ask(user, body):
        headers = {"Authorization": f"Bearer {user.token}"}
        return loom.app.test_client().post("/graphql", json=body, headers=headers, buffered=True)

    running, may_end, matches = [], threading.Event(), scanning.matches
    monkeypatch.setattr(scanning, "matches", slow)
    monkeypatch.setattr("api.shares.WAITING_ROOM", 0)
    loom.app.wsgi_app = Shares(loom.app.wsgi_app)
    with ThreadPoolExecutor(7) as pool:
        searches = [pool.submit(ask, reader, SEARCH) for _ in range(6)]
        try:
            until(lambda: len(running) + sum(one.done() for one in searches) == 6, 20)
            answer = pool.submit(ask, other, {"query": "{ me { id } }"}).result(20)
        finally:
            may_end.set()
    assert answer.json == {"data": {"me": {"id": str(other.id)}}}
    assert {one.result().status_code for one in searches} == {200, 429}
