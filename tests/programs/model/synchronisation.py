"""Primitives in the forms that libraries use. A docstring's first line is the right verdict."""

import _thread
import concurrent.futures
import contextlib
import contextvars
import functools
import multiprocessing
import os
import queue
import random
import re
import threading
import time
from threading import Lock, current_thread, get_ident

import everypath
from everypath import together

IMPORTED_LOCK = Lock()
HELD_SINCE_IMPORT = Lock()
HELD_SINCE_IMPORT.acquire()
PROCESS_LOCK = multiprocessing.RLock()
READY = threading.Event()
INBOX = queue.SimpleQueue()
POOL = concurrent.futures.ThreadPoolExecutor(1)
done = False


class Box:
    value = 0

    def bump(self):
        self.value += 1


def bump_twice_under(guard):
    box = Box()

    def bump():
        with guard():
            box.bump()

    together(bump, bump)
    assert box.value == 2


def test_lock_made_at_import():
    """pass in 2 runs"""
    bump_twice_under(lambda: IMPORTED_LOCK)


def test_multiprocessing_lock():
    """pass in 2 runs"""
    bump_twice_under(lambda: PROCESS_LOCK)


def test_lock_through_an_exit_stack():
    """pass in 2 runs"""
    lock = _thread.allocate_lock()

    def guard():
        stack = contextlib.ExitStack()
        stack.enter_context(lock)
        return stack

    bump_twice_under(guard)


def test_lock_held_since_import():
    """fail deadlock"""
    together(HELD_SINCE_IMPORT.acquire)


def test_atomic_block():
    """pass in 2 runs"""
    bump_twice_under(everypath.atomic)


def test_atomic_block_still_has_two_orders():
    """fail assertion"""
    order = []

    def note(name):
        with everypath.atomic():
            order.append(name)
            order.append(name)

    together(lambda: note("a"), lambda: note("b"))
    assert order == ["a", "a", "b", "b"]


def test_event_and_queue_made_at_import():
    """pass"""
    assert not READY.is_set() and INBOX.empty()
    together(
        READY.set, READY.wait, functools.partial(INBOX.put, 1), functools.partial(INBOX.put, 2)
    )


def test_pool_made_at_import():
    """pass"""
    assert POOL.submit(abs, -1).result() == 1


def test_event_set_for_a_moment_wakes_a_waiter():
    """fail assertion"""
    event = threading.Event()

    def wait():
        event.wait()
        raise AssertionError("woken")

    threading.Thread(target=wait, daemon=True).start()
    event.set()
    event.clear()


def test_event_set_for_a_moment_is_missed():
    """fail deadlock"""
    event = threading.Event()
    together(event.wait, lambda: (event.set(), event.clear()))


def test_join_before_start():
    """fail exception"""
    thread = threading.Thread(target=int)
    together(thread.start, thread.join)


def test_each_thread_knows_itself():
    """pass"""
    seen = set()

    def note():
        assert current_thread().ident == get_ident()
        assert current_thread() in threading.enumerate()
        assert current_thread() is not threading.main_thread()
        seen.add(threading.get_native_id())

    together(note, note)
    assert len(seen) == 2 and threading.active_count() == 1


def test_local_subclass_is_initialised_in_each_thread():
    """pass in 1 runs"""

    class Stack(threading.local):
        def __init__(self, first, *, second):
            self.items = [first, second]

    stack = Stack(1, second=2)

    def push():
        stack.items.append(3)
        assert stack.items == vars(stack)["items"] == [1, 2, 3]

    together(push, push)
    assert stack.items == [1, 2]


def test_context_variables_are_per_thread():
    """pass"""
    user = contextvars.ContextVar("user")

    def serve(name):
        user.set(name)
        with IMPORTED_LOCK:
            assert user.get() == name

    together(lambda: serve("a"), lambda: serve("b"))


def test_own_excepthook_expects_the_exception():
    """pass"""
    caught = []
    threading.excepthook = caught.append
    together(lambda: 1 / 0)
    assert caught[0].exc_type is ZeroDivisionError


def test_system_exit_only_ends_its_thread():
    """pass"""

    def leave():
        raise SystemExit(3)

    together(leave)


def test_bare_thread():
    """fail assertion"""
    box, finished = Box(), threading.Semaphore(0)
    _thread.start_new_thread(lambda: (box.bump(), finished.release()), ())
    box.bump()
    finished.acquire()
    assert box.value == 2


def test_bounded_and_priority_queues():
    """pass"""
    channel = queue.PriorityQueue(maxsize=1)
    received = []
    together(
        lambda: [channel.put(n) for n in (2, 1)],
        lambda: received.extend([channel.get(), channel.get()]),
    )
    assert received == [2, 1]


def test_broken_barrier():
    """fail exception"""
    barrier = threading.Barrier(2)
    together(barrier.wait, barrier.abort)


def test_bounded_semaphore_released_twice():
    """fail exception"""
    semaphore = threading.BoundedSemaphore(1)
    semaphore.acquire()
    together(semaphore.release, semaphore.release)


def test_swallowing_everything_does_not_stop_a_run_from_ending():
    """pass"""
    jobs = queue.SimpleQueue()

    def serve():
        while True:
            with contextlib.suppress(BaseException):
                jobs.get()

    threading.Thread(target=serve, daemon=True).start()
    jobs.put(1)


def test_spin_on_a_global():
    """pass"""

    def wait():
        while not done:
            pass

    def finish():
        global done
        done = True

    together(wait, finish)


def test_spin_that_nobody_ends():
    """fail deadlock"""

    def wait():
        while True:
            with IMPORTED_LOCK:
                if done:
                    break

    together(wait)


def test_spin_under_a_lock():
    """pass"""
    box = Box()

    def wait():
        while True:
            with IMPORTED_LOCK:
                seen = box.value
            if seen:
                break
            time.sleep(0.01)

    def finish():
        with IMPORTED_LOCK:
            box.bump()

    together(wait, finish)


def test_spin_on_a_try_lock():
    """pass"""
    lock = Lock()

    @contextlib.contextmanager
    def spinning():
        while not lock.acquire(blocking=False):
            pass
        yield
        lock.release()

    bump_twice_under(spinning)


def test_test_and_set_lock():
    """pass"""
    flag, guard = Box(), Lock()

    def was_taken():
        with guard:
            before, flag.value = flag.value, 1
        return before

    @contextlib.contextmanager
    def spinning():
        while was_taken():
            pass
        yield
        with guard:
            flag.value = 0

    bump_twice_under(spinning)


def test_spin_that_keeps_storing_the_same_values():
    """pass"""
    box, table, state = Box(), {}, None

    def wait():
        nonlocal state
        while not box.value:
            state = table["state"] = box.state = "waiting"

    together(wait, box.bump)


def test_spin_whose_store_is_overwritten():
    """fail assertion"""
    box, stop = Box(), Box()

    def insist():
        while not stop.value:
            box.value = 1

    def clear():
        cleared = 0
        for _ in range(4):
            cleared += box.value
            box.value = 0
        stop.value = 1
        assert cleared < 4

    together(insist, clear)


def test_spin_through_a_generator_expression():
    """pass"""
    threads = [threading.Thread(target=int) for _ in range(2)]
    for thread in threads:
        thread.start()
    while any(thread.is_alive() for thread in threads):
        time.sleep(0.001)


def test_bounded_retry_is_no_wait():
    """fail assertion"""
    box = Box()

    def wait():
        tries = 0
        while not box.value and tries < 3:
            tries += 1
        assert box.value

    together(box.bump, wait)


def test_loop_that_only_advances_an_iterator_is_no_wait():
    """pass"""

    def skip():
        numbers = iter(range(10))
        while next(numbers) < 5:
            pass

    together(skip, skip)


def test_loops_over_state_that_c_keeps_are_no_waits():
    """pass"""
    count, lock = contextvars.ContextVar("count", default=0), threading.RLock()
    scanner, cached = re.compile("a").scanner("aaaa"), functools.cache(int)

    def work():
        while count.get() < 4:
            count.set(count.get() + 1)
        while scanner.match():
            pass
        while cached.cache_info().hits < 4:
            cached()
        for _ in range(4):
            lock.acquire()
        while lock._is_owned():
            lock.release()

    together(work, int)


def test_spin_on_an_empty_list():
    """pass"""
    items = []

    def take():
        while True:
            try:
                return items.pop()
            except IndexError:
                pass

    together(take, lambda: items.append(1))


def test_drawing_until_the_value_is_new():
    """fail assertion"""
    assert len(random.sample(range(100), 3)) < 3


def test_dropped_generator_lets_go_of_its_lock():
    """pass"""
    lock = Lock()

    def items():
        with lock:
            yield from (1, 2)

    def peek():
        for _ in enumerate(items()):
            break
        any(items())

    together(peek, peek)


def test_locks_ordered_by_id():
    """pass in 2 runs"""
    a, b = Lock(), Lock()

    def hold(first, second):
        if id(first) > id(second):
            first, second = second, first
        with first, second:
            pass

    together(lambda: hold(a, b), lambda: hold(b, a))


def test_shared_list_iterator_repeats_an_item():
    """fail assertion"""
    jobs, taken = iter([1, 2]), []
    together(lambda: taken.append(next(jobs)), lambda: taken.append(next(jobs)))
    assert sorted(taken) == [1, 2]


def test_list_membership_misses_a_moving_item():
    """fail assertion"""
    items = [1, 2]

    def look():
        assert 2 in items

    together(look, lambda: items.pop(0))


def test_list_looks_empty_while_it_is_sorted():
    """fail exception"""
    items = [2, 1]
    together(items.sort, lambda: items[0])


def test_pipe_between_threads():
    """pass in 4 runs"""
    queue = multiprocessing.get_context("fork").SimpleQueue()
    got = []
    together(lambda: got.append(queue.get()), lambda: got.append(queue.get()), lambda: put(queue))
    assert sorted(got) == [1, 2]


def put(queue):
    queue.put(1)
    queue.put(2)


def test_read_of_a_pipe_may_be_short():
    """fail assertion"""
    reader, writer = os.pipe()
    got = []
    together(
        lambda: (os.write(writer, b"a"), os.write(writer, b"b")),
        lambda: got.append(os.read(reader, 2)),
    )
    os.close(reader), os.close(writer)
    assert got == [b"ab"]


def beside_a_loop_that_takes_a_lock(watch):
    lock, done = threading.Lock(), []

    def poll():
        while True:
            with lock:
                if done:
                    return

    together(poll, lambda: done.append(watch(lock)))
    return done[0]


def test_two_rounds_of_a_waiting_loop_can_be_seen():
    """fail assertion"""
    seen = beside_a_loop_that_takes_a_lock(lambda lock: [lock.locked() for _ in range(5)])
    assert seen != [True, False, True, False, True]


def test_loops_that_poll_each_other_come_to_rest():
    """pass"""

    def take(lock):
        while not lock.acquire(blocking=False):
            pass
        lock.release()

    beside_a_loop_that_takes_a_lock(take)


def test_waiting_to_see_a_loop_hold_its_lock_is_no_deadlock():
    """incomplete steps"""

    def wait(lock):
        while not lock.locked():
            pass

    beside_a_loop_that_takes_a_lock(wait)
