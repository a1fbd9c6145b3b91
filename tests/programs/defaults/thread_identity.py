"""Thread ids that are used again, and state that C keeps for each thread."""

import ctypes
import decimal
import logging
import sys
import threading
from contextvars import ContextVar

REAL_THREAD = ctypes.CDLL(None).pthread_self


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return threads


def test_state_kept_by_id_outlives_its_thread():
    """fail assertion"""
    visits = {}

    def visit():
        me = threading.get_ident()
        visits[me] = visits.get(me, 0) + 1
        assert visits[me] < 3

    for _ in range(3):
        together(visit)


def test_first_thread_ends_before_the_second_starts():
    """fail assertion"""
    assert len({thread.ident for thread in together(int, int)}) == 2


def test_ids_in_log_records():
    """fail assertion"""
    records = []
    together(*[lambda: records.append(logging.makeLogRecord({}))] * 2)
    assert records[0].thread != records[1].thread


def test_threads_that_overlap_have_different_ids():
    """pass"""
    arrived, ids = [threading.Event(), threading.Event()], set()

    def meet(me):
        ids.add(threading.get_ident())
        arrived[me].set()
        assert arrived[1 - me].wait(5)

    together(lambda: meet(0), lambda: meet(1))
    assert len(ids) == 2


def test_ids_that_nothing_compares_add_no_runs():
    """pass in 1 runs"""
    together(*[lambda: logging.makeLogRecord({})] * 3)


def test_native_ids_differ():
    """pass in 1 runs"""
    assert len({thread.native_id for thread in together(int, int)}) == 2


def test_a_profiler_does_not_follow_into_a_thread():
    """fail assertion"""
    seen = []
    sys.setprofile(lambda *_: None)
    try:
        together(lambda: seen.append(sys.getprofile()))
    finally:
        sys.setprofile(None)
    assert seen != [None]


def test_a_profiler_for_new_threads():
    """pass"""
    seen = []
    threading.setprofile(profiler := lambda *_: None)
    try:
        together(lambda: seen.append(sys.getprofile()))
    finally:
        threading.setprofile(None)
    assert (seen, sys.getprofile()) == ([profiler], None)


def test_c_code_can_tell_threads_apart():
    """fail assertion"""
    seen = []
    together(lambda: seen.append(REAL_THREAD()))
    assert seen == [REAL_THREAD()]


def test_each_thread_has_its_own_contexts():
    """pass"""
    name, lock = ContextVar("name"), threading.Lock()

    def work(digits):
        name.set(digits)
        decimal.setcontext(decimal.Context(prec=digits))
        with lock:
            assert name.get() == decimal.getcontext().prec == digits

    together(lambda: work(3), lambda: work(4))
