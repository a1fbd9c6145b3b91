"""State that C keeps for the process or for a thread. A docstring's first line is the verdict."""

import csv
import io
import os
import signal
import sqlite3
import sys
import threading
import time
import warnings
from contextlib import closing, redirect_stdout

from everypath import together


def test_connection_used_by_another_thread():
    """fail exception"""
    with closing(sqlite3.connect(":memory:")) as connection:
        together(lambda: connection.execute("SELECT 1"))


def test_connection_that_may_be_shared():
    """pass"""
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as connection:
        together(connection.commit)


def test_only_the_main_thread_sets_a_signal_handler():
    """fail exception"""
    together(lambda: signal.signal(signal.SIGUSR1, signal.SIG_DFL))


def test_print_goes_where_another_thread_redirects_it():
    """fail assertion"""
    captured = io.StringIO()

    def capture():
        with redirect_stdout(captured):
            pass

    together(lambda: print("unrelated"), capture)
    assert not captured.getvalue()


def test_warning_meets_another_threads_filter():
    """fail exception"""
    warnings.simplefilter("ignore")
    together(lambda: warnings.warn("old", stacklevel=1), lambda: warnings.simplefilter("error"))


def test_current_folder():
    """fail assertion"""
    start, seen = os.getcwd(), []
    together(lambda: seen.append(os.getcwd()), lambda: os.chdir(os.sep))
    assert seen == [start]


def test_reading_the_umask_by_setting_it():
    """fail assertion"""
    os.umask(0o022)

    def read_umask():
        os.umask(os.umask(0))

    together(read_umask, read_umask)
    assert os.umask(0o022) == 0o022


def test_setting_is_put_back_for_the_next_run():
    """pass in 2 runs"""
    assert csv.field_size_limit() > 2
    together(lambda: csv.field_size_limit(1), lambda: csv.field_size_limit(2))


def test_every_clock_is_virtual():
    """pass"""
    year, began = time.strftime("%Y"), time.clock_gettime(time.CLOCK_MONOTONIC)
    together(lambda: time.sleep(400 * 86400))
    assert time.strftime("%Y") > year and not time.asctime().endswith(year)
    assert time.clock_gettime(time.CLOCK_MONOTONIC) - began > 86400


def test_two_threads_show_one_list():
    """pass"""
    lock, texts = threading.Lock(), []

    class Guarded:
        def __repr__(self):
            with lock:
                return "guarded"

    # `repr` notes for each real thread what it is in the middle of, and gives "[...]" for that.
    items = [Guarded()]
    together(lambda: texts.append(repr(items)), lambda: texts.append(repr(items)))
    assert texts == ["[guarded]"] * 2


def test_thread_has_a_stack_of_its_own():
    """pass"""

    def after(depth, work):
        return after(depth - 1, work) if depth else work()

    after(600, lambda: together(lambda: after(600, int)))


def test_handler_is_read_while_it_is_installed():
    """fail assertion"""
    seen = []
    reader = threading.Thread(target=lambda: seen.append(signal.getsignal(signal.SIGUSR1)))
    reader.start()
    signal.signal(signal.SIGUSR1, print)
    reader.join()
    assert seen == [print]


def test_recursion_limit_is_read_while_it_is_raised():
    """fail assertion"""
    limit, seen = sys.getrecursionlimit(), []
    together(lambda: seen.append(sys.getrecursionlimit()), lambda: sys.setrecursionlimit(limit + 1))
    assert seen == [limit]


def test_no_alarm_is_set_that_the_test_did_not_set():
    """pass"""
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)


alarms = []
signal.signal(signal.SIGALRM, lambda number, _: alarms.append(number))


def test_alarm_reaches_a_handler_from_import_time():
    """pass"""
    signal.setitimer(signal.ITIMER_REAL, 0.001)
    while not alarms:
        time.sleep(0.01)
