"""Tests whose wider fixtures hold files open. Each passes, once, in a plain session."""

import fcntl
import mmap
import os
import shutil
import sqlite3
import subprocess
import threading
from pathlib import Path

import pytest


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


@pytest.fixture(scope="class")
def streams():
    with open("ledger", "w") as writer, open("config.ini") as reader:
        fcntl.flock(writer, fcntl.LOCK_EX)
        yield writer, reader


@pytest.fixture(scope="class")
def memory():
    Path("memory").write_bytes(b"a")
    with open("memory", "r+b") as file, mmap.mmap(file.fileno(), 0) as mapped:
        yield mapped


@pytest.fixture(scope="class", params=["delete", "wal"])
def database(request):
    connection = sqlite3.connect(name := f"{request.param}.db")
    connection.execute(f"pragma journal_mode = {request.param}")
    connection.execute("create table t(n)")
    yield name, connection
    connection.close()


@pytest.fixture(scope="class")
def server():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield process
        process.terminate()


@pytest.fixture(scope="class")
def swapped():
    """Half of it would be private and half real, which would lose the file."""
    shutil.copy("config.ini", "config.bak")
    yield
    os.system("rm config.ini; mv config.bak config.ini")


@pytest.fixture(scope="class")
def listing():
    with os.scandir() as entries:
        yield entries


class TestSwap:
    def test_pass(self, swapped):
        take_turns()


class TestListing:
    def test_pass(self, listing):
        take_turns()
        assert "config.ini" in [entry.name for entry in listing]


class TestStreams:
    def test_pass(self, streams):
        writer, reader = streams
        take_turns()
        print("charge", file=writer, flush=True)
        assert Path("ledger").read_text() == "charge\n" and reader.read(3) == "set"
        assert os.path.samestat(os.stat("ledger"), os.fstat(writer.fileno()))
        with open("ledger") as other, pytest.raises(BlockingIOError):
            fcntl.flock(other, fcntl.LOCK_SH | fcntl.LOCK_NB)


class TestMemory:
    def test_mapped_pass(self, memory):
        take_turns()
        memory.write_byte(memory[0] + 1)
        assert Path("memory").read_bytes() == b"b"


class TestDatabase:
    def test_pass(self, database):
        name, connection = database
        take_turns()
        with connection:
            connection.execute("insert into t values (1)")
        with sqlite3.connect(name) as other:
            other.execute("insert into t select n + 1 from t")
        other.close()
        assert connection.execute("select n from t").fetchall() == [(1,), (2,)]


class TestServer:
    def test_outside(self, server):
        take_turns()
        os.write(server.stdin.fileno(), b"hello")
        assert os.read(server.stdout.fileno(), 9) == b"hello"
