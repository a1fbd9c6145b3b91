"""Calls that reach nothing are no limit, and a random name is only a name."""

import copy
import os
import secrets
import uuid

from everypath import together


def test_there_is_no_child_to_wait_for():
    """pass"""

    def reap():
        for wait in (os.wait, lambda: os.waitpid(-1, os.WNOHANG), lambda: os.wait4(1, 0)):
            try:
                wait()
            except ChildProcessError:
                continue
            raise AssertionError

    together(reap, reap)


def test_names_are_hashed_printed_and_compared():
    """pass"""
    names = {}

    def add():
        name = uuid.uuid4()
        names[name] = f"{name} {name!r} {name.hex} {name.urn} {secrets.token_hex(16)}"
        assert copy.copy(name) == name and name.version == 4

    together(add, add)
    assert len(names) == len(set(names.values())) == 2


def test_names_are_ordered():
    """incomplete random"""
    sorted([uuid.uuid4(), uuid.uuid4()])


def test_a_name_is_a_number():
    """incomplete random"""
    assert uuid.uuid4().int % 1000


def test_a_copy_of_a_name_is_taken_apart():
    """incomplete random"""
    assert uuid.UUID(str(uuid.uuid4())).bytes != bytes(16)


def test_short_names_may_collide():
    """incomplete random"""
    assert secrets.token_hex(2) != secrets.token_hex(2)


def test_a_fixed_uuid_is_a_number_like_any():
    """pass"""
    assert uuid.uuid4() != uuid.NAMESPACE_DNS < uuid.NAMESPACE_URL
