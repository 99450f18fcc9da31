import threading

from models.base.threads import Threads


def test_shrinking_ends_idle_threads_and_lets_work_finish():
    threads, may_end = Threads(2, "test"), threading.Event()
    busy = threads.submit(lambda: may_end.wait(30) and threading.current_thread())
    idle = threads.submit(threading.current_thread).result(30)
    threads.shrink()
    idle.join(30)
    assert (idle.is_alive(), busy.done()) == (False, False)
    assert threads.submit(len, "new work").result(30) == 8
    may_end.set()
    busy.result(30).join(30)
    assert not busy.result().is_alive()
    threads.shutdown(wait=True)
