"""State that is reached indirectly: through a class, a database, a view, or an object of C's.

The first line of each test's docstring is the verdict everypath must give. It needs numpy.
"""

import abc
import ctypes
import decimal
import io
import os
import re
import sqlite3
import sys
import threading
import weakref
from unittest import mock
from xml.etree.ElementTree import Element

import numpy as np


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def unchanged(look, change):
    """The look comes first unless the search sees that the two conflict."""
    before = look()

    def check():
        assert look() == before

    together(check, change)


def guarded(look, change, undo):
    before, lock = look(), threading.Lock()

    def check():
        with lock:
            assert look() == before

    def toggle():
        with lock:
            change()
            undo()

    together(check, toggle)


def connect(name, **options):
    db = sqlite3.connect(name, check_same_thread=False, isolation_level=None, **options)
    db.execute("create table if not exists jobs(id)")
    return db


class Empty:
    def __len__(self):
        return 0


class Full:
    def __len__(self):
        return 1


# Our own references.


def test_an_array_is_resized():
    """pass"""

    def grow():
        cells = np.zeros(2)
        cells[0] = 1
        cells.resize(4)
        assert weakref.getweakrefcount(cells) == 0

    together(grow, grow)


def test_a_dropped_list_lets_go_of_its_views():
    """pass"""

    def work():
        data = bytearray(2)
        views = [memoryview(data)]
        views.append(views[0][1:])
        del views
        data.clear()

    together(work, work)


def test_a_count_of_references_is_no_failure():
    """incomplete unmodelled"""
    assert sys.getrefcount(Empty()) == 1


# Classes.


def test_an_attribute_of_the_metaclass():
    """fail assertion"""

    class Meta(type):
        table = "users"

    class User(metaclass=Meta):
        pass

    unchanged(lambda: User.table, lambda: setattr(Meta, "table", "people"))


def test_a_default_in_a_thread_local_class():
    """fail assertion"""

    class Request(threading.local):
        user = None

    request = Request()
    unchanged(lambda: request.user, lambda: setattr(Request, "user", "root"))


def test_a_new_class_changes_truth():
    """fail assertion"""
    jobs = Empty()
    unchanged(lambda: not jobs, lambda: setattr(jobs, "__class__", Full))


def test_a_new_class_under_a_lock():
    """pass"""
    jobs = Empty()

    def become(cls):
        return lambda: setattr(jobs, "__class__", cls)

    guarded(lambda: len(jobs), become(Full), become(Empty))


def test_a_mock_gets_a_special_method():
    """fail assertion"""
    table = mock.MagicMock()
    unchanged(lambda: 1 in table, lambda: setattr(table, "__contains__", lambda *_: True))


def test_a_class_becomes_abstract():
    """fail exception"""

    class Job(abc.ABC):
        pass

    together(lambda: Job(), lambda: setattr(Job, "__abstractmethods__", frozenset(["run"])))


# Databases.


def test_two_connections_to_one_database_in_memory():
    """fail assertion"""
    one, other = [connect("file:jobs?mode=memory&cache=shared", uri=True) for _ in range(2)]
    try:
        unchanged(
            lambda: one.execute("select * from jobs").fetchall(),
            lambda: other.execute("insert into jobs values (1)"),
        )
    finally:
        one.close()
        other.close()


def read_beside_a_writer(timeout):
    reader, writer = connect("holders.db"), connect("holders.db", timeout=timeout)
    writer.execute("insert into jobs values (1), (2)")
    together(
        lambda: [job for (job,) in reader.execute("select * from jobs")],
        lambda: writer.execute("insert into jobs values (3)"),
    )


def test_a_writer_that_does_not_wait_for_a_cursor():
    """fail exception"""
    read_beside_a_writer(timeout=0)


def test_a_writer_that_waits_for_a_cursor():
    """pass"""
    read_beside_a_writer(timeout=5)


def test_a_setting_commits():
    """fail assertion"""
    reader, writer = connect("holders.db"), connect("holders.db")
    writer.execute("begin").execute("insert into jobs values (1)")
    unchanged(
        lambda: reader.execute("select * from jobs").fetchall(),
        lambda: setattr(writer, "isolation_level", None),
    )


# Arrays, buffers and streams.


def test_an_array_is_filled_through_an_attribute():
    """fail assertion"""
    cells = np.zeros(2)
    unchanged(lambda: cells[1], lambda: setattr(cells[1:], "real", 1))


def test_an_array_is_reshaped_under_a_lock():
    """pass"""
    cells = np.zeros(4)
    guarded(lambda: cells.size, lambda: cells.resize(2, 2), lambda: cells.resize(4))


def test_an_array_is_frozen():
    """fail exception"""
    cells = np.zeros(2)
    flags = cells.flags
    together(lambda: cells.fill(1), lambda: setattr(flags, "writeable", False))


def test_an_iterator_writes_its_array():
    """fail assertion"""
    cells = np.zeros(1)
    cell = next(walk := np.nditer(cells, op_flags=["readwrite"]))
    unchanged(lambda: cells[0], lambda: cell.fill(1))
    walk.close()


def test_a_view_outlives_a_signal():
    """fail exception"""
    data, done = bytearray(2), threading.Event()

    def parse():
        header = memoryview(data)[:1]
        done.set()
        del header

    together(parse, lambda: done.wait() and data.clear())


def test_views_die_under_a_lock():
    """pass"""
    data = bytearray(b"a")
    guarded(lambda: bytes(memoryview(data)), lambda: data.append(0), data.pop)


def test_a_match_reads_its_buffer_late():
    """fail assertion"""
    line = bytearray(b"GET")
    found = re.match(rb"\w+", line)
    unchanged(lambda: found[0], line.reverse)


def test_a_descriptor_fills_a_buffer():
    """fail assertion"""
    reader, writer = os.pipe()
    os.write(writer, b"x")
    data = bytearray(1)
    try:
        unchanged(lambda: data[0], lambda: os.readv(reader, [data]))
    finally:
        os.close(reader)
        os.close(writer)


def test_a_dropped_layer_closes_its_stream():
    """fail assertion"""
    raw = io.BytesIO()
    kept = io.BufferedReader(raw)
    unchanged(lambda: kept.closed, lambda: io.TextIOWrapper(raw).encoding)


# What other objects of C's hold.


def test_the_attributes_of_an_element():
    """fail assertion"""
    node = Element("node", id="1")
    attributes = node.attrib
    unchanged(lambda: attributes["id"], lambda: node.set("id", "2"))


def test_the_traps_of_a_context():
    """fail exception"""
    context = decimal.Context(prec=1)
    traps = context.traps
    together(lambda: context.divide(1, 3), lambda: traps.update({decimal.Inexact: True}))


def test_a_structure_in_a_buffer():
    """fail assertion"""

    class Header(ctypes.Structure):
        _fields_ = [("mode", ctypes.c_ubyte)]

    data = bytearray(1)
    header = Header.from_buffer(data)
    unchanged(lambda: data[0], lambda: setattr(header, "mode", 1))


def test_a_lazy_submodule_in_two_threads():
    """pass"""
    together(lambda: np.random.default_rng(1).random(), lambda: np.random.default_rng(2).random())
