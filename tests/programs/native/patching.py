"""Tests that replace what everypath itself uses. A docstring's first line is the verdict."""

import builtins
import colorsys
import io
import os
import threading
from contextlib import nullcontext
from types import SimpleNamespace
from unittest import mock

# threading needs none of these.
NAMES = "id issubclass min max sum any all sorted map zip range enumerate open hasattr int".split()


def add_twice(lock):
    total = SimpleNamespace(value=0)

    def add():
        with lock:
            total.value += 1

    first, second = threading.Thread(target=add), threading.Thread(target=add)
    first.start(), second.start(), first.join(), second.join()
    assert total.value == 2


def broken(*_):
    raise OSError("the test's own stand-in was called")


def test_race_is_found_with_len_replaced():
    """fail assertion"""
    with mock.patch("builtins.len", lambda _: 7):
        add_twice(nullcontext())


def test_built_ins_that_the_test_never_calls():
    """pass in 2 runs"""
    originals = vars(builtins).copy()
    vars(builtins).update(dict.fromkeys([*NAMES, "len", "isinstance", "type"], broken))
    try:
        add_twice(threading.Lock())
    finally:
        vars(builtins).update(originals)


def test_stand_ins_count_only_the_tests_calls():
    """pass"""
    with (
        mock.patch("os.path.abspath") as abspath,
        mock.patch("os.getcwd") as getcwd,
        mock.patch("os.listdir") as listdir,
        mock.patch("os.makedirs") as makedirs,
        mock.patch("builtins.open", return_value=io.StringIO("text")) as opened,
    ):
        thread = threading.Thread(target=lambda: (os.stat("."), colorsys.rgb_to_hls(0, 0, 0)))
        thread.start()
        with open("settings.ini") as file:
            assert file.read() == "text"
        thread.join()
    counts = [each.call_count for each in (abspath, getcwd, listdir, makedirs, opened)]
    assert counts == [0, 0, 0, 0, 1]
