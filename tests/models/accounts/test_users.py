from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from threading import Barrier

from models.accounts import first_admin, users
from models.base.errors import Conflict
from tests.support.loom import PASSWORD


def winners(action, arguments):
    """Runs them at the same moment."""
    start = Barrier(len(arguments))

    def run(argument):
        start.wait()
        with suppress(Conflict):
            return action(argument)

    with ThreadPoolExecutor(len(arguments)) as pool:
        return list(filter(None, pool.map(run, arguments)))


def test_racing_starts_make_one_first_admin(loom):
    [made] = winners(first_admin.create, [loom.db] * 4)
    assert made.user.is_admin
    assert users.count(loom.db) == 1


def test_racing_registrations_make_one_account(loom):
    spellings = ["a@example.com", "A@example.com", "a@EXAMPLE.com", " a@example.com"]
    assert len(winners(lambda email: users.create(loom.db, email, PASSWORD), spellings)) == 1


def test_admins_who_all_step_down_at_once_leave_one(loom):
    admins = [users.create(loom.db, f"{n}@example.com", PASSWORD, is_admin=True) for n in range(4)]
    assert len(winners(lambda one: users.change(loom.db, one, one.id, None, False), admins)) == 3
