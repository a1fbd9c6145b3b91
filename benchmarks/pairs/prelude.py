"""What the program of every pair starts with, on real threads and under everypath alike."""

# ruff: noqa: F401

import array
import binascii
import bisect
import codecs
import collections
import copy
import csv
import ctypes
import decimal
import functools
import hashlib
import heapq
import io
import itertools
import json
import marshal
import math
import mmap
import operator
import pickle
import queue
import random
import re
import sqlite3
import struct
import threading
import types
import zlib
from xml.etree import ElementTree

ADDRESS = re.compile(r" at 0x[0-9a-f]+")
LONGEST_OUTCOME = 500
AS_THEY_ARE = frozenset({type(None), bool, int, str, bytes, list, dict})


class Plain:
    def __init__(self, n):
        self.a = self.b = self.c = n


class Slotted:
    __slots__ = ("a", "b", "c")

    def __init__(self, n):
        self.a = self.b = self.c = n


class Items(list):
    pass


class Table(dict):
    pass


def gather(*values, **named):
    return values, named


def negate(value):
    return -value


def produce(values):
    for value in values:
        if (yield value):
            yield -1


def rest(iterator):
    return list(itertools.islice(iterator, 40))


def checksum(container):
    items = sorted(map(repr, container)) if type(container) is set else container
    return len(container), zlib.crc32(ADDRESS.sub("", repr(items)).encode())


def tree(numbers):
    root = ElementTree.Element("root", a="1", b="2")
    root.extend([ElementTree.Element(f"e{number}") for number in numbers])
    return root


def database(numbers):
    connection = sqlite3.connect(":memory:", check_same_thread=False)
    connection.execute("create table t (n)")
    connection.executemany("insert into t values (?)", [(number,) for number in numbers])
    return connection


def comparable(value):
    """The value in a form whose repr shows its contents, in an order that means something."""
    kind = type(value)
    if kind in AS_THEY_ARE:
        return value
    if kind is tuple:
        return tuple([comparable(item) for item in value])
    if kind is set or kind is frozenset:
        return kind.__name__, sorted(map(repr, value))
    if kind is ElementTree.Element:
        return value.tag, value.text, value.tail, value.items(), [child.tag for child in value]
    if kind is Plain or kind is Slotted:
        return [getattr(value, name, None) for name in "abc"]
    if kind.__name__ == "HASH":
        return value.hexdigest()
    return value


def describe(results, contents):
    """An outcome as text: what each job got, and what `contents` finds in the object."""
    try:
        final = contents()
    except Exception as error:
        final = type(error)
    try:
        text = repr(comparable((*results, final)))
    except Exception as error:
        text = f"unprintable: {type(error).__name__}"
    if " at 0x" in text:
        text = ADDRESS.sub("", text)
    if len(text) > LONGEST_OUTCOME:
        text = f"{text[:LONGEST_OUTCOME]}... {zlib.crc32(text.encode())}"
    return text


def outcome_on_threads(pair):
    first, second, outcome = pair()
    threads = [threading.Thread(target=first), threading.Thread(target=second)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return outcome()
