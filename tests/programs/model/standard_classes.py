"""What the models of Queue, Future and the like cover, and where the real code must take over.

The first line of each test's docstring is the verdict everypath must give.
"""

import queue
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, as_completed, wait
from dataclasses import dataclass
from unittest import mock

from everypath import together

JOBS = queue.Queue()
MUTEX, ITEMS = JOBS.mutex, JOBS.queue
POOL = ThreadPoolExecutor(1)


def test_a_get_only_follows_its_put():
    """pass in 1 runs"""
    items = queue.Queue(2)
    together(lambda: [items.put(n) for n in range(4)], lambda: [items.get() for _ in range(4)])


def test_an_older_queue_is_put_back():
    """pass in 2 runs"""
    together(lambda: JOBS.put(1), lambda: JOBS.put(2))
    assert (len(JOBS.queue), JOBS.unfinished_tasks) == (2, 2)


def test_a_semaphore_has_one_run_for_each_order():
    """pass in 6 runs"""
    slots = threading.Semaphore()

    def enter():
        with slots:
            pass

    together(enter, enter, enter)


def test_a_barrier_has_one_run_for_each_order():
    """pass in 6 runs"""
    barrier, places = threading.Barrier(3), [None] * 3

    def arrive(me):
        places[me] = barrier.wait()

    together(*[lambda me=me: arrive(me) for me in range(3)])
    assert sorted(places) == [0, 1, 2]


def test_a_full_pool_counts_no_idle_workers():
    """pass in 1 runs"""
    with ThreadPoolExecutor(1) as pool:
        assert list(pool.map(abs, [-1, -2, -3])) == [1, 2, 3]


def test_an_older_pool_is_stopped_at_the_exit():
    """pass in 1 runs"""
    assert POOL.submit(threading.current_thread).result().name.endswith("_0")


def test_the_count_of_tasks_lags_behind_the_items():
    """fail assertion"""
    items = queue.Queue()

    def look():
        assert len(items.queue) <= items.unfinished_tasks

    together(lambda: items.put(1), look)


def test_a_look_before_the_first_call():
    """fail assertion"""
    items = queue.Queue()

    def look():
        assert not items.unfinished_tasks

    together(look, lambda: items.put(1))


def test_the_mutex_under_another_name_keeps_a_put_out():
    """pass"""

    def look():
        with MUTEX:
            assert len(ITEMS) == len(ITEMS)

    together(lambda: JOBS.put(1), look)


def test_the_items_under_another_name_are_cleared_in_a_get():
    """fail exception"""
    JOBS.put(1)

    def take():
        try:
            JOBS.get_nowait()
        except queue.Empty:
            pass

    together(take, ITEMS.clear)


def test_a_mutex_that_is_held_from_before():
    """fail deadlock"""
    items = queue.Queue()
    with items.mutex:
        together(lambda: items.put(1))


def test_a_subclass_runs_its_own_code():
    """pass"""

    class Doubling(queue.Queue):
        def _put(self, item):
            self.queue.append(2 * item)

    items = Doubling()
    together(lambda: items.put(1), lambda: items.put(1))
    assert [items.get(), items.get()] == [2, 2]


def test_a_patched_method_is_called():
    """pass"""
    items, seen = queue.Queue(), []
    with mock.patch.object(queue.Queue, "_put", lambda _, item: seen.append(item)):
        together(lambda: items.put(1))
    assert seen == [1] and items.empty()


def test_a_method_is_patched_while_threads_run():
    """fail assertion"""
    items = queue.Queue()
    together(lambda: items.put(1), lambda: setattr(queue.Queue, "_put", lambda *_: None))
    assert items.qsize() == 1


@dataclass
class Ranked:
    rank: int

    def __lt__(self, other):
        return self.rank < other.rank


def test_items_that_compare_in_python():
    """pass"""
    items = queue.PriorityQueue()
    together(lambda: items.put(Ranked(2)), lambda: items.put(Ranked(1)))
    assert items.get().rank == 1


def test_a_size_that_is_an_input(size: int):
    """fail deadlock"""
    items = queue.Queue(size)
    together(lambda: [items.put(n) for n in range(3)])


def test_a_finaliser_that_puts_inside_a_put():
    """fail deadlock"""
    items = queue.Queue()

    class Cycle:
        def __del__(self):
            items.put(0)

    def put():
        garbage = Cycle()
        garbage.cycle = garbage
        del garbage
        items.put(1)

    together(put)


def test_a_timeout_uses_up_a_notification():
    """fail deadlock"""
    changed, waiting = threading.Condition(), threading.Semaphore(0)

    def sleep(timeout):
        with changed:
            waiting.release()
            if changed.wait(timeout):
                changed.notify()

    def wake():
        waiting.acquire()
        waiting.acquire()
        with changed:
            changed.notify()

    together(lambda: sleep(1), lambda: sleep(None), wake)


def test_a_loop_notifies_until_there_is_a_waiter():
    """pass"""
    changed, done = threading.Condition(), []

    def sleep():
        with changed:
            changed.wait()
            done.append(True)

    def wake():
        while not done:
            with changed:
                changed.notify()

    together(wake, sleep)


def test_an_abort_breaks_a_round_that_was_complete():
    """fail exception"""
    barrier = threading.Barrier(2)
    together(barrier.wait, lambda: (barrier.wait(), barrier.abort()))


def test_wait_reports_a_later_future_without_an_earlier():
    """fail assertion"""
    futures = [Future() for _ in range(3)]

    def look():
        done, _ = wait(futures, return_when="FIRST_COMPLETED")
        assert futures[1] in done or futures[2] not in done

    together(look, lambda: [each.set_result(0) for each in futures])


def test_as_completed_outlasts_the_threads():
    """pass"""
    first, second = Future(), Future()
    thread = threading.Thread(target=first.set_result, args=(1,))
    thread.start()
    results = as_completed([first, second])
    assert next(results) is first
    thread.join()
    second.set_result(2)
    assert list(results) == [second]


def test_a_dropped_pool_stops_its_worker():
    """pass"""
    ThreadPoolExecutor(1).submit(threading.current_thread).result().join()


def test_a_dropped_map_cancels_its_jobs():
    """pass"""
    dropped, ran = threading.Event(), []

    def job(number):
        ran.append(number)
        return number and dropped.wait()

    with ThreadPoolExecutor(1) as pool:
        holder = {"results": pool.map(job, range(3))}
        next(holder["results"])
        del holder
        dropped.set()
    assert 2 not in ran


def test_polling_a_queue_that_stays_empty():
    """fail deadlock"""
    items = queue.Queue()

    def poll():
        while items.empty():
            time.sleep(1)

    together(poll)


def test_a_pool_may_start_fewer_workers():
    """fail assertion"""
    with ThreadPoolExecutor(2) as pool:
        pool.submit(int).result()
        pool.submit(int).result()
    assert len(pool._threads) == 2
