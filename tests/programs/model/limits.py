"""What cannot be explored is named. A docstring's first line is the verdict and the limit."""

import ctypes
import itertools
import os
import random
import socket
import subprocess
import sys
import threading
import uuid

from everypath import assume, together


def test_endless_loop():
    """incomplete steps"""
    while True:
        pass


def test_endless_counting_in_a_thread():
    """incomplete steps"""

    def count():
        for _ in itertools.count():
            pass

    together(count)


def test_exit():
    """incomplete unmodelled"""
    together(lambda: os._exit(0))


def test_call_that_is_not_modelled_and_blocks():
    """incomplete blocked"""
    together(lambda: ctypes.CDLL(None).pause())


PEER = socket.create_server(("127.0.0.1", 0))
ADDRESS = PEER.getsockname()


def test_peer_from_before_the_test():
    """incomplete outside"""
    socket.create_connection(ADDRESS).close()


def test_process_with_a_timeout():
    """incomplete outside"""
    subprocess.run([sys.executable, "-c", ""], check=True, timeout=60)


def test_wide_random_draw():
    """incomplete random"""
    assert 0 <= random.random() < 1 and uuid.uuid4() != uuid.uuid4()


def test_not_deterministic():
    """incomplete nondeterministic"""
    with open("/dev/urandom", "rb") as noise:
        count = int.from_bytes(noise.read(2)) % 5000
    lock = threading.Lock()

    def work():
        for _ in range(count):
            with lock:
                pass

    together(work, lock.locked)


def test_assumption_that_never_holds(number: int):
    """error"""
    assume(number < number)


def test_the_hash_of_a_uuid_is_a_random_number():
    """incomplete random"""
    assert hash(uuid.uuid4()) % 1_000_000


def test_a_draw_compared_by_python_code():
    """incomplete random"""

    class Middle:
        def __gt__(self, draw):
            return 0.4 < draw < 0.6

    assert not random.random() < Middle()
