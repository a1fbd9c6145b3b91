"""`flock` between threads. A docstring's first line is the verdict."""

import fcntl
import tempfile
from types import SimpleNamespace

from everypath import together


def add_under(how, unlock):
    total = SimpleNamespace(value=0)

    def add():
        with open(shared.name) as file:
            fcntl.flock(file, how)
            total.value += 1
            if unlock:
                fcntl.flock(file, fcntl.LOCK_UN)

    with tempfile.NamedTemporaryFile() as shared:
        together(add, add)
    assert total.value == 2


def test_exclusive_lock():
    """pass"""
    add_under(fcntl.LOCK_EX, unlock=True)


def test_closing_releases_it():
    """pass"""
    add_under(fcntl.LOCK_EX, unlock=False)


def test_shared_lock_excludes_nobody():
    """fail assertion"""
    add_under(fcntl.LOCK_SH, unlock=True)


def test_lock_that_is_never_released():
    """incomplete blocked"""
    with tempfile.NamedTemporaryFile() as shared, open(shared.name) as file:
        fcntl.flock(shared, fcntl.LOCK_EX)
        together(lambda: fcntl.flock(file, fcntl.LOCK_EX))
