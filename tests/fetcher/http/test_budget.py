from concurrent.futures import ThreadPoolExecutor

from fetcher.http.budget import FREE_BYTES, Budget, Share


def test_small_bodies_never_wait():
    budget = Budget(10)
    assert Share(budget).grow_to(FREE_BYTES + 1000)
    assert Share(budget).grow_to(FREE_BYTES)
    assert budget.used == 1000


def test_one_body_at_a_time_may_overdraw():
    budget = Budget(100)
    first, second = Share(budget), Share(budget)
    assert first.grow_to(FREE_BYTES + 50)
    assert second.grow_to(FREE_BYTES + 50)
    assert first.grow_to(FREE_BYTES + 500)
    assert not second.grow_to(FREE_BYTES + 51)
    assert first.grow_to(FREE_BYTES + 5000)


def test_a_release_wakes_the_body_that_waits():
    budget = Budget(100)
    first, second = Share(budget), Share(budget)
    first.grow_to(FREE_BYTES + 500)
    with ThreadPoolExecutor(1) as thread:
        grown = thread.submit(second.grow_to, FREE_BYTES + 300, wait=60)
        first.release()
        assert grown.result()
    second.release()
    assert (budget.used, budget.overdrawn_by) == (0, None)
