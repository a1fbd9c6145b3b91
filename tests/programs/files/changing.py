"""Tests that change the files around them. The last word of each name is its verdict."""

import ctypes
import dbm.dumb
import fcntl
import importlib
import io
import logging.handlers
import mmap
import os
import shutil
import socket
import sqlite3
import ssl
import subprocess
import sys
import tempfile
import threading
import time
from os import remove
from pathlib import Path

Path("made at import").write_text("x")
LOG = logging.handlers.RotatingFileHandler("app.log", maxBytes=12, backupCount=1)
LIBRARY = ctypes.CDLL(None)


def together(*jobs):
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def take_turns():
    lock, order = threading.Lock(), []

    def work():
        with lock:
            order.append(1)

    together(work, work)


def test_append_pass():
    take_turns()
    with open("config.ini", "a") as file:
        file.write("!")
    assert Path("config.ini").read_text() == "settings!" and Path("made at import").exists()


def test_consume_pass():
    take_turns()
    remove("inbox/" + min(os.listdir("inbox")))
    assert [entry.name for entry in os.scandir("inbox")] == ["2"]


def test_move_a_tree_pass():
    shutil.move("inbox", "outbox")
    os.chdir("outbox")
    take_turns()
    assert sorted(os.listdir()) == ["1", "2"] and Path.cwd().name == "outbox"
    shutil.copytree(".", "../copy")
    shutil.rmtree("../copy")


def test_raw_file_pass():
    with io.FileIO("raw", "x") as file:
        file.write(b"x")
    take_turns()


def test_rotate_a_log_that_the_import_opened_pass():
    take_turns()
    for word in ("first", "second"):
        LOG.emit(logging.makeLogRecord({"msg": word}))
    assert Path("app.log.1").read_text() == "old\nfirst\n"
    assert Path("app.log").read_text() == "second\n"


def test_write_to_its_descriptor_pass():
    os.write(LOG.stream.fileno(), b"new")
    take_turns()
    assert Path("app.log").read_text() == "old\nnew"


def test_map_pass():
    with open("config.ini", "r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        memory[0] += 1
    take_turns()
    assert Path("config.ini").read_text() == "tettings"


def test_lock_a_file_that_is_only_read_pass():
    count = [0]

    def add():
        with open("config.ini") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            count[0] += 1

    together(add, add)
    assert count == [2]


def test_times_follow_the_virtual_clock_pass():
    time.sleep(1000)
    Path("lease").write_text("")
    assert abs(os.stat("lease").st_mtime - time.time()) < 1


def test_databases_pass():
    for name, keywords in (("rows.db", {}), ("file:rows.db?mode=rw", {"uri": True})):
        with sqlite3.connect(name, **keywords) as connection:
            connection.execute("insert into t values (1)")
    connection.execute("pragma journal_mode = wal")
    connection.execute("attach 'other.db' as other")
    connection.execute("create table other.u(n)")
    connection.execute("vacuum into ?", ["backup.db"])
    take_turns()
    assert sqlite3.connect("backup.db").execute("select count(*) from t").fetchone() == (2,)
    assert os.path.getsize("other.db")
    with dbm.dumb.open("shelf", "c") as shelf:
        assert not shelf
        shelf["key"] = "value"


def test_certificate_pass():
    shutil.copy("authority.pem", "trusted.pem")
    take_turns()
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations("trusted.pem")
    assert context.get_ca_certs()


def test_c_code_uses_a_temporary_file_pass():
    with tempfile.TemporaryDirectory() as folder:
        assert LIBRARY.mkdir(os.fsencode(f"{folder}/sub"), 0o700) == 0
        take_turns()
        assert os.listdir(folder) == ["sub"]


def test_two_mappings_of_one_file_fail():
    Path("counter").write_bytes(b"\0")

    def add():
        with open("counter", "r+b") as file:
            mappings.append(mmap.mmap(file.fileno(), 0))

    def count(mapped):
        mapped[0] += 1

    mappings = []
    add(), add()
    together(lambda: count(mappings[0]), lambda: count(mappings[1]))
    assert mappings[0][0] == 2


def test_make_a_folder_if_missing_fail():
    def prepare():
        if not os.path.exists("cache"):
            os.mkdir("cache")

    together(prepare, prepare)


def test_look_at_an_entry_late_fail():
    def look():
        for entry in os.scandir("inbox"):
            entry.stat()

    together(look, lambda: remove("inbox/1"))


def test_race_before_a_process_fail():
    count = [0]

    def add():
        count[0] += 1

    together(add, add)
    assert count == [2]
    os.system("touch spawned")


def test_c_code_looks_for_a_new_file_outside():
    Path("new").write_text("")
    assert LIBRARY.access(b"new", os.F_OK) == 0


def test_c_code_reads_a_changed_file_outside():
    Path("config.ini").write_text("changed")
    buffer = ctypes.create_string_buffer(7)
    LIBRARY.read(LIBRARY.open(ctypes.create_string_buffer(b"config.ini"), os.O_RDONLY), buffer, 7)
    assert buffer.raw == b"changed"


def test_c_code_removes_a_file_outside():
    LIBRARY.unlink(b"removed by C")


def test_process_outside():
    subprocess.run("touch spawned", shell=True, check=True)


def test_process_in_clean_up_outside():
    try:
        os.fork()
    finally:
        os.system("touch spawned")


def test_process_in_an_import_outside():
    sys.path.append("modules")
    importlib.import_module("spawning")


def test_peer_outside():
    socket.create_connection(("127.0.0.1", int(os.environ["PORT"])))


def test_named_socket_pass():
    socket.socket(socket.AF_UNIX).bind("socket")
