"""Three threads that share nothing but a cache of the standard library. They must stay provable.

The first line of each test's docstring is the verdict everypath must give.
"""

import ast
import enum
import re
import sysconfig
import threading
import typing


def thrice(job):
    threads = [threading.Thread(target=job) for _ in range(3)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


class Colour(enum.Enum):
    RED = 1


class Mode(enum.Flag):
    R = 1
    W = 2


@typing.runtime_checkable
class Closing(typing.Protocol):
    def close(self): ...


def test_re_match():
    """pass"""
    thrice(lambda: re.match(r"(\w+)@x", "a@x"))


def test_re_sub_template():
    """pass"""
    thrice(lambda: re.sub(r"(a)", r"\1\1", "banana"))


def test_flag_union():
    """pass"""
    thrice(lambda: Mode.R | Mode.W)


def test_typing_subscript():
    """pass"""
    thrice(lambda: typing.Optional[list[Colour]])


def test_protocol_check():
    """pass"""
    thrice(lambda: isinstance(Colour.RED, Closing))


def test_codec_lookup():
    """pass"""
    thrice(lambda: "é".encode("cp1252"))


def test_literal_eval():
    """pass"""
    thrice(lambda: ast.literal_eval("[1, 2]"))


def test_import_statement():
    """pass"""

    def load():
        from email import utils  # noqa: F401

    thrice(load)


def test_sysconfig_path():
    """pass"""
    sysconfig.get_path("stdlib")
    thrice(lambda: sysconfig.get_path("stdlib"))
