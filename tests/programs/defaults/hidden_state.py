"""State that no attribute or item of the test shows: files, imports, the clock, C objects, settings.

The first line of each test's docstring is the verdict everypath must give. It needs numpy, pydantic,
the app_*.py files beside it, and a folder with no cache_dir or out_dir.
"""

import abc
import codecs
import datetime
import io
import os
import sqlite3
import sys
import tempfile
import threading
import time
import types
import weakref
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from unittest import mock

import app_registry  # noqa: F401
import numpy as np
import pydantic


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Box:
    def __init__(self, value=0):
        self.value = value


class Settings(pydantic.BaseModel):
    x: int = 0
    y: int = 0


def move(point):
    point.x = 1
    point.y = 1


def test_make_folder_if_missing():
    """fail exception

    Both threads can find the folder missing.
    """

    def prepare():
        if not os.path.exists("cache_dir"):
            os.mkdir("cache_dir")

    together(prepare, prepare)


def test_makes_its_output_folder():
    """pass

    It passes in a clean checkout, under every schedule.
    """
    os.mkdir("out_dir")
    together(int, int)


def test_write_after_rotation():
    """fail assertion

    The reader can come before the write.
    """
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "w") as log:
        os.rename(f"{folder}/log", f"{folder}/log.1")

        def write():
            log.write("x")
            log.flush()

        def read():
            assert Path(folder, "log.1").read_text() == "x"

        together(write, read)


def test_import_after_setting_a_variable():
    """pass

    The module is first imported after the variable is set.
    """
    os.environ["APP_MODE"] = "prod"
    import app_settings

    together(int, int)
    assert app_settings.MODE == "prod"


def test_import_after_setting_a_variable_wrongly():
    """fail assertion

    Every plain run fails.
    """
    os.environ["APP_MODE"] = "prod"
    import app_settings2

    together(int, int)
    assert app_settings2.MODE == "dev"


def test_import_while_sys_modules_is_patched():
    """fail exception

    The import can fall inside the patch.
    """

    def hide():
        with mock.patch.dict(sys.modules, {"app_registry": None}):
            pass

    def load():
        import app_registry  # noqa: F401, F811

    together(hide, load)


def test_sleep_for_the_rest():
    """fail exception

    The deadline can pass between the two reads, and sleep refuses a negative length.
    """

    def pace():
        deadline = time.monotonic() + 0.001
        if time.monotonic() < deadline:
            time.sleep(deadline - time.monotonic())

    together(pace, pace)


def test_results_of_wait_in_order():
    """fail assertion

    `done` is a set, so its order depends on addresses.
    """
    with ThreadPoolExecutor(1) as pool:
        done, _ = wait([pool.submit(abs, n) for n in range(2)])
    assert [future.result() for future in done] == [0, 1]


def test_state_kept_by_thread_id():
    """fail assertion

    A new thread gets the id of one that has ended.
    """
    state = {}

    def work():
        assert threading.get_ident() not in state, "stale state from a dead thread"
        state[threading.get_ident()] = 1

    for _ in range(3):
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
        time.sleep(0.01)


def test_lastrowid_of_a_shared_cursor():
    """fail assertion

    Both inserts can come before both reads of lastrowid. The same goes for rowcount.
    """
    database = sqlite3.connect(":memory:", check_same_thread=False)
    database.execute("create table t(n)")
    cursor = database.cursor()
    ids = []

    def insert():
        cursor.execute("insert into t values (0)")
        ids.append(cursor.lastrowid)

    together(insert, insert)
    assert sorted(ids) == [1, 2]


def test_cell_of_a_matrix():
    """fail assertion

    Both threads can read 0. So too with a["n"][0], a.T and slices.
    """
    grid = np.zeros((2, 2), dtype=int)

    def bump():
        grid[0][0] += 1

    together(bump, bump)
    assert grid[0, 0] == 2


def test_dump_of_a_half_changed_model():
    """fail assertion

    The dump can fall between the two assignments. So too with model_dump_json.
    """
    settings = Settings()

    def dump():
        assert settings.model_dump() != {"x": 1, "y": 0}

    together(lambda: move(settings), dump)


def test_shared_codecs_writer():
    """fail assertion

    The two threads' writes can alternate.
    """
    stream = io.BytesIO()
    writer = codecs.getwriter("utf-8")(stream)

    def write(text):
        writer.write(text)
        writer.write(text)

    together(lambda: write("a"), lambda: write("b"))
    assert stream.getvalue() in (b"aabb", b"bbaa")


def test_abc_registered_late():
    """fail assertion

    The check can come before the registration.
    """

    class Base(abc.ABC):
        pass

    def check():
        assert isinstance(Box(), Base)

    together(lambda: Base.register(Box), check)


def test_cause_of_a_shared_exception():
    """fail assertion

    The other thread's `raise` can replace the cause.
    """
    error = ValueError()

    def fail(cause):
        try:
            raise error from cause
        except ValueError as caught:
            assert caught.__cause__ is cause

    together(lambda: fail(KeyError()), lambda: fail(OSError()))


def test_weak_dictionary_check_then_get():
    """fail exception

    The value can die between `in` and the look-up.
    """
    owner = types.SimpleNamespace(box=Box())
    cache = weakref.WeakValueDictionary(key=owner.box)

    def get():
        if "key" in cache:
            cache["key"]

    def drop():
        owner.box = None

    together(get, drop)


def test_time_zone_changed_for_a_moment():
    """fail assertion

    The conversion can fall between the two calls of tzset. Run it with the zone UTC.
    """

    def travel():
        os.environ["TZ"] = "EST5"
        time.tzset()
        del os.environ["TZ"]
        time.tzset()

    def convert():
        assert datetime.datetime.fromtimestamp(0).hour == 0

    together(travel, convert)


def test_poll_that_counts():
    """fail deadlock

    After a lost update the poll never ends.
    """
    box = Box()
    polls = 0

    def bump():
        box.value += 1

    together(bump, bump)
    while box.value < 2:
        time.sleep(0.01)
        polls += 1
