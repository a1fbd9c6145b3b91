"""One call on a file or a database may be several of the system's, and may read the clock."""

import asyncio
import logging
import os
import shutil
import sqlite3
import tempfile
import threading
import time
from contextlib import closing, contextmanager, nullcontext

import numpy as np

from everypath import together

UNSEEDED, SEEDED = np.random.default_rng(), np.random.default_rng(1)


@contextmanager
def new_path():
    with tempfile.TemporaryDirectory() as folder:
        yield folder + "/file"


def write(path, data, mode="wb"):
    with open(path, mode) as file:
        file.write(data)


def run_twice(use, guard=None, **options):
    def work():
        with closing(sqlite3.connect(path, **options)) as connection, guard or nullcontext():
            use(connection)

    with new_path() as path:
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("create table t(x)")
        together(work, work)


def test_a_script_is_a_step_for_each_statement():
    """fail exception"""
    run_twice(lambda c: c.executescript("drop table if exists t; create table t(x)"))


def test_a_script_in_one_transaction_is_one_step():
    """pass"""
    run_twice(lambda c: c.executescript("begin immediate; drop table t; create table t(x); end"))


def insert_two(connection):
    connection.executemany("insert into t values(?)", [(1,), (2,)])


def test_each_row_is_committed_by_itself():
    """incomplete unmodelled"""
    run_twice(insert_two, isolation_level=None)


def test_connections_that_do_not_wait():
    """incomplete unmodelled"""
    run_twice(lambda c: c.execute("insert into t values(1)"), isolation_level=None, timeout=0)


def test_connections_that_do_not_wait_but_take_turns():
    """pass"""
    run_twice(insert_two, threading.Lock(), isolation_level=None, timeout=0)


def test_sqlite_reads_the_virtual_clock():
    """pass"""
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute("create table t(x, made default current_timestamp)")
        connection.execute("insert into t(x) values(date('2020-02-28', '+1 day'))")
        time.sleep(3600)
        rows = connection.execute("select x from t where made < datetime('now', '-59 minutes')")
        assert rows.fetchall() == [("2020-02-29",)]


def test_sqlite_draws_at_random():
    """incomplete random"""
    with closing(sqlite3.connect(":memory:")) as connection:
        assert connection.execute("select length(randomblob(3))").fetchone() == (3,)


def test_lines_are_written_one_by_one():
    """fail assertion"""

    def work():
        with open(path, "ab", buffering=0) as file:
            file.writelines([b"<", b">"])

    with new_path() as path:
        together(work, work)
        with open(path) as file:
            assert file.read() == "<><>"


def test_a_long_write_can_be_seen_half_made():
    """incomplete unmodelled"""
    with new_path() as path:
        write(path, b"")
        together(lambda: write(path, bytes(50_000), "ab"), lambda: os.stat(path))


def test_a_long_copy_can_be_seen_half_made():
    """incomplete unmodelled"""
    with new_path() as path:
        write(path, b"")
        write(path + ".new", bytes(50_000))
        together(lambda: shutil.copyfile(path + ".new", path), lambda: os.stat(path))


def test_a_long_file_that_is_replaced_is_read_whole():
    """pass"""

    def replace():
        write(path + ".new", b"b" * 50_000)
        os.replace(path + ".new", path)

    def read():
        with open(path, "rb") as file:
            assert len(set(file.read())) == 1

    with new_path() as path:
        write(path, b"a" * 50_000)
        together(replace, read)


def test_an_extension_reads_a_file_that_is_being_written():
    """incomplete unmodelled"""
    with new_path() as path:
        write(path, b"a")
        together(lambda: np.fromfile(path, "u1"), lambda: write(path, b"b", "ab"))


def test_an_extension_writes_what_was_there():
    """incomplete unmodelled"""
    with new_path() as path:
        np.ones(1).tofile(path)
        together(lambda: np.ones(1).tofile(path), lambda: os.stat(path))


def test_an_extension_reads_a_new_file_of_the_project_through_a_stream():
    """pass"""
    for size in (2, 3):
        np.save("saved.npy", np.ones(size))
        assert np.load("saved.npy").sum() == size


def test_an_extension_reads_an_open_file_that_is_replaced():
    """pass"""
    with new_path() as path:
        write(path, b"a")
        write(path + ".new", b"b")
        with open(path, "rb") as file:
            together(lambda: np.fromfile(file, "u1"), lambda: os.replace(path + ".new", path))


def test_extensions_only_read_a_file():
    """pass"""
    with new_path() as path:
        write(path, b"a")
        together(*[lambda: np.fromfile(path, "u1")] * 2)


def test_a_folder_is_read_at_its_first_entry():
    """fail assertion"""
    with new_path() as path, os.scandir(os.path.dirname(path)) as entries:
        write(path, b"")
        assert not list(entries)


def test_time_may_pass_between_log_records():
    """fail assertion"""
    first, second = logging.makeLogRecord({}), logging.makeLogRecord({})
    assert second.created - first.created < 0.1


def test_a_task_finishes_while_a_thread_lists_it():
    """fail assertion"""
    counts = []

    async def main():
        loop = asyncio.get_running_loop()
        task = asyncio.create_task(asyncio.sleep(0))
        thread = threading.Thread(target=lambda: counts.append(len(asyncio.all_tasks(loop))))
        thread.start()
        await task
        thread.join()

    asyncio.run(main())
    assert counts == [1]


def test_numpy_draws_without_a_seed():
    """incomplete random"""
    assert np.random.randint(10) < 10


def test_numpy_draws_with_a_seed():
    """pass"""
    np.random.seed(1)
    assert np.random.randint(10) == 5
    assert SEEDED.random() < 1


def test_numpy_may_draw_before_another_thread_seeds_it():
    """incomplete random unmodelled"""
    together(lambda: np.random.seed(1), np.random.rand)


def test_numpy_draws_from_a_generator_of_the_import():
    """incomplete random"""
    assert UNSEEDED.random() < 1
